//! What the plots in the window and in a report share.

use std::ops::RangeInclusive;

/// A value is an outlier this many interquartile ranges beyond its quartile, which is Tukey's outer fence.
const FENCE: f32 = 3.0;

/// Each input that is compared has one of these colours. They are Okabe and Ito's, which the colour-blind can tell apart.
const COLORS: [[u8; 3]; 7] =
    [[86, 180, 233], [230, 159, 0], [0, 158, 115], [204, 121, 167], [213, 94, 0], [0, 114, 178], [200, 190, 40]];

pub fn color_of_encode(index: usize) -> [u8; 3] {
    COLORS[index % COLORS.len()]
}

/// The span of values that a plot shows, at least `least_span` long. It leaves out each curve's outliers, which would
/// flatten the rest. It is `None` if no value is finite.
pub fn plotted_range(curves: impl Iterator<Item = Vec<f32>>, least_span: f32) -> Option<RangeInclusive<f32>> {
    let of_curve = |mut values: Vec<f32>| {
        values.retain(|value| value.is_finite());
        values.sort_by(f32::total_cmp);
        let (lowest, highest) = (*values.first()?, *values.last()?);
        let [low, high] = [1, 3].map(|quarter| values[values.len() * quarter / 4]);
        let reach = FENCE * (high - low).max(least_span);
        Some([lowest.max(low - reach), highest.min(high + reach)])
    };
    let [low, high] = curves.filter_map(of_curve).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    Some(low.min(high - least_span)..=high)
}

#[test]
fn an_outlier_does_not_set_the_range_and_a_whole_curve_does() {
    let curve = |level: f32| (0..100).map(|at| if at == 7 { 5.0 } else { level + (at % 3) as f32 }).collect();
    assert_eq!(plotted_range([curve(40.0)].into_iter(), 1.0), Some(34.0..=42.0));
    assert_eq!(plotted_range([curve(40.0), curve(20.0)].into_iter(), 1.0), Some(14.0..=42.0));
    assert_eq!(plotted_range([vec![f32::INFINITY]].into_iter(), 1.0), None);
}
