//! Every test of the program and of the public library. They share one binary, which is quicker to link than many.

mod against;
mod architecture;
mod bad_input;
mod cases;
mod checks;
mod coding;
mod common;
mod compare;
mod converters;
mod damage;
mod diagnose;
mod dumps;
mod faults;
mod frames;
mod fuzz;
mod gpu;
mod habits;
mod inspector;
mod ladder;
mod library;
mod long_files;
mod lookalikes;
mod nothing_lost;
mod playlists;
mod raw;
mod remote;
mod signalling;
mod subtitles;
mod usage;
#[cfg(feature = "vmaf")]
mod vmaf;
mod window;
