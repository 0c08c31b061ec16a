//! Seeks that go by the container's index, before the scan has got there.

use serde_json::json;

use crate::common::clips::{X265, moving};
use crate::common::{Client, Folder, Process, require, sampled, wait_for};

/// Silence makes the files large, at 3 MB a second, without making them slow to encode.
const BALLAST: &str = "-f lavfi -i anullsrc=r=192000:cl=7.1:d=40 -c:a pcm_s16le -fps_mode passthrough";
const LEAPT: &str = "going on in an excerpt";

fn make(folder: &Folder, filter: &str, output: &str) {
    folder.make(&format!("{}{filter}", moving("192x160", 1000)), &format!("{BALLAST} {output}"));
}

fn start(folder: &Folder, arguments: &str) -> (Process, Client) {
    Client::start(folder, &format!("{arguments} --no-audio -v"))
}

#[track_caller]
fn expect_frame(folder: &Folder, client: &mut Client, name: &str, frame: usize) {
    let expected = folder.picture(&format!("{name} --frames {frame}"));
    client
        .picture(folder, "video")
        .equals(&expected)
        .unwrap_or_else(|difference| panic!("{name}, {frame}: {difference}"));
}

#[test]
fn the_first_picture_is_exact_whatever_the_gop() {
    let folder = Folder::new();
    for (options, name) in sampled([
        ("-c:v libx264 -preset veryfast -g 50", "closed.mkv"),
        ("-c:v libx264 -preset veryfast -x264-params keyint=50:open-gop=1", "open.mov"),
        (&format!("{X265}:keyint=50") as &str, "hevc.mkv"),
        ("-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 50", "vp9.mkv"),
    ]) {
        make(&folder, "", &format!("{options} {name}"));
        for frame in [749, 750, 777] {
            // On a busy machine the scan of a cached file can get there first, which leaves nothing to test.
            let (player, mut client) = wait_for(|| {
                let (player, mut client) = start(&folder, &format!("{name} --paused --start {}", frame as f64 / 25.0));
                expect_frame(&folder, &mut client, name, frame);
                require(player.log().contains(LEAPT), format!("{name}: {}", player.log())).map(|()| (player, client))
            });
            let log = player.log();
            assert!(!log.contains("doubtful") && !log.contains("damaged"), "{name}: {log}");
            client.run(json!(["frame-back-step"]));
            expect_frame(&folder, &mut client, name, frame - 1);
        }
        std::fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn a_wrong_estimate_is_marked_and_gives_way_to_the_scans_number() {
    let folder = Folder::new();
    make(&folder, r",select='not(between(n\,100\,199))'", "-c:v libx264 -preset veryfast -g 50 gap.mkv");
    let summary = folder.json("gap.mkv --headless --paused --no-audio --start 30");
    assert_eq!(summary["last_frame"], if summary["last_frame_is_estimate"] == true { 750 } else { 650 });
    for is_paused in ["--paused", "--speed 0.0625"] {
        let (_player, mut client) = start(&folder, &format!("gap.mkv {is_paused} --start 30"));
        wait_for(|| {
            require((650..700).contains(&client.get("estimated-frame-number").as_u64().unwrap()), "it is an estimate")
        });
    }
}

#[test]
fn playing_goes_on_from_an_excerpt_in_either_direction() {
    let folder = Folder::new();
    make(&folder, "", "-c:v libx264 -preset veryfast -g 50 a.mkv");
    // On a busy machine the scan can get there first, or not be done when playing ends.
    let leap = |arguments: &str| {
        let run = folder.run(&format!("a.mkv --headless --json -v {arguments}")).succeeded();
        require(run.log.contains(LEAPT) && run.json()["last_frame_is_estimate"] == false, &run).map(|()| run)
    };
    let run = wait_for(|| leap("--no-audio --start 38.5"));
    assert!(!run.log.contains("the whole file"), "the scan agreed, so nothing needed decoding again: {run}");
    assert_eq!(run.json()["last_frame"], 999, "{run}");
    let summary = wait_for(|| leap("--untimed --speed -1 --start 30")).json();
    assert!(summary["last_frame"] == 0 && summary["frames_shown"] == 751, "{summary}");
}

#[test]
fn a_file_with_no_index_waits_for_the_scan() {
    let folder = Folder::new();
    make(&folder, "", "-c:v libx264 -preset veryfast -g 50 -live 1 a.mkv");
    let (player, mut client) = start(&folder, "a.mkv --paused --start 30");
    expect_frame(&folder, &mut client, "a.mkv", 750);
    assert!(!player.log().contains(LEAPT));
}
