//! A comparison as one HTML page that needs no other file and runs no script.

mod chart;
mod pictures;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::chart::{Chart, Curve, css_color};
use self::pictures::{DIFFERENCE_GAIN, Evidence};
use crate::analysis::coding::bitrates;
use crate::analysis::compare::{CompareJob, EncodeResult, ScoredPair};
use crate::analysis::perceptual::Metric;
use crate::base::Result;

/// The page shows this many frames of each encode.
const WORST_FRAMES: usize = 3;

pub struct ReportPage<'a> {
    pub job: &'a CompareJob<'a>,
    /// These have kept each frame's score.
    pub results: &'a [EncodeResult],
    pub names: &'a [String],
    /// It has a heading, and a row for each encode.
    pub table: &'a [Vec<String>],
    pub remarks: &'a [String],
}

impl ReportPage<'_> {
    pub fn html(&self) -> Result<String> {
        let title = format!("Encodes of {}", self.job.reference.name());
        let worst = (0..self.results.len()).map(|at| self.worst_frames(at)).collect::<Result<Vec<_>>>()?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1 { (title) }
                    (self.summary())
                    @for &metric in &self.job.metrics.wanted { (self.score_chart(metric).html()) }
                    @if let Some(chart) = self.bitrate_chart() { (chart.html()) }
                    @for section in worst { (section) }
                    footer { "Written by lumaplay " (env!("CARGO_PKG_VERSION")) ". Frames count from 0, in the reference." }
                }
            }
        };
        Ok(page.into_string())
    }

    fn summary(&self) -> Markup {
        html! {
            .scrolling { table {
                tr { @for title in &self.table[0] { th { (title) } } }
                @for (at, row) in self.table[1..].iter().enumerate() {
                    tr {
                        td { (swatch(at)) (row[0]) }
                        @for cell in &row[1..] { td { (cell) } }
                    }
                }
            } }
            ul {
                @for remark in self.remarks { li { (remark) } }
                @if self.job.metrics.has(Metric::Vmaf) { li { "The VMAF model is " (self.job.metrics.model.display()) "." } }
            }
        }
    }

    fn score_chart(&self, metric: Metric) -> Chart<'_> {
        let curve = |(name, result): (_, &EncodeResult)| {
            let value =
                |(place, pair): (usize, &ScoredPair)| Some((pair.numbers[0], score(result, place, metric)? as f32));
            let at_extra = |run: &std::ops::Range<usize>| {
                let before = result
                    .pairs
                    .iter()
                    .filter(|pair| pair.numbers[1] < run.start)
                    .map(|pair| pair.numbers[0] + 1)
                    .max();
                before.unwrap_or(0)..before.unwrap_or(0)
            };
            let marks = result.missing.runs().iter().cloned().chain(result.extra.runs().iter().map(at_extra)).collect();
            Curve { name, points: result.pairs.iter().enumerate().filter_map(value).collect(), marks }
        };
        let plane = self.results[0].totals.planes[0].name.to_uppercase();
        let (title, least_span) = match metric {
            Metric::Psnr => (format!("PSNR of {plane}, in dB"), 1.0),
            Metric::Ssim => (format!("SSIM of {plane}"), 0.001),
            Metric::MsSsim => (metric.title(), 0.001),
            _ => (metric.title(), 1.0),
        };
        let curves = self.names.iter().map(String::as_str).zip(self.results).map(curve).collect();
        Chart {
            title,
            curves,
            least_span,
            keeps_highest: metric.is_worse_when_higher(),
            marks: "Marks below show frames with no partner.",
        }
    }

    fn bitrate_chart(&self) -> Option<Chart<'_>> {
        let curve = |at: usize| {
            let (source, pairs) = (&self.job.encodes[at].source, &self.results[at].pairs);
            let (rates, timeline) = (bitrates(source).unwrap_or_default(), source.timeline());
            let known = || pairs.iter().filter(|pair| pair.numbers[1] < rates.len());
            let keyframes = known().filter(|pair| timeline.is_keyframe(pair.numbers[1]));
            Curve {
                name: &self.names[at],
                points: known().map(|pair| (pair.numbers[0], rates[pair.numbers[1]] / 1000.0)).collect(),
                marks: keyframes.map(|pair| pair.numbers[0]..pair.numbers[0]).collect(),
            }
        };
        let curves: Vec<_> = (0..self.results.len()).map(curve).collect();
        curves.iter().any(|curve| !curve.points.is_empty()).then(|| Chart {
            title: "Bitrate over a second, in kb/s".into(),
            curves,
            least_span: 10.0,
            keeps_highest: true,
            marks: "Marks below show keyframes.",
        })
    }

    fn worst_frames(&self, at: usize) -> Result<Markup> {
        let (result, encode) = (&self.results[at], &self.job.encodes[at]);
        let vmaf = result.series(Metric::Vmaf);
        let rank =
            |&place: &usize| vmaf.map_or_else(|| result.pairs[place].score.psnr(), |series| series.values[place]);
        let mut places: Vec<_> =
            (0..result.pairs.len()).filter(|&place| !result.pairs[place].score.is_identical()).collect();
        places.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        let is_piped = self.job.reference.is_pipe() || encode.source.is_pipe();
        Ok(html! {
            h2 { (swatch(at)) "The worst frames of " (self.names[at]) }
            @if places.is_empty() { p { "No frame differs." } }
            @if is_piped { p { "There are no pictures, because a pipe cannot be read again." } }
            @for &place in places.iter().take(WORST_FRAMES) {
                @let pair = &result.pairs[place];
                h3 { "Frame " (pair.numbers[0]) " " small { (self.caption(result, place)) } }
                @if !is_piped {
                    @let Evidence { overviews, details, corner } = Evidence::of(self.job, encode, pair.numbers)?;
                    .pictures {
                        @for title in ["Reference".into(), "Encode".into(), format!("Difference ×{DIFFERENCE_GAIN}")] { span { (title) } }
                        @for address in &overviews { img src=(address) alt="The whole frame"; }
                        span.wide { "The worst region, from x " (corner[0]) ", y " (corner[1]) }
                        @for address in &details { img.detail src=(address) alt="The worst region"; }
                    }
                }
            }
        })
    }

    fn caption(&self, result: &EncodeResult, place: usize) -> String {
        let pair = &result.pairs[place];
        let kind = pair.picture_types[1].map_or(String::new(), |kind| format!(", type {kind}"));
        let scores = self.job.metrics.wanted.iter().filter_map(|&metric| {
            Some(format!("; {} {:.*}", metric.title(), metric.decimals(), score(result, place, metric)?))
        });
        format!("the encode's frame {}{kind}{}", pair.numbers[1], scores.collect::<String>())
    }
}

/// A metric with planes gives its first.
fn score(result: &EncodeResult, place: usize, metric: Metric) -> Option<f64> {
    let first = &result.pairs[place].score.planes[0];
    match metric {
        Metric::Psnr => Some(first.psnr()),
        Metric::Ssim => first.ssim,
        _ => Some(result.series(metric)?.values[place]),
    }
}

fn swatch(encode: usize) -> Markup {
    html! { span.swatch style={ "background:" (css_color(encode)) } {} }
}
