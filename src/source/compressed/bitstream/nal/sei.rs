//! Parses the SEI messages that affect the picture (annex D of H.264 and of H.265).

use super::NalCodec;
use crate::media::color::Light;
use crate::media::format::Orientation;
use crate::source::compressed::bitstream::bits::BitReader;

const UNREGISTERED_USER_DATA: usize = 5;
const RECOVERY_POINT: usize = 6;
const DISPLAY_ORIENTATION: usize = 47;
const MASTERING_DISPLAY: usize = 137;
const CONTENT_LIGHT_LEVEL: usize = 144;
const ALTERNATIVE_TRANSFER: usize = 147;

const UUID_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SeiMessage {
    /// x264 starts every encode with its version, which FFmpeg needs to decode its old 4:4:4 streams.
    X264Version,
    /// x265 also starts every encode with its version.
    X265Version,
    /// In H.264, decoding that starts here is correct after this many reference frames.
    RecoveryPoint(u32),
    /// `None` cancels an earlier orientation.
    Orientation(Option<Orientation>),
    /// Both luminances are in cd/m².
    MasteringDisplay {
        black: f32,
        peak: f32,
    },
    ContentPeak(u32),
    /// This transfer overrides the parameter set's. HLG streams use it, and name an SDR transfer there for old
    /// receivers.
    AlternativeTransfer(u32),
}

/// These messages also apply to later pictures. Muxers and encoders often send them only once, so here they persist for
/// a whole encode, and not just up to the next IDR picture.
#[derive(Clone, Copy, Default)]
pub struct PersistentSei {
    pub orientation: Option<Orientation>,
    pub light: Light,
    pub transfer: Option<u32>,
}

impl PersistentSei {
    pub fn note(&mut self, message: SeiMessage) {
        match message {
            SeiMessage::Orientation(orientation) => self.orientation = orientation,
            SeiMessage::MasteringDisplay { black, peak } => self.light.set_mastering(black, peak),
            SeiMessage::ContentPeak(peak) => self.light.set_content_peak(peak),
            SeiMessage::AlternativeTransfer(transfer) => self.transfer = Some(transfer),
            SeiMessage::X264Version | SeiMessage::X265Version | SeiMessage::RecoveryPoint(_) => {}
        }
    }
}

/// Returns the known messages in an unescaped SEI unit.
pub fn messages(codec: NalCodec, mut payload: &[u8]) -> Vec<SeiMessage> {
    let each = std::iter::from_fn(|| {
        let (kind, size) = (take_extended(&mut payload)?, take_extended(&mut payload)?);
        Some(parse(codec, kind, payload.split_off(..size)?))
    });
    each.flatten().collect()
}

/// Takes a payload type or size off the front of `data`. It is the sum of its bytes, of which all but the last are 255.
fn take_extended(data: &mut &[u8]) -> Option<usize> {
    let last = data.iter().position(|&byte| byte != 0xFF)?;
    Some(data.split_off(..=last)?.iter().copied().map(usize::from).sum())
}

fn parse(codec: NalCodec, kind: usize, payload: &[u8]) -> Option<SeiMessage> {
    let mut bits = BitReader::new(payload);
    Some(match kind {
        UNREGISTERED_USER_DATA if payload.get(UUID_BYTES..)?.starts_with(b"x264 - core") => SeiMessage::X264Version,
        UNREGISTERED_USER_DATA if payload[UUID_BYTES..].starts_with(b"x265 (build") => SeiMessage::X265Version,
        RECOVERY_POINT if codec == NalCodec::H264 => SeiMessage::RecoveryPoint(bits.unsigned()?),
        DISPLAY_ORIENTATION if bits.flag()? => SeiMessage::Orientation(None),
        DISPLAY_ORIENTATION => {
            let flips = [bits.flag()?, bits.flag()?];
            // A whole turn is 2^16.
            let quarter_turns = (bits.fixed(16)? + (1 << 13)) >> 14;
            SeiMessage::Orientation(Some(Orientation::flipped_and_turned(flips, quarter_turns)))
        }
        MASTERING_DISPLAY => {
            bits.skip(8 * 16);
            let [peak, black] = [bits.fixed(32)?, bits.fixed(32)?].map(|luminance| luminance as f32 / 10_000.0);
            SeiMessage::MasteringDisplay { black, peak }
        }
        CONTENT_LIGHT_LEVEL => SeiMessage::ContentPeak(bits.fixed(16)?),
        ALTERNATIVE_TRANSFER => SeiMessage::AlternativeTransfer(bits.fixed(8)?),
        _ => return None,
    })
}
