//! The protocol within one process. `bindings/tests/test_live.py` has it between programs.

use std::sync::atomic::{AtomicU32, Ordering};

use super::link::Link;
use super::ring::{Message, Ring};
use super::*;
use crate::base::polling::poll_until;
use crate::frame::{AnyView, Frame};
use crate::media::format::{PixelFormat, Size};
use crate::sys::ipc::{Connection, SharedMemory};

/// No name is used twice, because a child of another test may still hold the last listener.
fn unique(name: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("{name} {} {}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

/// Every sample is the call's number.
fn send(link: &mut Link, call: u64) {
    let frame = Frame::from_fn(PixelFormat::NV12, Size::new(6 + call as u32, 4).unwrap(), |_, _, _| call as u16);
    let picture = AnyView::Host(frame.host().unwrap());
    link.send(call, picture, &description::encode(&picture.tight_layout(), &frame.info)).unwrap();
}

/// Returns the call, the first sample and the count of skipped calls of each picture.
fn take(receivers: &mut [Receiver]) -> Vec<[u64; 3]> {
    receivers.iter_mut().for_each(|receiver| receiver.receive().unwrap());
    let facts = |taken: Taken| [taken.call, taken.frame.host().unwrap().sample(0, 0, 0).into(), taken.skipped];
    take_newest(receivers).unwrap().into_iter().flatten().map(facts).collect()
}

#[test]
fn the_newest_picture_wins_and_outlives_its_writer() {
    let name = unique("newest");
    let receivers = &mut [Receiver::listen(&name).unwrap()];
    let mut link = Link::connect(&socket_name(&name, 0), 3).unwrap();
    (3..20).for_each(|call| send(&mut link, call));
    assert_eq!(take(receivers), [[19, 19, 16]]);
    assert_eq!(take(receivers), [[0; 3]; 0]);
    send(&mut link, 20);
    drop(link);
    poll_until(|| {
        receivers[0].receive().unwrap();
        receivers[0].is_deserted()
    });
    assert_eq!(take(receivers), [[20, 20, 0]]);
    assert!(receivers[0].is_deserted());
}

#[test]
fn an_earlier_writer_stays_connected_and_is_heard_when_the_later_has_gone() {
    let name = unique("two writers");
    let receivers = &mut [Receiver::listen(&name).unwrap()];
    let [mut earlier, mut later] = [0, 50].map(|call| Link::connect(&socket_name(&name, 0), call).unwrap());
    send(&mut later, 50);
    send(&mut earlier, 0);
    assert_eq!(take(receivers), [[50, 50, 0]]);
    assert!(!earlier.is_closed());
    drop(later);
    poll_until(|| {
        receivers[0].receive().unwrap();
        !receivers[0].waiting().is_empty()
    });
    assert_eq!(take(receivers), [[0, 0, 0]]);
    assert!(!receivers[0].is_deserted());
}

#[test]
fn a_stopped_reader_is_sent_few_buffers_and_then_catches_up() {
    let name = unique("stopped");
    let receivers = &mut [Receiver::listen(&name).unwrap()];
    let mut link = Link::connect(&socket_name(&name, 0), 0).unwrap();
    (0..200).for_each(|call| send(&mut link, call));
    assert!(take(receivers).iter().all(|&[call, ..]| call < 100));
    send(&mut link, 200);
    assert_eq!(take(receivers)[0][..2], [200, 200]);
}

#[test]
fn two_names_pair_by_call_when_one_is_ahead() {
    let names = [unique("in"), unique("out")];
    let receivers = &mut names.each_ref().map(|name| Receiver::listen(name).unwrap());
    let [mut first, mut second] = names.each_ref().map(|name| Link::connect(&socket_name(name, 0), 0).unwrap());
    (0..10).for_each(|call| send(&mut first, call));
    (0..3).for_each(|call| send(&mut second, call));
    assert_eq!(take(receivers), [[0; 3]; 0]);
    (3..8).for_each(|call| send(&mut second, call));
    assert_eq!(take(receivers), [[7, 7, 7]; 2]);
}

/// Shares a buffer of 64 bytes, whatever `message` says of it.
fn write_by_hand(name: &str, message: Message, call: u64, description: &str) -> Connection {
    let connection = Connection::connect(&socket_name(name, 0)).unwrap();
    let ((ring, of_ring), (_, of_buffer)) = (Ring::create(0).unwrap(), SharedMemory::create(64).unwrap());
    connection.send(bytemuck::bytes_of(&Message::default()), Some(&of_ring)).unwrap();
    connection.send(bytemuck::bytes_of(&message), Some(&of_buffer)).unwrap();
    ring.slot(0).finish_writing(call, 0, description.as_bytes());
    connection
}

proptest::proptest! {
    #![proptest_config(crate::source::raw::tests::seeded(256))]

    #[test]
    fn no_live_writer_panics_the_reader(
        damage in proptest::collection::vec((0..size_of::<Message>(), 0..=255u8), 0..3),
        call in proptest::prop_oneof![0..3u64, u64::MAX / 2 - 3..u64::MAX / 2],
        format in "gray|nv12|p010|v210|bayer_rggb10p|rgbpf32le|[a-z]{0,4}",
        size in "([0-9]|16384|4294967295|-1),([0-9]|16385)",
        color in r#"|\["(matrix|range|siting|gamma|x)","(bt709|full|left|1e39|)"\]"#,
    ) {
        let name = unique("fuzz");
        let receivers = &mut [Receiver::listen(&name).unwrap()];
        let mut message = Message { bytes: 64, ..Message::default() };
        damage.into_iter().for_each(|(at, byte)| bytemuck::bytes_of_mut(&mut message)[at] = byte);
        let description = format!(r#"{{"format":"{format}","size":[{size}],"is_interlaced":true,"pitches":[],"offsets":[],"color":[{color}]}}"#);
        let _writer = write_by_hand(&name, message, call, &description);
        // A buffer on a GPU that the reader cannot use is an error of the input, which ends the reader.
        if let Err(error) = receivers[0].receive() {
            proptest::prop_assert!(message.gpu != [0; 16] && error.to_string().contains("GPU"), "{error}");
            return Ok(());
        }
        proptest::prop_assert!(take(receivers).len() <= 1);
        // The next writer is heard, whatever this one did.
        let mut link = Link::connect(&socket_name(&name, 0), 5).unwrap();
        send(&mut link, 5);
        proptest::prop_assert_eq!(&take(receivers)[0][..2], [5, 5]);
    }
}

#[test]
fn a_writer_that_lies_is_refused_and_the_next_is_heard() {
    let name = unique("lies");
    let receivers = &mut [Receiver::listen(&name).unwrap()];
    let gray = |side: u32| {
        format!(
            r#"{{"format":"gray","size":[{side},{side}],"is_interlaced":false,"pitches":[],"offsets":[],"color":[]}}"#
        )
    };
    for (slot, stated_bytes, description, is_true) in [
        (0, 64, gray(9), false),
        (0, 1 << 20, gray(1024), false),
        (9, 64, gray(8), false),
        (0, 64, gray(0), false),
        (0, 64, gray(8).replace("gray", "grau"), false),
        (0, 64, "{".into(), false),
        (0, 64, gray(8), true),
    ] {
        let connection =
            write_by_hand(&name, Message { slot, bytes: stated_bytes, ..Message::default() }, 0, &description);
        assert_eq!(take(receivers).len(), usize::from(is_true), "{description} in {stated_bytes} bytes");
        poll_until(|| connection.is_readable() != is_true);
    }
}

#[test]
fn a_name_is_no_path_and_has_a_limit_of_readers() {
    let name = unique("../../etc/passwd");
    let readers: Vec<_> = (0..=MOST_READERS).map(|_| Receiver::listen(&name)).collect();
    assert_eq!(readers.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, true, true, false]);
    assert!(Receiver::listen(&"é".repeat(LONGEST_NAME / 2)).is_ok());
    assert!(["", "a\nb", &"a".repeat(LONGEST_NAME + 1)].into_iter().all(|name| Receiver::listen(name).is_err()));
}
