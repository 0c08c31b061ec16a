//! Inputs that have tripped other players.

mod checks;
mod common;

use checks::Machine::Cpu;
use checks::pitfalls;

#[test]
fn full_range_is_kept() {
    pitfalls::full_range_is_kept(Cpu);
}

#[test]
fn untagged_hd_is_taken_for_bt709() {
    pitfalls::untagged_hd_is_taken_for_bt709(Cpu);
}

#[test]
fn rgb_planes_take_no_matrix() {
    pitfalls::rgb_planes_take_no_matrix(Cpu);
}

#[test]
fn padding_rows_are_never_shown() {
    pitfalls::padding_rows_are_never_shown(Cpu);
}

#[test]
fn an_odd_size_keeps_its_last_row_and_column() {
    pitfalls::an_odd_size_keeps_its_last_row_and_column(Cpu);
}

#[test]
fn tiny_videos_are_decoded_in_software() {
    pitfalls::tiny_videos_are_decoded_in_software(Cpu);
}

#[test]
fn sixteen_references_fit() {
    pitfalls::sixteen_references_fit(Cpu);
}
