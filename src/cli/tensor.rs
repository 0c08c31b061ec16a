//! The options that make `convert`'s RGB into a tensor.

use super::input::one_of;
use crate::base::Result;
use crate::media::names::triple;
use crate::process::convert::{DataType, Fit, ResizeFilter, TensorLayout, TensorOptions};

#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Size and type")]
pub struct TensorArguments {
    /// The width of the result; alone, it keeps the picture's shape
    #[arg(long, value_name = "N")]
    width: Option<u32>,
    /// The height of the result; alone, it keeps the picture's shape
    #[arg(long, value_name = "N")]
    height: Option<u32>,
    /// How the picture meets a size of another shape [default: stretch]
    #[arg(long, value_name = "HOW", value_parser = one_of::<Fit>(), ignore_case = true)]
    fit: Option<Fit>,
    /// The filter that resizes [default: bilinear]
    #[arg(long, value_name = "NAME", value_parser = one_of::<ResizeFilter>(), ignore_case = true)]
    filter: Option<ResizeFilter>,
    /// The grey of a letterbox's bars, from 0 to 1 [default: 0]
    #[arg(long, value_name = "GREY")]
    fill: Option<f32>,
    /// Whether the channels are interleaved or planes [default: hwc]
    #[arg(long, value_name = "AXES", value_parser = one_of::<TensorLayout>(), ignore_case = true)]
    layout: Option<TensorLayout>,
    /// The type of each value; floats run from 0 to 1 [default: uint8]
    #[arg(long, value_name = "TYPE", value_parser = one_of::<DataType>(), ignore_case = true)]
    dtype: Option<DataType>,
    /// Subtract this from each channel of floats
    #[arg(long, value_name = "M[,M,M]", allow_hyphen_values = true, value_parser = |text: &str| triple("mean", text))]
    mean: Option<[f32; 3]>,
    /// Then divide by this
    #[arg(long, value_name = "S[,S,S]", value_parser = |text: &str| triple("std", text))]
    std: Option<[f32; 3]>,
}

impl TensorArguments {
    pub fn applied_to(&self, options: TensorOptions) -> Result<TensorOptions> {
        let options = self.layout.map_or(options, |layout| options.layout(layout));
        let options = (self.dtype.map_or(options, |dtype| options.dtype(dtype)))
            .size(self.width, self.height)
            .fit(self.fit.unwrap_or_default())
            .filter(self.filter.unwrap_or_default())
            .fill(self.fill.unwrap_or_default())
            .normalize(self.mean.unwrap_or([0.0; 3]), self.std.unwrap_or([1.0; 3]));
        options.check().map(|()| options)
    }
}
