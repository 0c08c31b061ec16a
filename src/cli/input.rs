//! The options that describe an input, and their `--b-` twins for a second one.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use crate::base::Result;
use crate::decode::FrameList;
use crate::media::color::{
    ChromaFilter, ColorSettings, ColorTags, Levels, Matrix, Origin, Primaries, Range, Siting, Transfer,
};
use crate::media::format::{PixelFormat, Size};
use crate::media::time::Ratio;
use crate::source::raw::RawOptions;
use crate::source::{Source, SourceOptions};

/// Parses any value of an enum by its name, and lists the names in the help.
pub fn one_of<T: VariantArray + Copy + Into<&'static str> + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let name = |value: &T| -> &'static str { (*value).into() };
    PossibleValuesParser::new(T::VARIANTS.iter().map(name)).map(move |given| {
        *T::VARIANTS.iter().find(|value| name(value).eq_ignore_ascii_case(&given)).expect("clap has checked it")
    })
}

fn level(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.abs() <= Levels::MAX_LEVEL).ok_or("write a number, such as 64 or -1.5")
}

fn factor(text: &str) -> Result<f32, String> {
    let (least, most) = (Levels::MAX_FACTOR.recip(), Levels::MAX_FACTOR);
    let number = text.trim().parse().ok().filter(|value| (least..=most).contains(value));
    number.ok_or_else(|| format!("write a number from {least} to {most}"))
}

fn gains(text: &str) -> Result<[f32; 3], String> {
    let gains: Vec<f32> = text.split(',').map(factor).collect::<Result<_, _>>()?;
    gains.try_into().map_err(|_| "write three gains, such as 2,1,1.6".into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ToneMapChoice {
    Auto,
    Off,
}

macro_rules! input_arguments {
    ($name:ident, $prefix:literal, $raw:literal, $color:literal, $is_twin:literal) => {
        #[derive(Clone, Debug, clap::Args)]
        pub struct $name {
            /// Width and height, or a name such as cif or 720p
            #[arg(id = concat!($prefix, "size"), long = concat!($prefix, "size"))]
            #[arg(value_name = "WxH", help_heading = $raw, hide_short_help = $is_twin)]
            pub size: Option<Size>,
            /// Pixel format, by FFmpeg's name or a fourcc
            #[arg(id = concat!($prefix, "format"), long = concat!($prefix, "format"))]
            #[arg(value_name = "NAME", help_heading = $raw)]
            pub format: Option<PixelFormat>,
            /// Frames a second [default: 25]
            #[arg(id = concat!($prefix, "fps"), long = concat!($prefix, "fps"))]
            #[arg(value_name = "RATE", help_heading = $raw, hide_short_help = $is_twin)]
            pub fps: Option<Ratio>,
            /// Bytes from one row to the next, for the first plane or for each
            #[arg(id = concat!($prefix, "stride"), long = concat!($prefix, "stride"))]
            #[arg(value_name = "N[,N,N]", value_delimiter = ',', help_heading = $raw, hide_short_help = $is_twin)]
            pub stride: Vec<usize>,
            /// Rows stored in the first plane, padding included
            #[arg(id = concat!($prefix, "padded-height"), long = concat!($prefix, "padded-height"))]
            #[arg(value_name = "N", help_heading = $raw, hide_short_help = $is_twin)]
            pub padded_height: Option<u32>,
            /// Where each plane starts in a frame, in bytes
            #[arg(id = concat!($prefix, "plane-offsets"), long = concat!($prefix, "plane-offsets"))]
            #[arg(value_name = "N,N[,N]", value_delimiter = ',', help_heading = $raw, hide_short_help = true)]
            pub plane_offsets: Vec<usize>,
            /// Bytes from one frame to the next
            #[arg(id = concat!($prefix, "frame-stride"), long = concat!($prefix, "frame-stride"))]
            #[arg(value_name = "BYTES", help_heading = $raw, hide_short_help = true)]
            pub frame_stride: Option<u64>,
            /// Bytes to skip at the start of the file
            #[arg(id = concat!($prefix, "offset"), long = concat!($prefix, "offset"))]
            #[arg(value_name = "BYTES", help_heading = $raw, hide_short_help = $is_twin)]
            pub offset: Option<u64>,

            /// How Y, U and V mix into R, G and B
            #[arg(id = concat!($prefix, "matrix"), long = concat!($prefix, "matrix"))]
            #[arg(value_name = "NAME", value_parser = one_of::<Matrix>())]
            #[arg(ignore_case = true, help_heading = $color)]
            pub matrix: Option<Matrix>,
            /// Which codes are black and white
            #[arg(id = concat!($prefix, "range"), long = concat!($prefix, "range"))]
            #[arg(value_name = "NAME", value_parser = one_of::<Range>())]
            #[arg(ignore_case = true, help_heading = $color, hide_short_help = $is_twin)]
            pub range: Option<Range>,
            /// Where chroma samples sit
            #[arg(id = concat!($prefix, "siting"), long = concat!($prefix, "siting"))]
            #[arg(value_name = "NAME", value_parser = one_of::<Siting>())]
            #[arg(ignore_case = true, help_heading = $color, hide_short_help = $is_twin)]
            pub siting: Option<Siting>,
            /// How chroma is brought to full size [default: bilinear]
            #[arg(id = concat!($prefix, "chroma"), long = concat!($prefix, "chroma"))]
            #[arg(value_name = "NAME", value_parser = one_of::<ChromaFilter>())]
            #[arg(ignore_case = true, help_heading = $color, hide_short_help = $is_twin)]
            pub chroma: Option<ChromaFilter>,
            /// How values stand for light
            #[arg(id = concat!($prefix, "transfer"), long = concat!($prefix, "transfer"))]
            #[arg(value_name = "NAME", value_parser = one_of::<Transfer>())]
            #[arg(ignore_case = true, help_heading = $color, hide_short_help = $is_twin)]
            pub transfer: Option<Transfer>,
            /// Which red, green and blue the values mix
            #[arg(id = concat!($prefix, "primaries"), long = concat!($prefix, "primaries"))]
            #[arg(value_name = "NAME", value_parser = one_of::<Primaries>())]
            #[arg(ignore_case = true, help_heading = $color, hide_short_help = $is_twin)]
            pub primaries: Option<Primaries>,
            /// Whether HDR and wide gamuts are mapped to BT.709
            #[arg(id = concat!($prefix, "tonemap"), long = concat!($prefix, "tonemap"))]
            #[arg(value_name = "WHEN", help_heading = $color, hide_short_help = $is_twin)]
            pub tonemap: Option<ToneMapChoice>,
            /// The stored value that is black, as for a sensor or a tensor
            #[arg(id = concat!($prefix, "black-level"), long = concat!($prefix, "black-level"), value_parser = level)]
            #[arg(value_name = "VALUE", allow_negative_numbers = true, help_heading = $color, hide_short_help = true)]
            pub black_level: Option<f32>,
            /// The stored value that is white
            #[arg(id = concat!($prefix, "white-level"), long = concat!($prefix, "white-level"), value_parser = level)]
            #[arg(value_name = "VALUE", allow_negative_numbers = true, help_heading = $color, hide_short_help = true)]
            pub white_level: Option<f32>,
            /// The gains of red, green and blue
            #[arg(id = concat!($prefix, "white-balance"), long = concat!($prefix, "white-balance"))]
            #[arg(value_name = "R,G,B", value_parser = gains, help_heading = $color, hide_short_help = true)]
            pub white_balance: Option<[f32; 3]>,
            /// Raise the result to the power of 1/GAMMA, as 2.2 does for linear light
            #[arg(id = concat!($prefix, "gamma"), long = concat!($prefix, "gamma"))]
            #[arg(value_name = "GAMMA", value_parser = factor, help_heading = $color, hide_short_help = true)]
            pub gamma: Option<f32>,

            /// The container's index of the video [default: the one that the file marks as default]
            #[arg(id = concat!($prefix, "stream"), long = concat!($prefix, "stream"))]
            #[arg(value_name = "N", hide_short_help = $is_twin)]
            pub stream: Option<usize>,
        }

        impl $name {
            pub fn options(&self) -> SourceOptions {
                let overrides = ColorTags {
                    matrix: self.matrix.map(|value| Origin::Option.says(value)),
                    range: self.range.map(|value| Origin::Option.says(value)),
                    siting: self.siting.map(|value| Origin::Option.says(value)),
                    transfer: self.transfer.map(|value| Origin::Option.says(value)),
                    primaries: self.primaries.map(|value| Origin::Option.says(value)),
                    ..ColorTags::default()
                };
                let (chroma, tone_map) = (self.chroma.unwrap_or_default(), self.tonemap != Some(ToneMapChoice::Off));
                let raw = RawOptions {
                    size: self.size,
                    format: self.format,
                    rate: self.fps,
                    strides: self.stride.clone(),
                    padded_height: self.padded_height,
                    plane_offsets: self.plane_offsets.clone(),
                    frame_stride: self.frame_stride,
                    offset: self.offset,
                    size_hint: None,
                };
                let levels = Levels {
                    black: self.black_level,
                    white: self.white_level,
                    balance: self.white_balance.unwrap_or([1.0; 3]),
                    gamma: self.gamma.unwrap_or(1.0),
                };
                let color = ColorSettings { overrides, chroma, tone_map, levels };
                SourceOptions { raw, color, stream: self.stream, partner: None }
            }
        }
    };
}

input_arguments!(InputArguments, "", "Raw input", "Colour", false);
input_arguments!(SecondInputArguments, "b-", "Second input", "Second input", true);

/// How many frames `list` names, or 0 for a pipe, which cannot be counted without losing them.
/// For a file, a frame that it does not have is refused here, before any work is done.
pub fn count_listed(list: &FrameList, source: &Source) -> Result<usize> {
    if !source.is_file() {
        return Ok(0);
    }
    source.require_frame(list.highest())?;
    Ok(list.len(if list.is_open() { source.frame_count()? } else { 0 }))
}

/// Opens an input, and logs what the user should know about how it is read.
pub fn open(path: &Path, options: &SourceOptions) -> Result<Source> {
    let source = Source::open(path, options)?;
    source.log_opening_warnings();
    Ok(source)
}
