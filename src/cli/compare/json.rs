//! One encode's result as JSON.

use serde_json::{Map, Value, json};

use super::Judged;
use crate::analysis::compare::{EncodeResult, ScoredPair, Thresholds};
use crate::analysis::metrics::{PlaneScore, PlaneTotals};
use crate::analysis::perceptual::{Metric, Metrics};

pub fn of(judged: &Judged<'_>, metrics: &Metrics, thresholds: &Thresholds, lists_frames: bool) -> Value {
    let (result, totals) = (judged.result, &judged.result.totals);
    let by_plane = |value: fn(&PlaneTotals) -> Value| -> Value {
        totals.planes.iter().map(|plane| (plane.name.to_owned(), value(plane))).collect::<Map<_, _>>().into()
    };
    let mut json = json!({
        "input": judged.source.path().to_string_lossy(),
        "size": result.shape.map(|(size, _)| size.to_string()),
        "format": result.shape.map(|(_, format)| format.name()),
        "bytes": judged.size_and_bitrate.map(|(bytes, _)| bytes),
        "bitrate": judged.size_and_bitrate.map(|(_, bitrate)| bitrate.round()),
        "frames": totals.frames,
        "identical": result.is_identical(),
        "first_difference": totals.first_difference,
        "differing_frames": totals.differing_frames,
        "missing_frames": result.missing,
        "extra_frames": result.extra,
        "scaled": result.scaled.map(|[from, to]| json!({ "from": from.to_string(), "to": to.to_string() })),
    });
    if metrics.has(Metric::Psnr) {
        json["psnr"] = by_plane(|plane| plane.psnr().into());
        json["lowest_psnr"] = by_plane(|plane| plane.lowest_psnr.map(|lowest| lowest.value).into());
        json["lowest_psnr_frame"] = by_plane(|plane| plane.lowest_psnr.map(|lowest| lowest.frame).into());
    }
    if metrics.has(Metric::Ssim) {
        json["ssim"] = by_plane(|plane| plane.ssim().into());
        json["lowest_ssim"] = by_plane(|plane| plane.lowest_ssim.map(|lowest| lowest.value).into());
        json["lowest_ssim_frame"] = by_plane(|plane| plane.lowest_ssim.map(|lowest| lowest.frame).into());
    }
    for series in &result.series {
        let [min, max] = [false, true].map(|is_highest| result.extreme(series, is_highest));
        json[series.metric.key()] = json!({
            "mean": series.mean(),
            "harmonic_mean": series.harmonic_mean(),
            "min": min.value,
            "min_frame": min.frame,
            "max": max.value,
            "max_frame": max.frame,
        });
    }
    if metrics.has(Metric::Vmaf) {
        json["vmaf"]["model"] = metrics.model.to_string_lossy().into();
    }
    json["max_difference"] = by_plane(|plane| plane.max_difference.into());
    json["paired_by"] = json!(result.pairing.by());
    json["unequal_lengths"] = json!(result.unequal_lengths);
    json["damaged_frames"] = json!({ "a": result.damaged[0], "b": result.damaged[1] });
    json["notes"] = json!(result.notes);
    let failures = result.failures(thresholds);
    if !thresholds.least.is_empty() {
        json["passed"] = failures.is_empty().into();
    }
    json["failures"] = failures.into();
    if lists_frames {
        json["per_frame"] = (0..result.pairs.len()).map(|place| of_frame(result, place, metrics)).collect();
    }
    json
}

fn of_frame(result: &EncodeResult, place: usize, metrics: &Metrics) -> Value {
    let ScoredPair { numbers: [frame, b_frame], score, .. } = &result.pairs[place];
    let by_plane = |value: fn(&PlaneScore) -> Value| -> Value {
        score.planes.iter().map(|plane| (plane.name.to_owned(), value(plane))).collect::<Map<_, _>>().into()
    };
    let mut json = json!({ "frame": frame, "b_frame": b_frame });
    if metrics.has(Metric::Psnr) {
        json["psnr"] = by_plane(|plane| plane.psnr().into());
    }
    if metrics.has(Metric::Ssim) {
        json["ssim"] = by_plane(|plane| plane.ssim.into());
    }
    json["max_difference"] = by_plane(|plane| plane.max_difference.into());
    for series in &result.series {
        json[series.metric.key()] = series.values[place].into();
    }
    json
}
