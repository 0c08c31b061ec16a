//! Finds the files that a DASH manifest (ISO/IEC 23009-1) or an IMF package (SMPTE ST 2067) names.

use std::path::{Path, PathBuf};

use regex_lite::Regex;
use roxmltree::{Document, Node, ParsingOptions};

use super::resolve;

/// Each pair is an element that names segments and the attribute that holds the URL.
const SEGMENT_URLS: [(&str, &str); 6] = [
    ("SegmentTemplate", "media"),
    ("SegmentTemplate", "initialization"),
    ("SegmentURL", "media"),
    ("SegmentURL", "index"),
    ("Initialization", "sourceURL"),
    ("RepresentationIndex", "sourceURL"),
];

pub fn members(folder: &Path, text: &str) -> Vec<PathBuf> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let Ok(document) = Document::parse_with_options(text.trim_start(), options) else { return Vec::new() };
    let all = |name| document.descendants().filter(move |node| is_named(node, name));
    if is_named(&document.root_element(), "CompositionPlaylist") {
        return vec![folder.join("ASSETMAP.xml")];
    }
    if is_named(&document.root_element(), "AssetMap") {
        return all("Path").filter_map(|path| path.text()).map(|url| resolve(folder, url.trim().as_ref())).collect();
    }
    all("Representation").flat_map(urls_of).flat_map(|url| matching_files(folder, &url)).collect()
}

fn is_named(node: &Node<'_, '_>, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

/// A representation inherits base URLs and segment lists from its adaptation set, its period and the manifest.
fn urls_of(representation: Node<'_, '_>) -> Vec<String> {
    let levels: Vec<_> = representation.ancestors().take(4).collect();
    let mut bases = vec![String::new()];
    let mut segments = vec![""];
    for level in levels.iter().rev() {
        let outer_bases = bases.clone();
        for child in level.children() {
            if is_named(&child, "BaseURL") {
                bases.extend(outer_bases.iter().flat_map(|base| joined(base, child.text().unwrap_or_default().trim())));
            } else if child.tag_name().name().starts_with("Segment") {
                for node in child.descendants() {
                    let attributes = SEGMENT_URLS.iter().filter(|(element, _)| is_named(&node, element));
                    segments.extend(attributes.filter_map(|(_, attribute)| node.attribute(*attribute)));
                }
            }
        }
        bases.sort();
        bases.dedup();
    }
    let id = representation.attribute("id").unwrap_or_default();
    let urls = bases.iter().flat_map(|base| segments.iter().flat_map(|segment| joined(base, segment)));
    let mut urls: Vec<_> = urls.map(|url| url.replace("$RepresentationID$", id)).collect();
    urls.dedup();
    urls
}

/// Returns every way to join the two. If the base does not end in a slash, the standard replaces its last component,
/// but FFmpeg sometimes appends to it.
fn joined(base: &str, url: &str) -> [String; 3] {
    let parent = &base[..base.rfind('/').map_or(0, |slash| slash + 1)];
    let as_folder = if base == parent { base.to_owned() } else { format!("{base}/") };
    [parent, base, &as_folder].map(|base| format!("{base}{url}"))
}

/// Returns the paths that match a template, in which identifiers such as `$Number$` and `$Time%08d$` stand for any
/// number.
fn matching_files(folder: &Path, template: &str) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in &resolve(folder, template.as_ref()) {
        let pattern = part.to_str().and_then(pattern_of);
        let mut longer = Vec::new();
        for path in &paths {
            longer.push(path.join(part));
            if let Some(pattern) = &pattern
                && let Ok(entries) = path.read_dir()
            {
                let fitting = entries.flatten().filter(|entry| pattern.is_match(&entry.file_name().to_string_lossy()));
                longer.extend(fitting.map(|entry| entry.path()));
            }
        }
        paths = longer;
    }
    paths
}

/// Turns one component of a template into a regex. Returns `None` if it has no identifiers.
fn pattern_of(name: &str) -> Option<Regex> {
    if !name.contains('$') {
        return None;
    }
    let pieces = name.split('$').enumerate().map(|(index, piece)| match index % 2 {
        0 => regex_lite::escape(piece),
        _ if piece.is_empty() => r"\$".into(),
        _ => "[0-9]+".into(),
    });
    Regex::new(&format!("^{}$", pieces.collect::<String>())).ok()
}
