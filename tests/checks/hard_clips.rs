//! Clips in which it is hard to tell which picture is frame n.

use super::exactness::Nvdec::{self, Close, Exact, MayRefuse};
use super::field_pictures;
use crate::common::clips::{X265, count, moving};
use crate::common::{Folder, sampled};

const FRAMES: usize = 48;
const X264: &str = "-c:v libx264 -preset veryfast -g 12 -sc_threshold 0 -bf 3 -b_strategy 0";
const MPEG2: &str = "-c:v mpeg2video -q:v 3 -g 12 -bf 2";
const MPEG4: &str = "-c:v mpeg4 -q:v 3 -g 12 -bf 2";
const VP9: &str = "-c:v libvpx-vp9 -cpu-used 5 -g 24";

pub(super) enum Recipe {
    /// This many frames of the moving picture, encoded with these options.
    Short(usize, String),
    /// It makes the file, and returns those that give its frames.
    Steps(fn(&Folder) -> Vec<String>),
    /// ffmpeg's options for encoding the moving picture.
    Encoded(String),
    /// The same twice over, so that VP8 and VP9 make pictures that are only referred to.
    TwoPass(String),
    /// Encoded as MP4, and copied with these arguments, in which that is `whole.mp4`.
    Copied(String, &'static str),
    /// Only this stretch of the bytes is left, in hundredths, as of a recording that began and ended at any moment.
    Cut(String, [usize; 2]),
    /// Files encoded with each of these, end to end.
    Joined([String; 2]),
    /// Field pictures, copied into the container with these options.
    Fields(&'static str),
}

pub struct Clip {
    pub name: String,
    pub nvdec: Nvdec,
    recipe: Recipe,
}

impl Clip {
    /// Makes the file. Returns the files that, each decoded by itself, give its frames.
    pub fn make(&self, folder: &Folder) -> Vec<String> {
        let name = &*self.name;
        let encode = |options: &str, name: &str| folder.make(&moving("192x160", FRAMES), &format!("{options} {name}"));
        match &self.recipe {
            Recipe::Short(frames, options) => {
                drop(folder.make(&moving("192x160", *frames), &format!("{options} {name}")))
            }
            Recipe::Steps(make) => return make(folder),
            Recipe::Encoded(options) => drop(encode(options, name)),
            Recipe::TwoPass(options) => (1..=2).for_each(|pass| drop(encode(&format!("{options} -pass {pass}"), name))),
            Recipe::Copied(options, copying) => {
                encode(options, "whole.mp4");
                folder.ffmpeg(&format!("{copying} -c copy {name}"));
            }
            Recipe::Cut(options, hundredths) => {
                encode(options, name);
                let whole = folder.read(name);
                let [start, end] = hundredths.map(|at| whole.len() * at / 100);
                folder.write(name, &whole[start..end]);
            }
            Recipe::Joined(options) => {
                let parts = [0, 1].map(|part| format!("{part}-{name}"));
                options.iter().zip(&parts).for_each(|(options, part)| drop(encode(options, part)));
                folder.write(name, parts.each_ref().map(|part| folder.read(part)).concat());
                return parts.into();
            }
            Recipe::Fields(options) => {
                folder.write("bare.h264", field_pictures::stream(4));
                folder.ffmpeg(&format!("-i bare.h264 -c copy {options} {name}"));
                return vec!["bare.h264".into()];
            }
        }
        vec![name.into()]
    }

    /// Whether every picture has all its data and references.
    pub fn is_sound(&self) -> bool {
        !matches!(self.recipe, Recipe::Cut(..)) && !self.name.starts_with("broken")
    }
}

pub(super) fn clip(name: &str, nvdec: Nvdec, recipe: Recipe) -> Clip {
    Clip { name: name.into(), nvdec, recipe }
}

fn encoded(name: &str, nvdec: Nvdec, options: impl Into<String>) -> Clip {
    clip(name, nvdec, Recipe::Encoded(options.into()))
}

fn joined(name: &str, nvdec: Nvdec, options: &str, each: [&str; 2]) -> Clip {
    clip(name, nvdec, Recipe::Joined(each.map(|own| format!("{options} {own}"))))
}

fn open_x264() -> String {
    format!("{X264} -x264-params open-gop=1")
}

/// x265 makes open groups unless told otherwise.
fn open_x265() -> String {
    format!("{X265}:keyint=12:min-keyint=12:bframes=4:pools=none")
}

/// Pictures that are coded in another order than they are shown in, or not shown at all.
pub fn reordered() -> Vec<Clip> {
    vec![
        encoded("b-pyramid.mp4", Exact, X264),
        encoded("open-gop.ts", Exact, open_x264()),
        encoded("open-gop.h265", Exact, open_x265()),
        encoded("open-gop.m2v", Close, MPEG2),
        encoded("b-frames.avi", MayRefuse, MPEG4),
        encoded("no-b-frames.avi", MayRefuse, format!("{MPEG4} -bf 0")),
        encoded("mbaff.mkv", Exact, format!("{X264} -flags +ildct+ilme")),
        clip("fields.h264", Exact, Recipe::Fields("")),
        clip("hidden-pictures.webm", Exact, Recipe::TwoPass(format!("{VP9} -auto-alt-ref 1"))),
        clip("hidden-pictures.ivf", Exact, Recipe::TwoPass("-c:v libvpx -g 24 -auto-alt-ref 1".into())),
        clip("edit-list.mp4", Exact, Recipe::Copied(X264.into(), "-ss 0.7 -i whole.mp4")),
        clip("cut-h264.ts", Exact, Recipe::Cut(open_x264(), [15, 100])),
    ]
}

/// Sizes, depths and subsamplings, which each lie differently in NVDEC's memory.
pub fn shaped() -> Vec<Clip> {
    let x265 = open_x265();
    let crop = "-bsf:v hevc_metadata=crop_left=6:crop_top=2:crop_right=4:crop_bottom=10";
    sampled([
        encoded("odd.webm", Exact, format!("{VP9} -s 321x241")),
        encoded("odd.mpg", Close, format!("{MPEG2} -s 201x151")),
        encoded("10-bit.mkv", Exact, format!("{x265} -s 202x150 -pix_fmt yuv420p10le")),
        encoded("odd-444.mp4", Exact, format!("{x265} -s 201x151 -pix_fmt yuv444p")),
        encoded("10-bit-444.mp4", Exact, format!("{x265} -pix_fmt yuv444p10le")),
        encoded("10-bit-422.h264", MayRefuse, format!("{X264} -pix_fmt yuv422p10le")),
        encoded("cropped.h264", Exact, format!("{X264} -x264-params crop-rect=10,6,4,2")),
        encoded("cropped.h265", Exact, format!("{x265} {crop}")),
        encoded("odd-vp8.webm", Exact, "-c:v libvpx -g 24 -s 321x241"),
        encoded("monochrome.mp4", MayRefuse, format!("{X264} -pix_fmt gray")),
        encoded("monochrome.h265", MayRefuse, format!("{x265} -pix_fmt gray")),
        encoded("10-bit-monochrome.mkv", MayRefuse, format!("{x265} -pix_fmt gray10le")),
        encoded("lossless.mp4", MayRefuse, format!("{X264} -qp 0")),
        encoded("lossless.h265", MayRefuse, format!("{x265}:lossless=1")),
        encoded("444.mp4", MayRefuse, format!("{X264} -pix_fmt yuv444p")),
        encoded("12-bit.mkv", Exact, format!("{x265} -pix_fmt yuv420p12le")),
        encoded("444.webm", MayRefuse, format!("{VP9} -pix_fmt yuv444p")),
        encoded("440.webm", MayRefuse, format!("{VP9} -pix_fmt yuv440p")),
        encoded("422.m2v", MayRefuse, format!("{MPEG2} -pix_fmt yuv422p")),
        encoded("444.mjpeg", MayRefuse, "-c:v mjpeg -q:v 2 -pix_fmt yuvj444p"),
        encoded("quarter-pel.avi", MayRefuse, format!("{MPEG4} -bf 0 -flags +qpel+mv4")),
        encoded("partitioned.avi", MayRefuse, format!("{MPEG4} -bf 0 -data_partitioning 1 -ps 200")),
        encoded("global-motion.avi", MayRefuse, "-c:v libxvid -q:v 3 -g 12 -gmc 1"),
        encoded("full-range.avi", Close, "-c:v mjpeg -q:v 2 -pix_fmt yuvj420p"),
        encoded("422.mjpeg", MayRefuse, "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p"),
    ])
}

/// The size or the format changes along the stream.
pub fn changing() -> Vec<Clip> {
    vec![
        joined("size.h264", Exact, X264, ["-s 192x320", "-s 320x192"]),
        joined("size.ts", Exact, &open_x265(), ["-s 320x192", ""]),
        joined("depth.h265", Exact, &open_x265(), ["", "-pix_fmt yuv420p10le"]),
        joined("monochrome.h264", MayRefuse, X264, ["", "-pix_fmt gray"]),
        joined("subsampling.h264", MayRefuse, X264, ["", "-pix_fmt yuv444p"]),
    ]
}

/// A decoder needs state that only earlier packets carry, or must forget what a later part left.
pub fn stateful() -> Vec<Clip> {
    vec![
        clip("concatenated.mp4", Exact, Recipe::Steps(concatenated)),
        clip("new-extradata.flv", Exact, Recipe::Steps(new_extradata)),
        clip("broken-order.ts", MayRefuse, Recipe::Steps(segments_out_of_order)),
        joined("twice.ts", Exact, X264, ["", ""]),
        joined("twice-hevc.ts", Exact, &open_x265(), ["", ""]),
        joined("new-pid.ts", Exact, X264, ["", "-mpegts_start_pid 0x200 -tables_version 1 -output_ts_offset 2"]),
        joined("new-picture-set.h264", Exact, X264, ["", "-coder vlc -x264-params cqm=jvt"]),
        joined("new-matrices.m2v", Close, MPEG2, [&format!("-intra_matrix 8{}", ",40".repeat(63)), ""]),
    ]
}

/// The first part's parameter sets are in the extradata, and the second's in its packets.
fn concatenated(folder: &Folder) -> Vec<String> {
    folder.make(&moving("192x160", 25), &format!("{X265} a.mp4"));
    folder.make(&moving("256x144", 25), &format!("{X265}:repeat-headers=1 b.mp4"));
    folder.write("list", "file a.mp4\nfile b.mp4\n");
    folder.ffmpeg("-f concat -i list -c copy concatenated.mp4");
    vec!["a.mp4".into(), "b.mp4".into()]
}

fn new_extradata(folder: &Folder) -> Vec<String> {
    const FILE_HEADER_BYTES: usize = 13;
    folder.make(&moving("192x160", 25), &format!("{X264} a.flv"));
    folder.make(&moving("256x144", 25), &format!("{X264} -coder vlc -output_ts_offset 1 b.flv"));
    folder.write("new-extradata.flv", [&folder.read("a.flv"), &folder.read("b.flv")[FILE_HEADER_BYTES..]].concat());
    vec!["a.flv".into(), "b.flv".into()]
}

pub fn segments_out_of_order(folder: &Folder) -> Vec<String> {
    let open_gops = "keyint=10:min-keyint=10:scenecut=0:b-adapt=0:bframes=3:repeat-headers=1";
    folder.make(&count(40, 25), &format!("{X265}:{open_gops} -f segment -segment_time 0.3 p%d.ts"));
    folder.write("broken-order.ts", ["p0.ts", "p2.ts", "p1.ts"].map(|part| folder.read(part)).concat());
    vec!["broken-order.ts".into()]
}

/// The same troubles in other codecs and containers. They differ in how they are indexed, not in how they decode.
pub fn rewrapped() -> Vec<Clip> {
    sampled([
        encoded("open-gop.h264", Exact, open_x264()),
        encoded("open-gop-h264.mp4", Exact, open_x264()),
        encoded("open-gop-h264.mkv", Exact, open_x264()),
        encoded("open-gop-hevc.mp4", Exact, open_x265()),
        encoded("open-gop-hevc.ts", Exact, open_x265()),
        encoded("open-gop.vob", Close, MPEG2),
        encoded("layers.mkv", Exact, format!("{}:temporal-layers=1", open_x265())),
        encoded("intra-refresh.ts", Exact, format!("{X264} -intra-refresh 1")),
        encoded("slices.flv", Exact, format!("{X264} -slices 4")),
        encoded("h264.avi", Exact, X264),
        encoded("segments.m3u8", Exact, "-c:v libx264 -g 6 -hls_time 0.48 -hls_list_size 0"),
        encoded("b-frames.m4v", MayRefuse, format!("{MPEG4} -f m4v")),
        encoded("mpeg1.mpg", Close, "-c:v mpeg1video -q:v 3 -g 12 -bf 2"),
        encoded("av1.mkv", MayRefuse, "-c:v libaom-av1 -cpu-used 8 -g 24"),
        encoded("theora.ogv", MayRefuse, "-c:v libtheora -g 12"),
        encoded("wmv2.wmv", MayRefuse, "-c:v wmv2 -g 12"),
        clip("fields.mp4", Exact, Recipe::Fields("-bsf:v setts=ts=N*DURATION")),
        clip("fields.ts", Exact, Recipe::Fields("-bsf:v setts=ts=N*1800")),
        clip("edit-list-open-gop.mp4", Exact, Recipe::Copied(open_x265(), "-ss 0.7 -i whole.mp4")),
        clip("starts-at-open-gop.mkv", Exact, Recipe::Copied(open_x265(), "-i whole.mp4 -ss 0.3")),
        clip("cut-hevc.ts", Exact, Recipe::Cut(open_x265(), [15, 100])),
        clip("cut-mpeg2.ts", Close, Recipe::Cut(MPEG2.into(), [15, 100])),
        clip("cut.mpg", Close, Recipe::Cut(MPEG2.into(), [15, 100])),
        clip("cut.h264", Exact, Recipe::Cut(X264.into(), [15, 100])),
    ])
}

/// Timestamps that cannot be trusted, and containers with no index.
pub fn badly_stamped() -> Vec<Clip> {
    let stamped = |name, expression: &str| encoded(name, Exact, format!("{X264} -bsf:v setts={expression}"));
    vec![
        encoded("variable-rate.mkv", Exact, format!("{X264} -vf select='lt(mod(n,7),4)' -vsync vfr")),
        // Only the first picture in each pack of a program stream has one.
        encoded("missing.vob", Exact, format!("{X264} -crf 40")),
        stamped("equal.mkv", "ts=0"),
        stamped("coding-order.mp4", "ts=N*512"),
        // 33 bits at 90 kHz wrap after 95443.7 s.
        encoded("wrapping.ts", Exact, format!("{X264} -output_ts_offset 95441.5")),
        joined("jumping-back.ts", Exact, X264, ["-output_ts_offset 100", "-vf hflip"]),
        joined("jumping-ahead.ts", Exact, X264, ["", "-vf hflip -output_ts_offset 1000"]),
        joined("repeating.mpg", Close, MPEG2, ["", "-vf hflip"]),
        encoded("no-cues.mkv", Exact, format!("{X264} -live 1")),
        encoded("no-index.avi", MayRefuse, format!("{MPEG4} -seekable 0")),
        encoded("fragments.mp4", Exact, format!("{X264} -movflags frag_keyframe+empty_moov+skip_trailer")),
        clip("unfinished.mkv", Exact, Recipe::Cut(X264.into(), [0, 80])),
    ]
}
