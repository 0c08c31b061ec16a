//! Describes where their code puts its pixels and channels.

use super::{Words, words};
use crate::analysis::diagnose::geometry::Part;
use crate::analysis::diagnose::problem::Problem;
use crate::analysis::diagnose::recipe::Recipe;

pub fn output_stride(problem: &Problem, best: &Recipe) -> Words {
    let bytes = |samples| samples * problem.output.sample_bytes();
    let length = bytes(problem.output.row_length(best.writing.is_planar));
    let stride = best.writing.stride.map_or(length, bytes);
    words(
        "wrong output stride",
        format!("is written with a stride of {stride} bytes where a row has {length}, so it is sheared"),
        format!("Start each row {length} bytes after the last, or leave the padding out when you save it."),
    )
}

pub fn output_planes(_: &Problem, best: &Recipe) -> Words {
    match best.writing.is_planar {
        true => words(
            "planar output",
            "is planar, one whole channel after another",
            "Interleave the channels, pixel by pixel.",
        ),
        false => words(
            "interleaved output",
            "is interleaved where planes were expected",
            "Write one whole channel after another.",
        ),
    }
}

pub fn flip(_: &Problem, best: &Recipe) -> Words {
    match best.geometry.mirror {
        true => words("half turn", "is turned by half a turn (180 degrees)", "Write the top left pixel first."),
        false => words(
            "upside down",
            "is upside down (a vertical flip)",
            "Write the top row first; OpenGL's read-back and BMP files start with the bottom row.",
        ),
    }
}

pub fn mirror(_: &Problem, _: &Recipe) -> Words {
    words("mirrored", "is mirrored from left to right (a horizontal flip)", "Write the left pixel of each row first.")
}

pub fn shift(_: &Problem, best: &Recipe) -> Words {
    let geometry = best.geometry;
    let axes = [(geometry.mirror, ["left", "right"]), (geometry.flip, ["up", "down"])];
    let moved = axes.into_iter().zip(geometry.shift).filter(|&(_, shift)| shift != 0);
    let ways = moved.map(|((is_reversed, ways), shift)| {
        format!("{} {}", shift.abs(), ways[usize::from((shift < 0) != is_reversed)])
    });
    let ways = ways.collect::<Vec<_>>().join(" and ");
    words(
        format!("shifted {ways}"),
        format!("is shifted, in pixels, by {ways}"),
        "Check the origin of your indices, and any crop.",
    )
}

pub fn indexing(_: &Problem, best: &Recipe) -> Words {
    let indexing = best.geometry.indexing.expect("it is the cause");
    let fix = match indexing.of {
        Part::Luma => "Each pixel has a luma sample of its own: check the index that it is read with.",
        Part::Chroma => "Check the index of chroma: it is the pixel's own, divided by the subsampling.",
        Part::Pixel => "Check the index that each pixel is written to.",
    };
    words(indexing.label, indexing.what, fix)
}

pub fn order(problem: &Problem, best: &Recipe) -> Words {
    let [found, expected] =
        [best, &problem.correct].map(|it| problem.output.order_name(it.writing.slots).to_uppercase());
    words(
        format!("{found} order"),
        format!("has its channels in the order {found} where {expected} was expected"),
        format!("Store them as {expected}."),
    )
}
