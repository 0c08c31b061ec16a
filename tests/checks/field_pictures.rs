//! An H.264 stream in which each field is a picture of its own, as in broadcasts. No encoder of FFmpeg's makes one.

/// Across a field, and down it: a frame is 64x64.
const MACROBLOCKS: [u32; 2] = [4, 2];
const GROUP: u32 = 10;

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn fixed(&mut self, width: u32, value: u32) -> &mut Self {
        self.0.extend((0..width).rev().map(|bit| value >> bit & 1 == 1));
        self
    }

    /// Exp-Golomb codes (section 9.1).
    fn numbers(&mut self, values: &[u32]) -> &mut Self {
        values.iter().fold(self, |bits, value| bits.fixed(2 * (value + 1).ilog2() + 1, value + 1))
    }

    fn align(&mut self) -> &mut Self {
        self.fixed(self.0.len().wrapping_neg() as u32 % 8, 0)
    }

    /// A macroblock of plain samples.
    fn pcm(&mut self, kind: u32, random: &mut fastrand::Rng) {
        self.numbers(&[kind]).align();
        (0..384).for_each(|_| _ = self.fixed(8, random.u32(16..236)));
    }

    /// No 16 bits in a row are zero here, so nothing needs escaping.
    fn unit(&mut self, header: u8) -> Vec<u8> {
        let payload = self.fixed(1, 1).align().0.chunks(8);
        let bytes = payload.map(|bits| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit)));
        [0, 0, 0, 1, header].into_iter().chain(bytes).collect()
    }
}

/// Frames are coded in the order 0, 2, 1, 4, 3 and so on. The even ones depend on each other, and nothing on the odd.
pub fn stream(groups: u32) -> Vec<u8> {
    let [across, down] = MACROBLOCKS;
    let (mut sequence, mut picture, mut random) = (Bits::default(), Bits::default(), fastrand::Rng::with_seed(1));
    // Main profile, level 3; 4 bits of frame_num and 6 of order count; two reference frames; fields, no MBAFF.
    sequence.fixed(24, 77 << 16 | 30).numbers(&[0, 0, 0, 2, 2]).fixed(1, 0).numbers(&[across - 1, down - 1]);
    sequence.fixed(5, 0b00100);
    picture.numbers(&[0, 0]).fixed(2, 0).numbers(&[0, 0, 0]).fixed(3, 0).numbers(&[0, 0, 0]).fixed(3, 0);
    let mut stream = [sequence.unit(0x67), picture.unit(0x68)].concat();

    for group in 0..groups {
        let coded = (1..GROUP / 2).flat_map(|pair| [2 * pair, 2 * pair - 1]);
        for frame in [0].into_iter().chain(coded).chain([GROUP - 1]) {
            stream.extend((0..2).flat_map(|parity| field(group, frame, parity, &mut random)));
        }
    }
    stream
}

/// One slice (section 7.3.3).
fn field(group: u32, frame: u32, parity: u32, random: &mut fastrand::Rng) -> Vec<u8> {
    let (is_idr, is_reference) = (frame + parity == 0, frame.is_multiple_of(2));
    let (is_predicted, count) = (is_reference && frame > 0, MACROBLOCKS[0] * MACROBLOCKS[1]);
    let frame_num = if is_reference { frame / 2 } else { (frame / 2 + 2).min(GROUP / 2) };
    let mut slice = Bits::default();
    slice.numbers(&[0, if is_predicted { 0 } else { 2 }, 0]).fixed(4, frame_num).fixed(1, 1).fixed(1, parity);
    slice.numbers(&[group][..is_idr.into()]).fixed(6, 2 * frame + parity);
    let cleared_flags = 2 * u32::from(is_predicted) + u32::from(is_reference) + u32::from(is_idr);
    slice.fixed(cleared_flags, 0).numbers(&[0]);
    if is_predicted {
        // All but one macroblock are skipped, and so copied from the field before.
        slice.numbers(&[frame / 2]).pcm(30, random);
        slice.numbers(&[count - 1 - frame / 2]);
    } else {
        (0..count).for_each(|_| slice.pcm(25, random));
    }
    slice.unit(u8::from(is_reference) << 6 | if is_idr { 5 } else { 1 })
}
