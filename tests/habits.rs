//! Chapters, remembered places, and the sound's channels and delay.

use serde_json::json;

use crate::common::clips::count;
use crate::common::{Client, Folder, require, wait_for};

/// `a.mkv` lasts 20 s, with two sound tracks, subtitles, and chapters, of which one lies past its end.
fn with_film() -> Folder {
    let folder = Folder::new();
    let chapter = |start: u32, title: &str| {
        format!("[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={}\ntitle={title}\n", start + 1)
    };
    let chapters =
        [(0, "开场"), (4000, "Middle"), (12_050, "End"), (90_000, "Lost")].map(|(start, title)| chapter(start, title));
    folder.write("chapters.txt", format!(";FFMETADATA1\n{}", chapters.concat()));
    folder.write("lines.txt", "1\n00:00:00,000 --> 00:00:09,000\nHello\n");
    let others = "-f lavfi -i anullsrc=d=20 -i lines.txt -i chapters.txt -map 0 -map 1 -map 1 -map 2 -map_chapters 3";
    folder.make(&count(200, 10), &format!("{others} -c:v libx264 -qp 4 -c:a flac -default_mode passthrough a.mkv"));
    folder
}

#[test]
fn chapters_are_listed_and_stepped_through() {
    let folder = with_film();
    let info = folder.json("info a.mkv");
    let expected =
        [("开场", 0.0), ("Middle", 4.0), ("End", 12.05)].map(|(title, time)| json!({ "title": title, "time": time }));
    assert_eq!(info["chapters"], json!(expected));
    assert!(info["warnings"][0].as_str().unwrap().contains("1 of its chapters"));

    let (_player, mut client) = Client::start(&folder, "a.mkv --paused");
    assert_eq!(client.get("chapter-list"), json!(expected));
    for (command, frame, chapter) in [
        (json!(["action", "next-chapter"]), 40, 1),
        (json!(["add", "chapter", 1]), 120, 2),
        (json!(["action", "next-chapter"]), 120, 2),
        (json!(["seek", 7]), 190, 2),
        (json!(["action", "previous-chapter"]), 120, 2),
        (json!(["action", "previous-chapter"]), 40, 1),
        (json!(["set_property", "chapter", 0]), 0, 0),
    ] {
        client.run(command.clone());
        assert_eq!(
            [client.get_settled("estimated-frame-number"), client.get("chapter")],
            [frame, chapter],
            "{command}"
        );
    }
}

#[test]
fn a_place_is_stored_only_when_asked_and_lasts_until_the_end_is_reached() {
    let folder = with_film();
    let state = |arguments: &str| {
        let (_player, mut client) = Client::start(&folder, &format!("{arguments} --paused"));
        json!(["estimated-frame-number", "aid", "sid", "volume"].map(|property| client.get_settled(property)))
    };
    let leave = |how: &str| {
        let (mut player, mut client) = Client::start(&folder, "a.mkv --paused --frame 77");
        for (property, value) in [("aid", 2), ("sid", 1), ("volume", 35)] {
            client.run(json!(["set_property", property, value]));
        }
        client.run(json!(["action", how]));
        player.wait().succeeded();
    };
    leave("quit");
    assert!(!folder.path("lumaplay").exists());
    leave("quit-watch-later");
    folder.make(&count(5, 10), "A-first.mp4 -c:v libx264 0.mp4");
    for arguments in ["a.mkv", "./a.mkv", "."] {
        assert_eq!(state(arguments), json!([77, 2, 1, 35.0]), "{arguments}");
    }
    assert_eq!(state("a.mkv --volume 60 --sid no"), json!([77, 2, false, 60.0]));
    assert_eq!(state("a.mkv --no-resume-playback"), json!([0, 1, false, 100.0]));
    assert_eq!(folder.json("a.mkv --headless --paused")["last_frame"], 0);

    let (mut player, mut client) = Client::start(&folder, "a.mkv --no-audio");
    client.run(json!(["seek", 100]));
    player.wait().succeeded();
    assert_eq!(state("a.mkv")[0], 0);
}

#[test]
fn a_series_goes_on_from_its_latest_episode_with_the_same_subtitles() {
    let folder = with_film();
    std::fs::copy(folder.path("a.mkv"), folder.path("b.mkv")).unwrap();
    let (mut player, mut client) = Client::start(&folder, ". --paused --frame 30 --sid 1 --sub-delay 2");
    client.run(json!(["quit-watch-later"]));
    player.wait().succeeded();
    assert_eq!(Client::start(&folder, "a.mkv --paused --sub-delay 0").1.get("sub-delay"), 0.0);
    assert_eq!(Client::start(&folder, "a.mkv --paused").1.get("sub-delay"), 2.0);

    let (mut player, mut client) = Client::start(&folder, ". --paused");
    client.run(json!(["playlist-next"]));
    assert_eq!(client.get("sid"), 1);
    client.run(json!(["quit-watch-later"]));
    player.wait().succeeded();
    assert_eq!(Client::start(&folder, "a.mkv --paused").1.get_settled("estimated-frame-number"), 0);
    assert_eq!(Client::start(&folder, ". --paused").1.get("filename"), "b.mkv");
    assert_eq!(Client::start(&folder, ". --paused --sub-file lines.txt").1.get("filename"), "a.mkv");
}

#[test]
fn the_next_episode_has_the_chosen_languages_whatever_their_numbers() {
    let folder = with_film();
    for (name, [first, second]) in [("e1.mkv", ["eng", "fre"]), ("e2.mkv", ["fra", "eng"]), ("e3.mkv", ["eng", "ger"])]
    {
        let tags = ["a", "s"]
            .map(|kind| format!("-metadata:s:{kind}:0 language={first} -metadata:s:{kind}:1 language={second}"))
            .join(" ");
        folder.ffmpeg(&format!(
            "-i a.mkv -map 0 -map 0:s -c copy {tags} -disposition:s 0 -default_mode passthrough {name}"
        ));
    }
    let (player, mut client) = Client::start(&folder, "e1.mkv e2.mkv e3.mkv e1.mkv --paused");
    for kind in ["aid", "sid"] {
        client.run(json!(["set_property", kind, 2]));
    }
    for expected in [json!([1, 1]), json!([1, false]), json!([2, 2])] {
        client.run(json!(["playlist-next"]));
        assert_eq!(json!([client.get_settled("aid"), client.get("sid")]), expected);
    }
    assert!(!player.log().contains("no subtitle track"), "{}", player.log());
}

/// Plays a clip into a file through ALSA, and returns what was written.
fn heard(folder: &Folder, device: &str, arguments: &str) -> Vec<f32> {
    let file = "pcm.written { type file; file heard; format raw; slave.pcm { type null } }";
    folder.write("alsa.conf", format!("{file}\npcm.default {device}"));
    folder.write("heard", "");
    folder.run(&format!("{arguments} --headless")).succeeded();
    folder.read("heard").as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[test]
fn surround_reaches_its_own_loudspeakers_and_is_mixed_for_a_stereo_card() {
    let folder = Folder::new();
    // In FFmpeg's order: left, right, centre, LFE, and the two surrounds.
    let sound = "-f lavfi -i aevalsrc=0.1|0.2|0.3|0.4|0.5|0.6:c=5.1(side):s=48000:d=0.5 -c:a flac";
    folder.make(&count(5, 10), &format!("{sound} a.mkv"));
    // Sound that starts late skips what it has missed, which can be all of it.
    let first_frame = |device: &str, channels: usize| {
        wait_for(|| {
            let samples = heard(&folder, device, "a.mkv");
            samples.chunks(channels).find(|frame| frame[0] != 0.0).map(<[f32]>::to_vec).ok_or("no sound".into())
        })
    };
    let tenths: Vec<_> = first_frame("written", 6).iter().map(|level| (level * 10.0).round()).collect();
    assert_eq!(tenths, [1.0, 2.0, 5.0, 6.0, 3.0, 4.0]);

    let card = "{ type multi; slaves.a { pcm written; channels 2 } bindings.0 { slave a; channel 0 } bindings.1 { slave a; channel 1 } }";
    let mixed = first_frame(&format!("{{ type plug; slave.pcm {card} }}"), 2);
    // ITU-R BS.775 takes the centre and each surround at -3 dB.
    let left = (0.1 + 0.707 * (0.3 + 0.5)) / (1.0 + 2.0 * 0.707);
    assert!((mixed[0] - left).abs() < 0.005, "{mixed:?}");
}

#[test]
fn a_delay_moves_the_sound_against_the_picture() {
    let folder = Folder::new();
    // Each sample is a tenth of its time, and a tenth more.
    folder.make(&count(10, 10), "-f lavfi -i aevalsrc=(t+1)/10:c=stereo:s=48000:d=1 -c:a pcm_f32le a.mov");
    for (delay, first) in [(0.3, 0.3), (-0.2, 0.8)] {
        // Sound that starts late skips what it has missed.
        wait_for(|| {
            let samples = heard(&folder, "written", &format!("a.mov --start 0.6 --audio-delay {delay}"));
            let time = samples.iter().find(|&&sample| sample != 0.0).ok_or("no sound")? * 10.0 - 1.0;
            require((time - first).abs() < 0.05, format!("with {delay}, the sound starts at {time}"))
        });
    }
}

#[test]
fn sound_that_was_turned_off_stays_off_in_the_next_file() {
    let folder = with_film();
    let (_player, mut client) = Client::start(&folder, "a.mkv a.mkv --paused");
    client.run(json!(["set_property", "aid", "no"]));
    client.run(json!(["playlist-next"]));
    assert_eq!(client.get_settled("aid"), false);
}
