//! The supplemental enhancement information that bears on the picture (annex D of H.264 and of H.265).

use super::Codec;
use crate::media::color::Light;
use crate::media::format::Orientation;
use crate::source::compressed::bitstream::bits::Bits;

const UNREGISTERED_USER_DATA: usize = 5;
const RECOVERY_POINT: usize = 6;
const DISPLAY_ORIENTATION: usize = 47;
const MASTERING_DISPLAY: usize = 137;
const CONTENT_LIGHT_LEVEL: usize = 144;
const ALTERNATIVE_TRANSFER: usize = 147;

const UUID_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    /// x264 starts every encode with its version, which FFmpeg needs to decode its old 4:4:4 streams.
    X264Version,
    /// x265 starts every encode with its own.
    X265Version,
    /// In H.264, decoding that starts here is right after this many reference frames.
    RecoveryPoint(u32),
    /// `None` cancels an earlier one.
    Orientation(Option<Orientation>),
    /// In cd/m².
    MasteringDisplay {
        black: f32,
        peak: f32,
    },
    ContentPeak(u32),
    /// The transfer that is really meant, as HLG is where the parameter set names an SDR one for old receivers.
    AlternativeTransfer(u32),
}

/// The messages that hold for the pictures after their own. Muxers and encoders often send them only once, so here
/// they hold for a whole encode, and not just up to the next IDR picture.
#[derive(Clone, Copy, Default)]
pub struct Persistent {
    pub orientation: Option<Orientation>,
    pub light: Light,
    pub transfer: Option<u32>,
}

impl Persistent {
    pub fn note(&mut self, message: Message) {
        match message {
            Message::Orientation(orientation) => self.orientation = orientation,
            Message::MasteringDisplay { black, peak } => self.light.set_mastering(black, peak),
            Message::ContentPeak(peak) => self.light.set_content_peak(peak),
            Message::AlternativeTransfer(transfer) => self.transfer = Some(transfer),
            Message::X264Version | Message::X265Version | Message::RecoveryPoint(_) => {}
        }
    }
}

/// The messages that we know in an unescaped SEI unit.
pub fn messages(codec: Codec, mut payload: &[u8]) -> Vec<Message> {
    let each = std::iter::from_fn(|| {
        let (kind, size) = (take_extended(&mut payload)?, take_extended(&mut payload)?);
        Some(parse(codec, kind, payload.split_off(..size)?))
    });
    each.flatten().collect()
}

/// A number that is the sum of its bytes, of which all but the last are 255.
fn take_extended(data: &mut &[u8]) -> Option<usize> {
    let last = data.iter().position(|&byte| byte != 0xFF)?;
    Some(data.split_off(..=last)?.iter().copied().map(usize::from).sum())
}

fn parse(codec: Codec, kind: usize, payload: &[u8]) -> Option<Message> {
    let mut bits = Bits::new(payload);
    Some(match kind {
        UNREGISTERED_USER_DATA if payload.get(UUID_BYTES..)?.starts_with(b"x264 - core") => Message::X264Version,
        UNREGISTERED_USER_DATA if payload[UUID_BYTES..].starts_with(b"x265 (build") => Message::X265Version,
        RECOVERY_POINT if codec == Codec::H264 => Message::RecoveryPoint(bits.unsigned()?),
        DISPLAY_ORIENTATION if bits.flag()? => Message::Orientation(None),
        DISPLAY_ORIENTATION => {
            let flips = [bits.flag()?, bits.flag()?];
            // A whole turn is 2^16.
            let quarter_turns = (bits.fixed(16)? + (1 << 13)) >> 14;
            Message::Orientation(Some(Orientation::flipped_and_turned(flips, quarter_turns)))
        }
        MASTERING_DISPLAY => {
            bits.skip(8 * 16);
            let [peak, black] = [bits.fixed(32)?, bits.fixed(32)?].map(|luminance| luminance as f32 / 10_000.0);
            Message::MasteringDisplay { black, peak }
        }
        CONTENT_LIGHT_LEVEL => Message::ContentPeak(bits.fixed(16)?),
        ALTERNATIVE_TRANSFER => Message::AlternativeTransfer(bits.fixed(8)?),
        _ => return None,
    })
}
