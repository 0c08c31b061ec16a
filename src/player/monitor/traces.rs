//! Renders a frame's sample counts as the images that the scopes show.

use egui::{Color32, ColorImage};

use crate::analysis::scopes::{LEVELS, Scopes};

/// A single sample must still show.
const FAINTEST: f32 = 0.2;

pub struct Traces {
    /// The other fields list the components in the order of these names.
    pub names: Vec<&'static str>,
    pub histograms: Vec<[u32; LEVELS]>,
    /// For each component, the share of its samples below limited range and above it.
    pub outside: Vec<[f32; 2]>,
    /// The waveform shows the components side by side, with the highest level on top.
    pub waveform: ColorImage,
    /// U increases to the right, and V upward.
    pub vectorscope: Option<ColorImage>,
}

pub fn component_color(name: &str) -> Color32 {
    match name {
        "u" | "b" => Color32::from_rgb(110, 170, 255),
        "v" | "r" => Color32::from_rgb(255, 120, 120),
        "g" => Color32::from_rgb(120, 230, 130),
        _ => Color32::WHITE,
    }
}

impl Traces {
    pub fn of(scopes: &Scopes) -> Self {
        // RGB is stored as G, B, R.
        let order = if scopes.names[0] == "g" { &[2, 0, 1] } else { &[0, 1, 2][..scopes.names.len()] };
        let histograms: Vec<_> = order.iter().map(|&component| scopes.histogram(component)).collect();
        let totals: Vec<f32> = histograms.iter().map(|histogram| histogram.iter().sum::<u32>() as f32).collect();
        let outside = |(&component, total): (&usize, &f32)| scopes.outside(component).map(|count| count as f32 / total);
        Self {
            names: order.iter().map(|&component| scopes.names[component]).collect(),
            outside: order.iter().zip(&totals).map(outside).collect(),
            histograms,
            waveform: waveform(scopes, order),
            vectorscope: scopes.vectorscope().map(|counts| vectorscope(counts, totals[1])),
        }
    }
}

/// The fourth root brings rare values and flat areas into one picture.
fn glow(color: Color32, share: f32) -> Color32 {
    let level = FAINTEST + (1.0 - FAINTEST) * share.min(1.0).sqrt().sqrt();
    let [red, green, blue, _] = color.to_array().map(|channel| (f32::from(channel) * level) as u8);
    Color32::from_rgb(red, green, blue)
}

fn waveform(scopes: &Scopes, order: &[usize]) -> ColorImage {
    let columns = scopes.waveform(0).len();
    let mut image = ColorImage::filled([columns * scopes.names.len(), LEVELS], Color32::BLACK);
    for (place, &component) in order.iter().enumerate() {
        let color = component_color(scopes.names[component]);
        for (x, column) in scopes.waveform(component).iter().enumerate() {
            let brightest = column.iter().sum::<u32>() as f32 / 8.0;
            for level in 0..LEVELS {
                // A trace one level thin could vanish when the picture is drawn smaller.
                let count = column[level].max(column[level.saturating_sub(1)]);
                if count > 0 {
                    image[(place * columns + x, LEVELS - 1 - level)] = glow(color, count as f32 / brightest);
                }
            }
        }
    }
    image
}

fn vectorscope(counts: &[[u32; LEVELS]; LEVELS], total: f32) -> ColorImage {
    let (mut image, brightest) = (ColorImage::filled([LEVELS; 2], Color32::BLACK), total / 100.0);
    let mut light = |u: usize, v: usize, count: u32| {
        // The colour approximates the cell's hue, and is pale enough to see on black.
        let (cb, cr) = (u as f32 - 128.0, v as f32 - 128.0);
        let [red, green, blue] = [1.6 * cr, -0.3 * cb - 0.7 * cr, 1.8 * cb].map(|tint| (210.0 + tint).max(90.0) as u8);
        image[(u, LEVELS - 1 - v)] = glow(Color32::from_rgb(red, green, blue), count as f32 / brightest);
    };
    let cells = || counts.as_flattened().iter().enumerate().map(|(at, &count)| (at % LEVELS, at / LEVELS, count));
    for (u, v, count) in cells().filter(|cell| cell.2 > 0) {
        light(u, v, count);
    }
    // A flat colour is a single cell, which would be lost among the targets.
    let around = |level: usize| level.saturating_sub(2)..(level + 3).min(LEVELS);
    for (u, v, count) in cells().filter(|cell| cell.2 as f32 > brightest) {
        for v in around(v) {
            for u in around(u) {
                light(u, v, count);
            }
        }
    }
    image
}
