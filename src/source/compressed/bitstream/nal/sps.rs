//! Parses sequence parameter sets as far as their colour description (section 7.3.2 of H.264 and of H.265).

use super::NalCodec;
use crate::media::color::CodePoints;
use crate::source::compressed::bitstream::bits::BitReader;

const MONOCHROME: u32 = 0;
const YUV420: u32 = 1;
const YUV444: u32 = 3;

/// The parameter sets of these H.264 profiles give a chroma format and a bit depth.
const H264_HIGH_PROFILES: [u32; 14] = [44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 144, 244];
/// These are Baseline, Main, High, High 10, High 4:2:2 and High 4:4:4 Predictive. NVDEC itself refuses the formats
/// among them that it lacks.
const H264_NVDEC_PROFILES: [u32; 6] = [66, 77, 100, 110, 122, 244];
/// Later HEVC profiles, such as those for screen content, have tools that NVDEC lacks.
const HEVC_RANGE_EXTENSIONS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sps {
    pub id: u32,
    profile: u32,
    chroma_format: u32,
    pub allows_frame_num_gaps: bool,
    /// The number of HEVC temporal layers, minus one.
    pub sub_layers: u32,
    /// The colour is `None` if the set could not be parsed that far.
    pub color: Option<CodePoints>,
}

impl Sps {
    /// `payload` must have no emulation prevention bytes.
    pub fn parse(codec: NalCodec, payload: &[u8]) -> Option<Self> {
        let bits = &mut BitReader::new(payload);
        let mut sps = match codec {
            NalCodec::H264 => h264_start(bits)?,
            NalCodec::Hevc => hevc_start(bits)?,
        };
        let reached_vui = match codec {
            NalCodec::H264 => h264_up_to_vui(bits, &mut sps),
            NalCodec::Hevc => hevc_up_to_vui(bits, &mut sps),
        };
        sps.color = reached_vui.and_then(|()| vui_color(bits));
        Some(sps)
    }

    /// Returns the values that the standard infers for absent fields.
    pub fn implied_color(&self, codec: NalCodec) -> CodePoints {
        let chroma_location = (self.chroma_format == YUV420).then_some(0);
        CodePoints { description: None, is_full_range: (codec == NalCodec::Hevc).then_some(false), chroma_location }
    }

    /// FFmpeg cannot catch these cases: it checks only the pixel format, and reports monochrome H.264 as `yuv420p`.
    pub fn nvdec_obstacle(&self, codec: NalCodec) -> Option<&'static str> {
        let has_profile = match codec {
            NalCodec::H264 => H264_NVDEC_PROFILES.contains(&self.profile),
            NalCodec::Hevc => self.profile <= HEVC_RANGE_EXTENSIONS,
        };
        if self.chroma_format == MONOCHROME {
            Some("NVDEC does not decode monochrome video")
        } else {
            (!has_profile).then_some("NVDEC does not decode this profile")
        }
    }
}

fn h264_start(bits: &mut BitReader<'_>) -> Option<Sps> {
    let profile = bits.fixed(8)?;
    bits.skip(16);
    Some(Sps { id: bits.unsigned()?, profile, chroma_format: YUV420, ..Sps::default() })
}

fn h264_up_to_vui(bits: &mut BitReader<'_>, sps: &mut Sps) -> Option<()> {
    if H264_HIGH_PROFILES.contains(&sps.profile) {
        sps.chroma_format = bits.unsigned()?;
        bits.skip((sps.chroma_format == YUV444).into());
        // Skip the two bit depths and the flag for lossless coding.
        bits.skip_codes(2)?;
        bits.skip(1);
        if bits.flag()? {
            for list in 0..if sps.chroma_format == YUV444 { 12 } else { 8 } {
                skip_h264_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    // Skip the width of `frame_num`, and then the picture order count type with its parameters.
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
    // Skip the number of reference frames.
    bits.skip_codes(1)?;
    sps.allows_frame_num_gaps = bits.flag()?;
    // Skip the size, the flags for fields and for direct prediction, and the cropping.
    bits.skip_codes(2)?;
    let has_fields = !bits.flag()?;
    bits.skip(1 + u32::from(has_fields));
    if bits.flag()? { bits.skip_codes(4) } else { Some(()) }
}

fn skip_h264_scaling_list(bits: &mut BitReader<'_>, len: usize) -> Option<()> {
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

fn hevc_start(bits: &mut BitReader<'_>) -> Option<Sps> {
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

fn hevc_up_to_vui(bits: &mut BitReader<'_>, sps: &mut Sps) -> Option<()> {
    sps.chroma_format = bits.unsigned()?;
    bits.skip((sps.chroma_format == YUV444).into());
    // Skip the size, the cropping and the two bit depths.
    bits.skip_codes(2)?;
    let cropped_edges = if bits.flag()? { 4 } else { 0 };
    bits.skip_codes(cropped_edges + 2)?;
    let order_count_bits = bits.unsigned()?.min(12) + 4;
    // Skip the buffer sizes of each layer or of the highest, and then the block sizes.
    let layers = if bits.flag()? { sps.sub_layers + 1 } else { 1 };
    bits.skip_codes(3 * layers + 6)?;
    if bits.flag()? && bits.flag()? {
        skip_hevc_scaling_lists(bits)?;
    }
    // Skip the flags for asymmetric partitions and SAO, and then the PCM parameters.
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
    // Skip the flags for temporal motion vectors and strong intra smoothing.
    bits.skip(2);
    Some(())
}

/// Skips `scaling_list_data` (H.265 section 7.3.4).
fn skip_hevc_scaling_lists(bits: &mut BitReader<'_>) -> Option<()> {
    // Each pair is the number of lists for one block size, and the number of codes in an explicit list.
    for (lists, codes) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
        for _ in 0..lists {
            let count = if bits.flag()? { codes } else { 1 };
            bits.skip_codes(count)?;
        }
    }
    Some(())
}

/// Skips the short-term reference picture sets (H.265 section 7.3.7). Each is explicit, or predicted from the one
/// before.
fn skip_short_term_sets(bits: &mut BitReader<'_>) -> Option<()> {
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

/// Reads the colour fields of the VUI (annex E), which starts alike in both codecs.
fn vui_color(bits: &mut BitReader<'_>) -> Option<CodePoints> {
    const EXTENDED_SAR: u32 = 255;
    let mut color = CodePoints::default();
    if !bits.flag()? {
        return Some(color);
    }
    if bits.flag()? && bits.fixed(8)? == EXTENDED_SAR {
        bits.skip(32);
    }
    let has_overscan = bits.flag()?;
    bits.skip(has_overscan.into());
    if bits.flag()? {
        bits.skip(3);
        color.is_full_range = Some(bits.flag()?);
        if bits.flag()? {
            color.description = Some(bits.color_description()?);
        }
    }
    if bits.flag()? {
        color.chroma_location = Some(bits.unsigned()?);
    }
    Some(color)
}
