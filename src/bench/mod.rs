//! Timing each stage beside its physical limit.

mod seeking;
mod stages;
mod throughput;

pub use seeking::{Seeking, time_seeking};
pub use stages::{Stage, time_stages};
pub use throughput::decode_convert_fps;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
