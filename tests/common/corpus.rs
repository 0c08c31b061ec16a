//! The public files in the folder that `LUMAPLAY_CORPUS` names, as its manifest describes them.

use std::path::PathBuf;
use std::{env, fs};

use super::Folder;

#[track_caller]
pub fn path(name: &str) -> PathBuf {
    let folder = env::var_os("LUMAPLAY_CORPUS").expect("LUMAPLAY_CORPUS names the corpus folder");
    std::path::absolute(folder).unwrap().join(name)
}

/// Makes the file appear in `folder` under its own name.
#[track_caller]
pub fn link(folder: &Folder, name: &str) {
    std::os::unix::fs::symlink(path(name), folder.path(name)).unwrap();
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    /// FFmpeg's name, or `raw` for a file with no header.
    pub codec: String,
    pub format: String,
    pub frames: usize,
}

/// Every file that holds video which FFmpeg 5.1 can decode.
pub fn playable() -> Vec<Entry> {
    let manifest = fs::read_to_string(path("MANIFEST.tsv")).unwrap();
    let entry = |line: &str| {
        let cells: Vec<&str> = line.split('\t').collect();
        let first_word = |column: usize| cells[column].split(' ').next().unwrap().to_owned();
        let is_video = cells[7] != "-" && !cells[11].contains("[cover]");
        let frames = cells[9].parse().unwrap();
        is_video.then(|| Entry { name: cells[0].into(), codec: first_word(6), format: first_word(7), frames })
    };
    manifest.lines().skip(1).filter_map(entry).collect()
}
