//! What was only guessed about the source, and so cannot make a converter right or wrong.

use serde::Serialize;

use super::arithmetic::LumaRange;
use super::causes::Cause;
use super::recipe::Recipe;
use super::wording::matrix_name;
use crate::analysis::scopes::{Scope, contradiction};
use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::{Color, Matrix, Origin, Range};
use crate::media::format::{Model, PixelFormat};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guesses {
    matrix: Option<Matrix>,
    range: Option<Range>,
    /// The samples rule out the range that was not guessed.
    is_range_evident: bool,
    /// The warning for samples that speak against the range that was guessed.
    pub range_doubt: Option<String>,
    /// The format that was guessed, and the one that has U and V the other way round.
    formats: Option<[PixelFormat; 2]>,
}

/// A guess on which the verdict depends.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dependence {
    #[serde(skip)]
    pub cause: Cause,
    /// The option that settles it.
    pub option: &'static str,
    pub guessed: String,
    /// Their picture is right if the option has this value.
    pub right_if: String,
    /// The value that would make it wrong.
    #[serde(skip)]
    wrong_if: String,
    /// `right_if` in words.
    #[serde(skip)]
    pub condition: String,
}

impl Dependence {
    pub fn choices(&self) -> String {
        format!("{} {} or {}", self.option, self.right_if, self.wrong_if)
    }
}

impl Guesses {
    /// `swapped_twin` is set if nothing tells the order of U and V.
    pub fn of(source: &Frame, color: &Color, swapped_twin: Option<PixelFormat>) -> Result<Self> {
        let format = source.info.source_format;
        let is_open = color.range.from == Origin::Default && format.model != Model::Rgb && !format.is_jpeg_range();
        let range = is_open.then_some(color.range.value);
        let scopes = range.map(|_| Scope::default().measure(None, source)).transpose()?;
        let doubt = |range| contradiction(scopes.as_ref()?, range);
        Ok(Self {
            matrix: (color.matrix.from == Origin::Default && format.model == Model::Yuv).then_some(color.matrix.value),
            range,
            is_range_evident: doubt(if range == Some(Range::Full) { Range::Limited } else { Range::Full }).is_some(),
            range_doubt: doubt(color.range.value),
            formats: swapped_twin.map(|twin| [format, twin]),
        })
    }

    /// Words for the matrix and range, as far as they were guessed.
    pub fn color_words(&self) -> Option<String> {
        let parts = [self.matrix.map(|it| matrix_name(it).to_owned()), self.range.map(|it| format!("{it} range"))];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" and ")).filter(|words| !words.is_empty())
    }

    /// Says how to replace the guesses of matrix and range.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match (self.matrix, self.range) {
            (Some(_), Some(_)) => "The source's matrix and range are guesses; set them with --matrix and --range.",
            (Some(_), None) => "The source's matrix is a guess; set it with --matrix.",
            (None, Some(_)) => "The source's range is a guess; set it with --range.",
            (None, None) => return None,
        })
    }

    /// The guesses that decide whether `recipe` is right. The order of U and V decides it either way.
    pub fn dependences(&self, recipe: &Recipe) -> Vec<Dependence> {
        let arithmetic = &recipe.arithmetic;
        let dependence = |cause, option, [guessed, right_if, wrong_if]: [String; 3], condition| Dependence {
            cause,
            option,
            guessed,
            right_if,
            wrong_if,
            condition,
        };
        let (matrix, range) = (arithmetic.matrix, arithmetic.chroma_range);
        let of_matrix = self.matrix.filter(|&guessed| guessed != matrix && matrix != Matrix::Rgb).map(|guessed| {
            dependence(
                Cause::Matrix,
                "--matrix",
                [guessed, matrix, guessed].map(|it| it.to_string()),
                matrix_name(matrix).into(),
            )
        });
        let is_other_range =
            |&guessed: &Range| guessed != range && arithmetic.luma == LumaRange::of(range) && !self.is_range_evident;
        let of_range = self.range.filter(is_other_range).map(|guessed| {
            dependence(
                Cause::Range,
                "--range",
                [guessed, range, guessed].map(|it| it.to_string()),
                format!("{range} range"),
            )
        });
        let of_order = self.formats.map(|[guessed, twin]| {
            let [right, wrong] = if arithmetic.swap_uv { [twin, guessed] } else { [guessed, twin] };
            dependence(Cause::SwapUv, "--format", [guessed, right, wrong].map(|it| it.to_string()), right.to_string())
        });
        [of_order, of_matrix, of_range].into_iter().flatten().collect()
    }
}
