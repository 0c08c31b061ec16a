//! `--input-ipc-server`, as mpv's clients use it and as careless ones do.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};

use serde_json::json;

use crate::common::clips::{count, number_of_rgb};
use crate::common::{Client, Folder, Run, Window, require, wait_for};

/// `a.mp4` has 100 frames at 25 a second, and `b.mp4` has 10.
fn with_clips() -> Folder {
    let folder = Folder::new();
    folder.make(&count(100, 25), "-c:v libx264 -qp 4 -g 30 a.mp4");
    folder.make(&count(10, 25), "-c:v libx264 -qp 4 b.mp4");
    folder
}

/// `scripts/test` installs the client, and names the Python that has it.
#[test]
fn python_mpv_jsonipc_drives_the_player() {
    let folder = with_clips();
    let (mut player, _client) = Client::start(&folder, "a.mp4 --paused");
    folder.python(include_str!("remote_client.py"), "s");
    player.wait().succeeded();
    assert_eq!(number_of_rgb(folder.read_image("shot.png").centre()), 51);
}

#[test]
fn seeks_and_steps_land_where_mpv_says() {
    let folder = with_clips();
    let (_player, mut client) = Client::start(&folder, "a.mp4 --paused");
    for (command, frame) in [
        (json!(["seek", 1]), 25),
        (json!(["seek", "0.4", "relative+exact"]), 35),
        (json!(["frame-back-step"]), 34),
        (json!(["seek", 2, "absolute", "exact"]), 50),
        (json!(["seek", -1, "absolute"]), 75),
        (json!(["seek", 10, "absolute-percent"]), 10),
        (json!(["osd-msg", "seek", 50, "relative-percent"]), 60),
        (json!(["set_property", "time-pos", 0.2]), 5),
        (json!(["set_property", "estimated-frame-number", 42]), 42),
        (json!(["seek", 1e300]), 99),
        (json!(["seek", -1e300]), 0),
        (json!(["action", "last-frame"]), 99),
    ] {
        client.run(command);
        // A screenshot waits for the seek before it.
        client.run(json!(["screenshot-to-file", "shot.png", "video"]));
        assert_eq!(number_of_rgb(folder.read_image("shot.png").centre()), frame);
        assert_eq!(client.get("time-pos"), frame as f64 / 25.0);
        client.require_frame(frame).unwrap();
    }
}

#[test]
fn a_screenshot_waits_for_the_frames_that_deinterlacing_needs() {
    let folder = Folder::new();
    folder.make("testsrc2=s=192x160:r=50:d=4,tinterlace=4", "-c:v libx264 -qp 4 -flags +ildct -g 30 a.mp4");
    let (_player, mut client) = Client::start(&folder, "a.mp4 --paused");
    for frame in [60, 29, 90] {
        client.run(json!(["set_property", "estimated-frame-number", frame]));
        client.run(json!(["screenshot-to-file", "shot.png", "video"]));
        assert!(folder.read_image("shot.png") == folder.picture(&format!("a.mp4 --frames {frame} --deinterlace on")));
    }
}

#[test]
fn a_playlist_announces_its_files() {
    let folder = with_clips();
    let (mut player, mut client) = Client::start(&folder, "a.mp4 --paused");
    assert_eq!(client.attempt(json!(["playlist-next"])), "error running command");
    assert_eq!(client.attempt(json!(["loadfile", "missing.mp4"])), "error running command");
    client.run(json!(["loadfile", "b.mp4", "append"]));
    client.run(json!(["playlist-next"]));
    assert_eq!(client.event("end-file")["reason"], "stop");
    client.event("file-loaded");
    client.event("playback-restart");
    let state = ["filename", "playlist-pos", "playlist-count", "duration"].map(|name| client.get(name));
    assert_eq!(state, [json!("b.mp4"), json!(1), json!(2), json!(0.4)]);
    client.run(json!(["cycle", "pause"]));
    assert_eq!(client.event("end-file")["reason"], "eof");
    assert_eq!(player.wait().succeeded().json()["last_frame"], 9);
    assert!(!folder.path("s").exists());
}

#[test]
fn an_observed_property_is_reported_at_once_and_at_each_change() {
    let folder = with_clips();
    let (_player, mut client) = Client::start(&folder, "a.mp4 --paused --volume 30");
    let change =
        |id: u32, name: &str, data| json!({ "event": "property-change", "id": id, "name": name, "data": data });
    client.run(json!(["observe_property", 7, "volume"]));
    assert_eq!(client.event("property-change"), change(7, "volume", json!(30.0)));
    // Plain text is a command too, from any client, and needs neither a reply nor a last newline.
    Client::connect(&folder.path("s")).write("add volume 5");
    assert_eq!(client.event("property-change"), change(7, "volume", json!(35.0)));
    client.run(json!(["unobserve_property", 7]));
    client.run(json!(["set_property", "volume", 50]));
    client.run(json!(["observe_property", 8, "mute"]));
    assert_eq!(client.event("property-change"), change(8, "mute", json!(false)));
}

#[test]
fn a_bad_message_gets_mpvs_error_and_changes_nothing() {
    let folder = with_clips();
    let (_player, mut client) = Client::start(&folder, "a.mp4 --paused");
    Run::of(&mut folder.program("mkfifo", "pipe")).succeeded();
    for (command, error) in [
        (json!(["loadfile", "pipe"]), "error running command"),
        (json!(["loadfile", "pipe", "append"]), "error running command"),
        (json!([]), "invalid parameter"),
        (json!("seek"), "invalid parameter"),
        (json!(["run", "true"]), "invalid parameter"),
        (json!(["seek", "NaN"]), "invalid parameter"),
        (json!(["seek", 1, "sideways"]), "invalid parameter"),
        (json!(["action", "nothing"]), "invalid parameter"),
        (json!(["get_property", "nothing"]), "property not found"),
        (json!(["set_property", "pause", 3]), "unsupported format for accessing property"),
        (json!(["set_property", "speed", 0]), "unsupported format for accessing property"),
        (json!(["set_property", "duration", 1]), "error accessing property"),
        (json!(["set_property", "playlist-pos", 5]), "error running command"),
        (json!(["screenshot-to-file", "a.mp4"]), "error running command"),
        (json!(["action", "fullscreen"]), "error running command"),
    ] {
        assert_eq!(client.attempt(command.clone()), error, "{command}");
    }
    let oversized = format!(r#"{{"command": ["seek", 1], "padding": "{}"}}"#, "x".repeat(5 << 20));
    let nested = format!(r#"{{"command": {}"#, "[".repeat(10_000));
    for line in [b"{\"command\": [\"se", &b"{\xff\0}"[..], oversized.as_bytes(), nested.as_bytes()] {
        client.write([line, b"\n"].concat());
        assert_eq!(client.reply()["error"], "invalid parameter");
    }
    client.write("\r\n# a comment\n{\"command\": [\"get_property\", \"time-pos\"], \"request_id\": 12}\r\n");
    assert_eq!(client.reply(), json!({ "data": 0.0, "request_id": 12, "error": "success" }));
}

#[test]
fn clients_that_flood_stall_or_never_read_hold_nobody_up() {
    let folder = with_clips();
    let (mut player, mut client) = Client::start(&folder, "a.mp4 --paused --speed 4");
    let mut stalled = Client::connect(&folder.path("s"));
    stalled.write(r#"{"command": ["get_pro"#);
    let mut deaf = Client::connect(&folder.path("s")).socket.into_inner();
    let line = b"{\"command\": [\"observe_property\", 1, \"time-pos\"]}\n";
    deaf.write_all(&line.repeat(1000)).unwrap();
    let flood = std::thread::spawn(move || (0..).take_while(|_| deaf.write_all(line).is_ok()).count());
    // One that has finished writing still gets its reply.
    let mut brief = Client::connect(&folder.path("s"));
    brief.write("{\"command\": [\"get_property\", \"pause\"]}\n");
    brief.socket.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(brief.reply()["data"], true);

    client.run(json!(["set_property", "pause", false]));
    assert_eq!(player.wait().succeeded().json()["last_frame"], 99);
    assert!(flood.join().unwrap() < 200_000, "what it does not read must not pile up");
}

#[test]
fn the_socket_is_its_owners_alone_and_replaces_only_a_dead_one() {
    let folder = with_clips();
    folder.run("a.mp4 --headless --input-ipc-server b.mp4").refused("not a socket");
    drop(UnixListener::bind(folder.path("s")).unwrap());
    wait_for(|| require(UnixStream::connect(folder.path("s")).is_err(), "the socket still listens"));
    let (_player, mut client) = Client::start(&folder, "b.mp4 --paused");
    assert_eq!(folder.path("s").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    folder.run("a.mp4 --headless --input-ipc-server s").refused("another program is listening");
    assert_eq!(client.get("path"), "b.mp4");
}

#[test]
fn every_action_can_be_sent_to_the_window() {
    let folder = with_clips();
    let window = Window::open(&folder, "a.mp4 --paused --against b.mp4");
    let mut client = window.remote();
    wait_for(|| client.require_frame(0));
    let actions = folder.json("--list-keys");
    for name in
        actions.as_array().unwrap().iter().map(|row| &row[0]).filter(|name| !name.as_str().unwrap().starts_with("quit"))
    {
        client.run(json!(["action", name]));
        client.run(json!(["screenshot-to-file", "window.png", "window"]));
    }
    // The actions may have played the file to its end, and then quitting would end none.
    client.run(json!(["set_property", "pause", true]));
    client.run(json!(["seek", 50, "absolute-percent"]));
    client.run(json!(["quit"]));
    while client.event("end-file")["reason"] != "quit" {}
    window.summary();
}
