//! What stands in for libvmaf in a build without the feature `vmaf`. It cannot be started.

use std::path::Path;

use crate::base::{Error, Result};
use crate::media::format::Size;

pub enum Libvmaf {}

impl Libvmaf {
    pub fn new(_: usize, _: u32) -> Result<Self> {
        let cure = "install it with `cargo install --features vmaf`, which needs Meson, Ninja, NASM and xxd";
        Err(Error::Invalid(format!("this lumaplay was built without libvmaf; {cure}")))
    }

    pub fn load_model(&mut self, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn extract_for_model(&mut self) -> Result<()> {
        match *self {}
    }

    pub fn extract(&mut self, _: &str) -> Result<()> {
        match *self {}
    }

    pub fn allocate(&mut self, _: Size, _: u8, _: Option<[u8; 2]>, _: usize) -> Result<()> {
        match *self {}
    }

    pub fn add_pair(&mut self, _: usize, _: impl Fn(usize, usize, usize, &mut [u16])) -> Result<()> {
        match *self {}
    }

    pub fn flush(&mut self) -> Result<()> {
        match *self {}
    }

    pub fn import(&mut self, _: &str, _: usize, _: f64) -> Result<()> {
        match *self {}
    }

    pub fn feature(&mut self, _: &str, _: usize) -> Result<f64> {
        match *self {}
    }

    pub fn predict(&mut self, _: usize) -> Result<f64> {
        match *self {}
    }
}
