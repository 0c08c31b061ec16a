//! A line chart over the reference's frames, as SVG.

use std::ops::{Range, RangeInclusive};

use maud::{Markup, html};

use crate::analysis::plot::{color_of_encode, plotted_range};

/// The curves lie within these, in the units of the SVG. A curve has a point for each unit across at most.
const ACROSS: Range<f32> = 56.0..1180.0;
const DOWN: Range<f32> = 10.0..250.0;
const MARK_HEIGHT: f32 = 7.0;
const LABELS_HEIGHT: f32 = 22.0;
/// An axis has about this many labels.
const TICKS: f32 = 6.0;

pub struct Curve<'a> {
    pub name: &'a str,
    /// Each is a frame and its value.
    pub points: Vec<(usize, f32)>,
    /// An empty range marks the place before its frame.
    pub marks: Vec<Range<usize>>,
}

pub struct Chart<'a> {
    pub title: String,
    /// There is one for each encode.
    pub curves: Vec<Curve<'a>>,
    pub least_span: f32,
    /// Where frames share a point, it shows the highest value and not the lowest.
    pub keeps_highest: bool,
    /// It says what the marks mean.
    pub marks: &'static str,
}

pub fn css_color(encode: usize) -> String {
    let [red, green, blue] = color_of_encode(encode);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

struct Axes {
    frames: RangeInclusive<f32>,
    values: RangeInclusive<f32>,
}

impl Axes {
    fn x(&self, frame: f32) -> f32 {
        ACROSS.start
            + (frame - self.frames.start()) / (self.frames.end() - self.frames.start()) * (ACROSS.end - ACROSS.start)
    }

    /// A value outside the range lies on its edge.
    fn y(&self, value: f32) -> f32 {
        let share = (value - self.values.start()) / (self.values.end() - self.values.start());
        DOWN.end - share.clamp(0.0, 1.0) * (DOWN.end - DOWN.start)
    }
}

/// Round values within `range`, at least `least_step` apart, each with its label.
fn ticks(range: &RangeInclusive<f32>, least_step: f32) -> impl Iterator<Item = (f32, String)> {
    let rough = ((range.end() - range.start()) / TICKS).max(least_step);
    let decade = rough.log10().floor();
    let step = [1.0, 2.0, 5.0, 10.0]
        .map(|factor| factor * 10f32.powf(decade))
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(rough);
    let multiples = (range.start() / step).ceil() as i64..=(range.end() / step).floor() as i64;
    multiples.map(move |at| (at as f32 * step, format!("{:.*}", (-decade).max(0.0) as usize, at as f32 * step)))
}

impl Chart<'_> {
    pub fn html(&self) -> Markup {
        let values = self.curves.iter().map(|curve| curve.points.iter().map(|&(_, value)| value).collect());
        let frames = self.curves.iter().flat_map(|curve| {
            curve.points.iter().map(|&(frame, _)| frame).chain(curve.marks.iter().flat_map(|run| [run.start, run.end]))
        });
        let Some((values, (first, last))) =
            plotted_range(values, self.least_span).zip(frames.clone().min().zip(frames.max()))
        else {
            return html! { h2 { (self.title) } p { "There is no finite value to plot." } };
        };
        let axes = Axes { frames: first as f32..=last.max(first + 1) as f32, values };
        let marked: Vec<_> = self.curves.iter().enumerate().filter(|(_, curve)| !curve.marks.is_empty()).collect();
        let bottom = DOWN.end + 6.0 + MARK_HEIGHT * marked.len() as f32;
        let has_outliers =
            self.curves.iter().flat_map(|curve| &curve.points).any(|(_, value)| !axes.values.contains(value));
        html! {
            h2 { (self.title) }
            figure {
                svg viewBox={ "0 0 1200 " (bottom + LABELS_HEIGHT) } role="img" aria-label=(self.title) {
                    @for (value, label) in ticks(&axes.values, 0.0) {
                        line x1=(ACROSS.start) x2=(ACROSS.end) y1=(axes.y(value)) y2=(axes.y(value)) {}
                        text x=(ACROSS.start - 8.0) y=(axes.y(value) + 4.0) text-anchor="end" { (label) }
                    }
                    @for (frame, label) in ticks(&axes.frames, 1.0) {
                        line x1=(axes.x(frame)) x2=(axes.x(frame)) y1=(DOWN.start) y2=(DOWN.end) {}
                        text x=(axes.x(frame)) y=(bottom + 14.0) text-anchor="middle" { (label) }
                    }
                    @for (at, curve) in self.curves.iter().enumerate() { (self.line(curve, &axes, &css_color(at))) }
                    @for (row, (at, curve)) in marked.iter().enumerate() {
                        path d=(marks(curve, &axes, DOWN.end + 6.0 + MARK_HEIGHT * row as f32)) style={ "fill:" (css_color(*at)) } {}
                    }
                }
                figcaption {
                    @for (at, curve) in self.curves.iter().enumerate() { span.name { (super::swatch(at)) (curve.name) } }
                    @if !marked.is_empty() { (self.marks) }
                    @if has_outliers { " A dot on an edge is off the scale; point at it for its value." }
                }
            }
        }
    }

    fn line(&self, curve: &Curve<'_>, axes: &Axes, color: &str) -> Markup {
        let mut points = curve.points.clone();
        points.sort_by_key(|&(frame, _)| frame);
        let columns = points.chunk_by(|a, b| axes.x(a.0 as f32).round() == axes.x(b.0 as f32).round());
        let (mut path, mut outliers, mut last_frame) = (String::new(), Vec::new(), None);
        for column in columns {
            let worse = |a: &&(usize, f32), b: &&(usize, f32)| {
                if self.keeps_highest { b.1.total_cmp(&a.1) } else { a.1.total_cmp(&b.1) }
            };
            let &(frame, value) = column.iter().min_by(worse).expect("a chunk is not empty");
            let (x, y) = (axes.x(frame as f32), axes.y(value));
            // The line breaks where frames are missing, and a lone point needs a length to show.
            let is_joined = last_frame.replace(column[column.len() - 1].0).is_some_and(|last| last + 1 == column[0].0);
            path += &if is_joined { format!("L{x:.1} {y:.1}") } else { format!("M{x:.1} {y:.1}h0") };
            outliers.extend((!axes.values.contains(&value)).then_some((x, y, frame, value)));
        }
        html! {
            path d=(path) stroke=(color) { title { (curve.name) } }
            @for (x, y, frame, value) in outliers {
                circle cx=(x) cy=(y) r="3" fill=(color) { title { "Frame " (frame) ": " (format!("{value:.3}")) } }
            }
        }
    }
}

fn marks(curve: &Curve<'_>, axes: &Axes, top: f32) -> String {
    let mut spans: Vec<_> =
        curve.marks.iter().map(|run| [run.start, run.end].map(|frame| axes.x(frame as f32).round())).collect();
    spans.dedup();
    let mark =
        |[left, right]: [f32; 2]| format!("M{left} {top}h{}v{}H{left}z", (right - left).max(2.0), MARK_HEIGHT - 2.0);
    spans.into_iter().map(mark).collect()
}
