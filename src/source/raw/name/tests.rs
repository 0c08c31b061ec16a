use proptest::prelude::*;

use super::*;

/// Returns the size, format and rate, with `-` for each that the name does not give.
fn summary(path: &str) -> String {
    let hints = Hints::of_file(&Path::new("/").join(path), 0);
    let parts = [
        hints.sizes.first().map(|named| named.size.to_string()),
        hints.format().map(|format| format.to_string()),
        hints.rate.map(|rate| rate.to_string()),
    ];
    parts.map(|part| part.unwrap_or("-".into())).join(" ")
}

#[test]
fn names_are_read_as_people_write_them() {
    let cases = [
        ("BasketballDrive_1920x1080_50.yuv", "1920x1080 - 50"),
        ("Tango2_3840x2160_60fps_10bit_420.yuv", "3840x2160 yuv420p10le 60"),
        ("Beauty_1920x1080_120fps_420_8bit_YUV.yuv", "1920x1080 yuv420p 120"),
        ("Market3_1920x1080p_50_10b_pq_709_ct2020_420.yuv", "1920x1080 yuv420p10le 50"),
        ("clip_1920x1080p_60_10.yuv", "1920x1080 yuv420p10le 60"),
        ("clip_1920x1080_10bit_444.yuv", "1920x1080 yuv444p10le -"),
        ("clip_1920x1080_0025.yuv", "1920x1080 - -"),
        ("akiyo_cif.yuv", "352x288 - -"),
        ("FOREMAN.QCIF", "176x144 - -"),
        ("crew_4cif30.yuv", "704x576 - 30"),
        ("park_joy_444_720p50.yuv", "1280x720 yuv444p 50"),
        ("720p5994_stockholm_ter.yuv", "1280x720 - 60000/1001"),
        ("clip_352x288_29.97fps.yuv", "352x288 - 30000/1001"),
        ("a_352x288_29,97fps.yuv", "352x288 - 30000/1001"),
        ("a_352x288_23,976.yuv", "352x288 - 24000/1001"),
        ("a_1280x720p59_94.yuv", "1280x720 - 60000/1001"),
        ("a_352x288_12,5 Hz.yuv", "352x288 - 25/2"),
        ("w=352,h=288,25fps.yuv", "352x288 - 25"),
        ("a_352x288_frame_444.yuv", "352x288 - -"),
        ("img-422_352x288_nv12.yuv", "352x288 nv12 -"),
        ("frame_352_288_444.yuv", "352x288 yuv444p -"),
        ("a_352x288_bgr.rgb", "352x288 bgr24 -"),
        ("bgr_to_rgb_352x288.rgb", "352x288 rgb24 -"),
        ("a_352x288_NV-21.yuv", "352x288 nv21 -"),
        ("a_352x288_YV_12.yuv", "352x288 yv12 -"),
        ("a_352x288_P-010.yuv", "352x288 p010le -"),
        ("a_509x335_16uC1.raw", "509x335 gray16le -"),
        ("a_509x335_8u_C3.raw", "509x335 rgb24 -"),
        ("clip_352x288_fps12.yuv", "352x288 - 12"),
        ("Static_152_100.yuv", "152x100 - -"),
        ("take_12_352_288_30.yuv", "352x288 - 30"),
        ("CAM_1700000000123_0_320X180_[2]_(0,0,320,190).NV21", "320x180 nv21 -"),
        ("z0008_320x180_gray16le.yuv", "320x180 gray16le -"),
        ("320x180_444p_8bit-board_16m16.yuv", "320x180 yuv444p -"),
        ("puppets-480x270_20230825.nv12.yuv", "480x270 nv12 -"),
        ("p[Preview]_w[1280]_h[720]_stride[1536].yuv420sp", "1280x720 nv12 -"),
        ("dump_width=640,height=480.yuy2", "640x480 yuyv422 -"),
        ("out640x480nv12.bin", "640x480 nv12 -"),
        ("outnv21_640 × 420.bin", "640x420 nv21 -"),
        ("nv12_10bit_4k.yuv", "3840x2160 p010le -"),
        ("from_nv12_64x64.bgra", "64x64 bgra -"),
        ("theirs.rgb", "- rgb24 -"),
        ("sets/1280x720_nv12_30fps/take1/frame.raw", "1280x720 nv12 30"),
        ("1080p/small_cif.yuv", "352x288 - -"),
        ("lidar_cam_10Hz/a.yuv", "- - 10"),
        ("clip_352x288_12.5 hz.yuv", "352x288 - 25/2"),
        ("panel60hz_cif.yuv", "352x288 - 60"),
        ("take_48000hz/a.yuv", "- - -"),
        (".tmpm4HZr2/b.rgb", "- rgb24 -"),
        ("tmp.a4x3Qz91kD/b.rgb", "- rgb24 -"),
        ("clip_1080p10b.yuv", "1920x1080 yuv420p10le -"),
        ("frame_3fa9c9b.yuv", "- - -"),
        ("16x9/a.yuv", "- - -"),
        ("buffer_0x7f32aa_2023_12_01.yuv", "- - -"),
    ];
    let wrong: Vec<_> = cases.iter().filter(|case| summary(case.0) != case.1).map(|c| (c.0, summary(c.0))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn colour_comes_only_from_words_that_mean_it() {
    let colour = |path: &str| {
        let tags = Hints::of_file(Path::new(path), 0).tags;
        let parts = [
            tags.matrix.map(|said| said.value.to_string()),
            tags.range.map(|said| said.value.to_string()),
            tags.transfer.map(|said| said.value.to_string()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(colour("/Campfire_3840x2160_30fps_bt709_420_videoRange.yuv"), "bt709 limited");
    assert_eq!(colour("/a_BT.601_full.yuv"), "bt601 full");
    assert_eq!(colour("/Market3_1920x1080p_50_10b_pq_709_ct2020_420.yuv"), "bt2020 pq");
    assert_eq!(colour("/bt709_full/a.yuv"), "bt709 full");
    for full in [
        "/full_640x360_moon.yuv",
        "/moon_640x360_full_out.yuv",
        "/moon_full.yuv",
        "/full_range_moon.yuv",
        "/a_full_nv12.yuv",
    ] {
        assert_eq!(colour(full), "full", "{full}");
    }
    for plain in [
        "/frame_709.yuv",
        "/a_full_hd.yuv",
        "/full_moon_640x360.yuv",
        "/a_352x288_full_length.yuv",
        "/a.full.res.352x288.yuv",
        "/a_cif_limited-edition.yuv",
        "/full_to_limited.yuv",
        "/frame_709_10bit.yuv",
        "/full/a.yuv",
        "/trip_2020.yuv",
        "/a_709x601_8bit.yuv",
    ] {
        assert_eq!(colour(plain), "", "{plain}");
    }
}

#[test]
fn only_a_scan_letter_means_interlaced() {
    assert_eq!(Hints::of_word("mobcal_1080i25.yuv").scan, Scan::TopFieldFirst);
    assert_eq!(Hints::of_word("a_720x480i_30.yuv").scan, Scan::BottomFieldFirst);
    for progressive in ["a_640x480i420.yuv", "a_720input.yuv", "a_1080p.yuv"] {
        assert_eq!(Hints::of_word(progressive).scan, Scan::Progressive, "{progressive}");
    }
}

#[test]
fn the_random_name_of_a_temporary_folder_hardly_ever_says_anything() {
    let mut random = fastrand::Rng::with_seed(1);
    let names = (0..20_000).map(|_| format!("tmp.{}", String::from_iter((0..10).map(|_| random.alphanumeric()))));
    let says_something = |name: &String| {
        let hints = Hints::of_folder(name);
        !hints.sizes.is_empty()
            || hints.rate.is_some()
            || hints.format().is_some()
            || hints.tags != ColorTags::default()
    };
    let telling: Vec<_> = names.filter(says_something).collect();
    assert!(telling.len() <= 2, "{telling:?}");
}

proptest! {
    #![proptest_config(crate::source::raw::tests::seeded(512))]

    #[test]
    fn no_name_panics(name in r"([0-9]{1,6}|[x×_.wh /pi-]|fps|cif|nv12|yuv|420|bit|bt|stride|1080|\PC){0,16}") {
        Hints::of_file(Path::new(&name), 0).format();
    }

    #[test]
    fn a_size_is_found_among_any_words(width in 1..=16384u32, height in 1..=16384u32, word in "[a-z_]{0,9}") {
        let size = Hints::of_word(&format!("{word}{width}x{height}{word}.yuv")).sizes[0].size;
        prop_assert_eq!((size.width(), size.height()), (width, height));
    }
}
