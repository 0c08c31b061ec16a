//! Lists of files that loop, change, or hold what cannot be opened.

use std::fs;

use serde_json::json;

use crate::common::clips::count;
use crate::common::{Client, Folder, Run, require, wait_for};

fn with_clips() -> Folder {
    let folder = Folder::new();
    folder.make(&count(3, 25), "a.y4m b.y4m");
    folder.write("broken.mp4", "not a video");
    folder
}

#[test]
fn a_loop_takes_in_a_file_that_is_appended() {
    let folder = with_clips();
    let (_player, mut client) = Client::start(&folder, "a.y4m --loop");
    client.run(json!(["loadfile", "b.y4m", "append"]));
    for name in ["b.y4m", "a.y4m"] {
        wait_for(|| require(client.get("filename") == name, format!("{name} is not reached")));
    }
}

#[test]
fn a_loop_passes_a_broken_file_and_counts_it_once() {
    let folder = with_clips();
    let (mut player, mut client) = Client::start(&folder, "a.y4m broken.mp4 --loop");
    wait_for(|| require(player.log().matches("broken.mp4").count() > 1, player.log()));
    client.run(json!(["quit"]));
    player.wait().refused("1 file(s)");
}

#[test]
fn a_broken_file_and_an_empty_folder_are_each_counted_once_wherever_they_stand() {
    let folder = with_clips();
    fs::create_dir(folder.path("empty")).unwrap();
    for list in ["empty broken.mp4 broken.mp4 a.y4m", "a.y4m broken.mp4 empty broken.mp4"] {
        folder.run(&format!("{list} --headless --untimed")).refused("2 file(s)");
    }
}

#[test]
fn a_broken_file_that_was_not_on_the_command_line_is_only_a_warning() {
    let folder = with_clips();
    let (mut player, mut client) = Client::start(&folder, "b.y4m --paused");
    client.run(json!(["action", "next-file"]));
    client.run(json!(["quit"]));
    player.wait().succeeded().says("broken.mp4");
}

#[test]
fn going_back_to_a_pipe_does_not_wait_for_another_writer() {
    let folder = with_clips();
    Run::of(&mut folder.program("mkfifo", "pipe")).succeeded();
    let (path, bytes) = (folder.path("pipe"), folder.read("a.y4m"));
    let writer = std::thread::spawn(|| fs::write(path, bytes));
    let (player, mut client) = Client::start(&folder, "pipe b.y4m --paused");
    writer.join().unwrap().ok();
    client.run(json!(["playlist-next"]));
    client.attempt(json!(["playlist-prev"]));
    assert!(client.get("filename") == "b.y4m" && player.log().contains("only once"), "{}", player.log());
}
