//! The type, size and QP of each frame.

use serde_json::{Value, json};

use crate::common::Folder;
use crate::common::clips::{X265, moving};

fn with_clip() -> Folder {
    let folder = Folder::new();
    folder.make(&moving("192x108", 100), "-pix_fmt yuv420p a.y4m");
    folder
}

#[test]
fn frame_types_and_sizes_are_ffprobes_and_the_qp_is_the_encoders() {
    let folder = with_clip();
    let encodings = [
        ("-qp 27 -x264-params ipratio=1:pbratio=1:keyint=30 b.mp4", json!(27.0)),
        // MPEG-2 counts its quantiser scale in halves.
        ("-c:v mpeg2video -bf 2 -q:v 5 b.ts", json!(10.0)),
        (&format!("{X265} b.mkv"), Value::Null),
    ];
    for (encoding, qp) in encodings {
        let name = encoding.rsplit(' ').next().unwrap();
        folder.ffmpeg(&format!("-i a.y4m {encoding}"));
        let mut probe = folder
            .program("ffprobe", &format!("-v error -of json -show_entries frame=pict_type,key_frame,pkt_size {name}"));
        let (theirs, ours) =
            (crate::common::Run::of(&mut probe).json(), folder.json(&format!("info {name} --per-frame")));
        let csv = folder.run(&format!("compare a.y4m {name} --csv - --min-psnr 0")).succeeded().text();
        assert!(csv.lines().next().unwrap().ends_with(",b_type,b_key,b_bytes,b_qp"), "{csv}");
        for (number, row) in (0..99).zip(csv.lines().skip(1)) {
            let (theirs, ours) = (&theirs["frames"][number], &ours["per_frame"][number]);
            let (kind, key, bytes) =
                (theirs["pict_type"].as_str().unwrap(), &theirs["key_frame"], theirs["pkt_size"].as_str().unwrap());
            let expected = json!({ "frame": number, "time": ours["time"], "type": kind, "key": key == 1, "bytes": bytes.parse::<u64>().unwrap(), "qp": qp });
            assert_eq!(ours, &expected, "{name}");
            assert!(row.contains(&format!(",{kind},{key},{bytes},")), "{row} in {name}");
        }
    }
    folder.run("info b.mkv --per-frame").succeeded().says("hevc decoder exports no QP");
}

#[test]
fn a_cut_between_keyframes_starts_with_none() {
    let folder = with_clip();
    folder.ffmpeg("-i a.y4m -g 50 whole.mp4");
    folder.ffmpeg("-ss 1 -i whole.mp4 -c copy cut.mp4");
    let frames = &folder.json("info cut.mp4 --per-frame")["per_frame"];
    assert_eq!([&frames[0]["key"], &frames[25]["key"]], [false, true]);
}
