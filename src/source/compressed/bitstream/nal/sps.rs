//! Sequence parameter sets, as far as their colour description (section 7.3.2 of H.264 and of H.265).

use super::Codec;
use crate::media::color::CodePoints;
use crate::source::compressed::bitstream::bits::Bits;

const MONOCHROME: u32 = 0;
const YUV420: u32 = 1;
const YUV444: u32 = 3;

/// The H.264 profiles whose parameter sets give a chroma format and a depth.
const H264_HIGH_PROFILES: [u32; 14] = [44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 144, 244];
/// Baseline, Main, High, High 10, High 4:2:2 and High 4:4:4 Predictive. NVDEC refuses the formats that it lacks.
const H264_NVDEC_PROFILES: [u32; 6] = [66, 77, 100, 110, 122, 244];
/// Later HEVC profiles, such as those for screen content, have tools that NVDEC lacks.
const HEVC_RANGE_EXTENSIONS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sps {
    pub id: u32,
    profile: u32,
    chroma_format: u32,
    pub allows_frame_num_gaps: bool,
    /// HEVC's temporal layers, less one.
    pub sub_layers: u32,
    /// `None` if the set could not be read that far.
    pub colour: Option<CodePoints>,
}

impl Sps {
    /// `payload` is unescaped.
    pub fn parse(codec: Codec, payload: &[u8]) -> Option<Self> {
        let bits = &mut Bits::new(payload);
        let mut sps = match codec {
            Codec::H264 => h264_start(bits)?,
            Codec::Hevc => hevc_start(bits)?,
        };
        let reached_vui = match codec {
            Codec::H264 => h264_up_to_vui(bits, &mut sps),
            Codec::Hevc => hevc_up_to_vui(bits, &mut sps),
        };
        sps.colour = reached_vui.and_then(|()| vui_colour(bits));
        Some(sps)
    }

    /// What the standard infers for a tag that is left out.
    pub fn implied_colour(&self, codec: Codec) -> CodePoints {
        let chroma_location = (self.chroma_format == YUV420).then_some(0);
        CodePoints { description: None, is_full_range: (codec == Codec::Hevc).then_some(false), chroma_location }
    }

    /// FFmpeg goes by the pixel format alone, and calls monochrome H.264 `yuv420p`.
    pub fn nvdec_obstacle(&self, codec: Codec) -> Option<&'static str> {
        let has_profile = match codec {
            Codec::H264 => H264_NVDEC_PROFILES.contains(&self.profile),
            Codec::Hevc => self.profile <= HEVC_RANGE_EXTENSIONS,
        };
        if self.chroma_format == MONOCHROME {
            Some("NVDEC does not decode monochrome video")
        } else {
            (!has_profile).then_some("NVDEC does not decode this profile")
        }
    }
}

fn h264_start(bits: &mut Bits<'_>) -> Option<Sps> {
    let profile = bits.fixed(8)?;
    bits.skip(16);
    Some(Sps { id: bits.unsigned()?, profile, chroma_format: YUV420, ..Sps::default() })
}

fn h264_up_to_vui(bits: &mut Bits<'_>, sps: &mut Sps) -> Option<()> {
    if H264_HIGH_PROFILES.contains(&sps.profile) {
        sps.chroma_format = bits.unsigned()?;
        bits.skip((sps.chroma_format == YUV444).into());
        // The two depths, and the flag for lossless coding.
        bits.skip_codes(2)?;
        bits.skip(1);
        if bits.flag()? {
            for list in 0..if sps.chroma_format == YUV444 { 12 } else { 8 } {
                skip_h264_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    // The width of frame_num, and then the type of the order count with its parameters.
    bits.skip_codes(1)?;
    match bits.unsigned()? {
        0 => bits.skip_codes(1)?,
        1 => {
            bits.skip(1);
            bits.skip_codes(2)?;
            let cycle = bits.unsigned()?;
            bits.skip_codes(cycle)?;
        }
        _ => {}
    }
    // The number of reference frames.
    bits.skip_codes(1)?;
    sps.allows_frame_num_gaps = bits.flag()?;
    // The size, the flags for fields and for direct prediction, and the cropping.
    bits.skip_codes(2)?;
    let has_fields = !bits.flag()?;
    bits.skip(1 + u32::from(has_fields));
    if bits.flag()? { bits.skip_codes(4) } else { Some(()) }
}

fn skip_h264_scaling_list(bits: &mut Bits<'_>, len: usize) -> Option<()> {
    if bits.flag()? {
        let mut scale = 8;
        for _ in 0..len {
            scale = (scale + bits.signed()?).rem_euclid(256);
            if scale == 0 {
                break;
            }
        }
    }
    Some(())
}

fn hevc_start(bits: &mut Bits<'_>) -> Option<Sps> {
    const PROFILE_BITS: u32 = 88;
    const LEVEL_BITS: u32 = 8;
    bits.skip(4);
    let sub_layers = bits.fixed(3)?;
    bits.skip(4);
    let profile = bits.fixed(5)?;
    bits.skip(PROFILE_BITS - 8 + LEVEL_BITS);
    if sub_layers > 0 {
        let mut described = 0;
        for layer in 0..8 {
            let own = PROFILE_BITS * bits.fixed(1)? + LEVEL_BITS * bits.fixed(1)?;
            described += if layer < sub_layers { own } else { 0 };
        }
        bits.skip(described);
    }
    Some(Sps { id: bits.unsigned()?, profile, sub_layers, ..Sps::default() })
}

fn hevc_up_to_vui(bits: &mut Bits<'_>, sps: &mut Sps) -> Option<()> {
    sps.chroma_format = bits.unsigned()?;
    bits.skip((sps.chroma_format == YUV444).into());
    // The size, the cropping and the two depths.
    bits.skip_codes(2)?;
    let cropped_edges = if bits.flag()? { 4 } else { 0 };
    bits.skip_codes(cropped_edges + 2)?;
    let order_count_bits = bits.unsigned()?.min(12) + 4;
    // The buffer sizes of each layer or of the highest, and then the sizes of blocks.
    let layers = if bits.flag()? { sps.sub_layers + 1 } else { 1 };
    bits.skip_codes(3 * layers + 6)?;
    if bits.flag()? && bits.flag()? {
        skip_hevc_scaling_lists(bits)?;
    }
    // Asymmetric partitions and SAO, and then PCM.
    bits.skip(2);
    if bits.flag()? {
        bits.skip(8);
        bits.skip_codes(2)?;
        bits.skip(1);
    }
    skip_short_term_sets(bits)?;
    if bits.flag()? {
        let long_term_pictures = bits.unsigned()?;
        bits.skip(long_term_pictures.checked_mul(order_count_bits + 1)?);
    }
    // Temporal motion vectors, and strong intra smoothing.
    bits.skip(2);
    Some(())
}

/// Section 7.3.4.
fn skip_hevc_scaling_lists(bits: &mut Bits<'_>) -> Option<()> {
    // For each size of block: how many lists there are, and how many codes one has when it is spelled out.
    for (lists, codes) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
        for _ in 0..lists {
            let count = if bits.flag()? { codes } else { 1 };
            bits.skip_codes(count)?;
        }
    }
    Some(())
}

/// Section 7.3.7. Each set of reference pictures is listed, or predicted from the one before.
fn skip_short_term_sets(bits: &mut Bits<'_>) -> Option<()> {
    let mut pictures = 0;
    for set in 0..bits.unsigned()? {
        if set > 0 && bits.flag()? {
            bits.skip(1);
            bits.skip_codes(1)?;
            pictures = (0..=pictures).try_fold(0, |kept, _| Some(kept + u32::from(bits.flag()? || bits.flag()?)))?;
        } else {
            pictures = bits.unsigned()?.checked_add(bits.unsigned()?)?;
            for _ in 0..pictures {
                bits.skip_codes(1)?;
                bits.skip(1);
            }
        }
    }
    Some(())
}

/// Annex E. The video usability information starts alike in both codecs.
fn vui_colour(bits: &mut Bits<'_>) -> Option<CodePoints> {
    const EXTENDED_SAR: u32 = 255;
    let mut colour = CodePoints::default();
    if !bits.flag()? {
        return Some(colour);
    }
    if bits.flag()? && bits.fixed(8)? == EXTENDED_SAR {
        bits.skip(32);
    }
    let has_overscan = bits.flag()?;
    bits.skip(has_overscan.into());
    if bits.flag()? {
        bits.skip(3);
        colour.is_full_range = Some(bits.flag()?);
        if bits.flag()? {
            colour.description = Some(bits.colour_description()?);
        }
    }
    if bits.flag()? {
        colour.chroma_location = Some(bits.unsigned()?);
    }
    Some(colour)
}
