//! Property tests of what reaches a running player: its socket, and the places that it has stored.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::common::clips::count;
use crate::common::{Client, Folder};

/// The same cases run each time, unless `PROPTEST_RNG_SEED` and `PROPTEST_CASES` ask for others.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 40, ..Config::default() }
}

fn any_value() -> impl Strategy<Value = Value> {
    let extremes = [0.0, -1.0, 0.5, 1e-300, 1e9, 1e19, 1e308, -1e308].map(Value::from);
    let words = "yes no up down absolute absolute-percent relative-percent append nan 1e999 a.mkv missing.srt";
    prop_oneof![
        select(extremes.to_vec()),
        (-3..60).prop_map(Value::from),
        select(words.split(' ').map(Value::from).collect::<Vec<_>>()),
        select(vec![json!(null), json!(true), json!([]), json!({}), json!(""), json!(u64::MAX), json!(i64::MIN)]),
    ]
}

fn folder_with_clip() -> Folder {
    let folder = Folder::new();
    folder.make(&count(30, 25), "-preset ultrafast -g 10 a.mkv");
    folder
}

/// What the player itself lists, so that a new name is tried as soon as it exists. Those that write, or let it end,
/// are left out.
fn names(list: &Value, name: impl Fn(&Value) -> &Value) -> Vec<Value> {
    let is_harmless =
        |name: &Value| !["quit", "loop-file", "screenshot", "save"].iter().any(|word| name.to_string().contains(word));
    list.as_array().unwrap().iter().map(name).filter(|name| is_harmless(name)).cloned().collect()
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn no_remote_message_stops_the_player(
        messages in prop::collection::vec(
            (0..6, any::<prop::sample::Index>(), prop::collection::vec(any_value(), 0..3), "[^\n]{0,20}"),
            1..300,
        ),
    ) {
        let folder = folder_with_clip();
        let (mut player, mut client) = Client::start(&folder, "a.mkv --loop --against a.mkv --against a.mkv");
        let properties = names(&client.get("property-list"), |name| name);
        let verbs = names(&client.get("command-list"), |verb| &verb["name"]);
        let actions = names(&folder.json("--list-keys"), |row| &row[0]);
        for (kind, choice, values, noise) in messages {
            let start = match kind {
                0 => vec![json!("set_property"), choice.get(&properties).clone()],
                1 => vec![json!(if noise.len() % 2 == 0 { "add" } else { "cycle" }), choice.get(&properties).clone()],
                2 => vec![choice.get(&verbs).clone()],
                3 => vec![json!("seek")],
                4 => {
                    client.attempt(json!(["action", choice.get(&actions)]));
                    vec![json!("get_property"), choice.get(&properties).clone()]
                }
                _ => {
                    client.write(format!("{{{noise}\n"));
                    prop_assert_ne!(&client.reply()["error"], "success");
                    continue;
                }
            };
            let reply = client.attempt([start, values].concat().into());
            prop_assert!(reply.is_string(), "{reply}");
        }
        client.write("quit\n");
        let run = player.wait();
        prop_assert!(run.status == Some(0) || run.log.contains("could not be played"), "{run}");
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_stored_place_stops_the_player(changes in prop::collection::vec((any::<prop::sample::Index>(), any_value()), 1..4)) {
        let folder = folder_with_clip();
        let (mut player, mut client) = Client::start(&folder, "a.mkv --paused");
        client.run(json!(["quit-watch-later"]));
        player.wait().succeeded();
        let file = std::fs::read_dir(folder.path("lumaplay/places")).unwrap().next().unwrap().unwrap().path();
        let mut place: serde_json::Map<_, _> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for (field, value) in changes {
            let name = field.get(&place.keys().cloned().collect::<Vec<_>>()).clone();
            place[&name] = value;
        }
        std::fs::write(&file, Value::from(place).to_string()).unwrap();

        let (mut player, mut client) = Client::start(&folder, "a.mkv --paused");
        prop_assert!(client.get_settled("estimated-frame-number").as_u64() < Some(30));
        prop_assert!((0.0..=100.0).contains(&client.get("volume").as_f64().unwrap()));
        for delay in ["audio-delay", "sub-delay"] {
            prop_assert!(client.get(delay).as_f64().unwrap().abs() <= 3600.0);
        }
        client.write("quit\n");
        player.wait().succeeded();
    }
}
