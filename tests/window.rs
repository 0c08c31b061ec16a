//! The real window under Xvfb and Mesa, with real key events and the pixels on screen.

mod checks;
mod common;

use checks::Machine::Cpu;
use checks::playing;

#[test]
fn the_screen_holds_the_converters_bytes() {
    for clip in [playing::H264, playing::HEVC, playing::MPEG2, playing::RAW] {
        playing::shows_the_converters_pixels(Cpu, clip);
    }
}

#[test]
fn the_key_for_nvdec_does_no_harm_without_a_gpu() {
    playing::goes_on_as_nvdec_is_switched(Cpu);
}
