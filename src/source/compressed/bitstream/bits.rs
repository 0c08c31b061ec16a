//! Reads the fields of a header. Past the end of the data, every read gives `None`.

pub struct BitReader<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, position: 0 }
    }

    pub fn flag(&mut self) -> Option<bool> {
        let byte = self.data.get(self.position / 8)?;
        let bit = byte >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit == 1)
    }

    /// Reads `u(n)`, for up to 32 bits.
    pub fn fixed(&mut self, width: u32) -> Option<u32> {
        (0..width).try_fold(0, |value, _| Some(value << 1 | u32::from(self.flag()?)))
    }

    pub fn skip(&mut self, width: u32) {
        self.position += width as usize;
    }

    /// Reads `ue(v)`, an unsigned Exp-Golomb code.
    pub fn unsigned(&mut self) -> Option<u32> {
        let zeros = (0..32).find(|_| self.flag() == Some(true))?;
        Some((1 << zeros) - 1 + self.fixed(zeros)?)
    }

    /// Reads `se(v)`, a signed Exp-Golomb code.
    pub fn signed(&mut self) -> Option<i64> {
        let code = i64::from(self.unsigned()?);
        Some(if code % 2 == 1 { (code + 1) / 2 } else { -code / 2 })
    }

    /// Skips `count` Exp-Golomb codes.
    pub fn skip_codes(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.unsigned().map(drop))
    }

    /// Reads the code points of primaries, transfer and matrix, one byte each.
    pub fn color_description(&mut self) -> Option<[u32; 3]> {
        Some([self.fixed(8)?, self.fixed(8)?, self.fixed(8)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_golomb_codes_are_read_as_in_tables_9_2_and_9_3() {
        // The codes are 1, 010, 011, 00100 and 00101, followed by an incomplete one.
        let codes = [0b1010_0110, 0b0100_0010, 0b1000_0001];
        let mut bits = BitReader::new(&codes);
        assert_eq!([(); 6].map(|()| bits.unsigned()), [Some(0), Some(1), Some(2), Some(3), Some(4), None]);
        let mut bits = BitReader::new(&codes);
        assert_eq!([(); 5].map(|()| bits.signed().unwrap()), [0, 1, -1, 2, -2]);
    }
}
