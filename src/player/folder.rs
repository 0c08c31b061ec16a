//! The videos in a folder, in the order in which people number them.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::{Error, Result};
use crate::source::raw::has_raw_extension;

/// Names alone decide, because opening every file would take long on a network share.
const VIDEO_EXTENSIONS: &[&str] = &[
    "264", "265", "266", "3g2", "3gp", "asf", "av1", "avc", "avi", "divx", "dv", "f4v", "flv", "h264", "h265", "h266",
    "hevc", "ivf", "m1v", "m2t", "m2ts", "m2v", "m4v", "mjpeg", "mjpg", "mkv", "mov", "mp4", "mpeg", "mpg", "mpv",
    "mts", "mxf", "nut", "obu", "ogm", "ogv", "qt", "rm", "rmvb", "ts", "vc1", "vob", "vvc", "webm", "wmv", "wtv",
    "y4m",
];

/// Hidden files include the `._` twins that macOS leaves beside videos.
fn is_video(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let extension = path.extension().unwrap_or_default();
    let is_compressed = VIDEO_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    !is_hidden && (is_compressed || has_raw_extension(path)) && path.is_file()
}

/// Numbers compare by value, and case only breaks a tie. A name comes before those that extend its stem.
fn natural_order(a: &Path, b: &Path) -> Ordering {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    alphanumeric_sort::compare_str(stem(a), stem(b)).then_with(|| a.file_name().cmp(&b.file_name()))
}

fn videos_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let entries = fs::read_dir(listed).map_err(Error::io(listed))?;
    let paths = entries.map(|entry| Ok(folder.join(entry.map_err(Error::io(listed))?.file_name())));
    let mut videos = paths.collect::<Result<Vec<_>>>()?;
    videos.retain(|path| is_video(path));
    videos.sort_by(|a, b| natural_order(a, b));
    Ok(videos)
}

/// A folder stands for its videos, and anything else for itself. The list is never empty.
pub fn expand(path: PathBuf) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path]);
    }
    let is_empty = || Error::input(&path, "this folder holds no video; name a file, or a folder inside it");
    Some(videos_in(&path)?).filter(|videos| !videos.is_empty()).ok_or_else(is_empty)
}

/// The videos that come after `file` in its folder, or before it, the nearest first.
pub fn neighbours(file: &Path, is_forward: bool) -> Result<Vec<PathBuf>> {
    let mut videos = file.parent().filter(|_| file.is_file()).map_or(Ok(Vec::new()), videos_in)?;
    videos.retain(|video| natural_order(video, file) == if is_forward { Ordering::Greater } else { Ordering::Less });
    if !is_forward {
        videos.reverse();
    }
    Ok(videos)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IN_ORDER: [&str; 6] = ["dump.nv12", "ep1.MKV", "Ep2.mp4", "ep2 extra.mp4", "EP10.mkv", "第3集.ts"];

    fn series() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for name in IN_ORDER.iter().chain(&["._ep1.MKV", "ep1.srt", "cover.jpg", "ep3.mp4.part"]) {
            fs::write(folder.path().join(name), "").unwrap();
        }
        fs::create_dir(folder.path().join("extras.mkv")).unwrap();
        folder
    }

    fn names(paths: Result<Vec<PathBuf>>) -> Vec<String> {
        paths.unwrap().iter().map(|path| path.file_name().unwrap().to_str().unwrap().into()).collect()
    }

    #[test]
    fn a_folder_stands_for_its_videos_in_natural_order() {
        let folder = series();
        assert_eq!(names(expand(folder.path().into())), IN_ORDER);
        assert!(expand(folder.path().join("extras.mkv")).unwrap_err().to_string().contains("holds no video"));
    }

    #[test]
    fn the_nearest_neighbour_comes_first_also_for_a_file_that_is_no_video() {
        let folder = series();
        assert_eq!(names(neighbours(&folder.path().join("Ep2.mp4"), true)), IN_ORDER[3..]);
        assert_eq!(names(neighbours(&folder.path().join("Ep2.mp4"), false)), [IN_ORDER[1], IN_ORDER[0]]);
        assert_eq!(names(neighbours(&folder.path().join("cover.jpg"), true)), IN_ORDER);
        assert_eq!(names(neighbours(Path::new("pattern:bars"), true)), [""; 0]);
    }
}
