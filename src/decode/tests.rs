use std::sync::atomic::Ordering::Relaxed;

use super::budget::{Demand, Supply, limits};
use super::simulated::{Card, counting_clip};
use super::*;
use crate::base::{Error, Result};
use crate::process::deinterlace::Deinterlace;
use crate::source::{DecoderKind, Source};

fn with_cache(frames: usize, source: &Source) -> Choices {
    let frame = FrameReader::new(source, &Device::on_cpu(Choices::default())).frame(0).unwrap();
    Choices { cache_bytes: Some(frames * frame.bytes()), ..Choices::default() }
}

/// Checks each frame's luma. Returns what decoded each frame that was read, and how it ended.
fn read(device: &mut Device, source: &Source, list: &str) -> (Vec<DecoderKind>, Result<()>) {
    let (list, mut decoders): (FrameList, _) = (list.parse().unwrap(), Vec::new());
    let mut expected = list.frames(|number| source.has_frame(number));
    let outcome = device.run(&list, |device, remaining| {
        let mut reader = FrameReader::new(source, device);
        for listed in remaining.frames_of(source) {
            let (number, after) = listed?;
            let decoded = reader.read(number, after.upcoming())?;
            assert_eq!(usize::from(decoded.frame.host().unwrap().sample(0, 9, 9)), expected.next().unwrap()? % 200);
            decoders.push(decoded.decoder);
            *remaining = after;
        }
        Ok(())
    });
    assert!(outcome.is_err() || expected.next().is_none());
    (decoders, outcome)
}

#[test]
fn frames_come_in_the_order_asked_whatever_the_cache() {
    let (_folder, source) = counting_clip(300, 30);
    let mut random = fastrand::Rng::with_seed(1);
    for cache in [1, 7, 40, 1000] {
        let mut range = |_| {
            let first = random.usize(20..280);
            format!("{first}-{},{first},", first + random.usize(..30) - 15)
        };
        let list: String = (0..12).map(&mut range).collect();
        let (mut device, _) = Card::default().plug_in(with_cache(cache, &source));
        read(&mut device, &source, &format!("{list}120-40,250-")).1.unwrap();
    }
}

#[test]
fn every_engine_works_on_a_long_request_and_each_frame_is_decoded_once() {
    let (_folder, source) = counting_clip(600, 30);
    for list in ["0-", "599-0"] {
        let (mut device, card) = Card::default().plug_in(Choices::default());
        read(&mut device, &source, list).1.unwrap();
        assert_eq!(card.decoders_started.load(Relaxed), card.engines, "{list}");
        // The first frame is read before the size of the cache is known, which costs its GOP once more.
        assert!(card.frames_decoded.load(Relaxed) <= 600 + 2 * 30, "{list}: {:?}", card.frames_decoded);
    }
}

#[test]
fn frames_of_one_gop_take_one_decoder_and_one_pass() {
    let (_folder, source) = counting_clip(300, 100);
    let (mut device, card) = Card::default().plug_in(Choices::default());
    read(&mut device, &source, "100,190,150,120,190").1.unwrap();
    assert_eq!(card.decoders_started.load(Relaxed), 1);
    assert!(card.frames_decoded.load(Relaxed) < 200, "{:?}", card.frames_decoded);
}

#[test]
fn a_gop_of_a_thousand_frames_stays_within_the_cache() {
    let (_folder, source) = counting_clip(2000, 1000);
    for list in ["0-", "1100-900"] {
        let (mut device, card) = Card::default().plug_in(with_cache(50, &source));
        read(&mut device, &source, list).1.unwrap();
        // Each decoder may hold one more on its way to the cache.
        assert!(card.most_in_use.load(Relaxed) <= 50 + card.engines, "{list}: {:?}", card.most_in_use);
        assert!(card.frames_decoded.load(Relaxed) < 8000, "{list}: {:?}", card.frames_decoded);
        assert_eq!(card.in_use.load(Relaxed), 0);
    }
}

#[test]
fn neighbours_for_deinterlacing_are_not_decoded_again() {
    let (_folder, source) = counting_clip(200, 20);
    let (device, card) = Card::default().plug_in(Choices::default());
    let mut reader = FrameReader::new(&source, &device);
    for number in 0..200 {
        reader.read_window(number, number + 1.., Deinterlace::On).unwrap();
    }
    assert!(card.frames_decoded.load(Relaxed) <= 220, "{:?}", card.frames_decoded);
}

#[test]
fn a_sliding_window_decodes_each_frame_once() {
    let (_folder, source) = counting_clip(200, 100);
    let (device, card) = Card::default().plug_in(Choices::default());
    let mut reader = FrameReader::new(&source, &device);
    for number in (1..199).flat_map(|centre| centre - 1..=centre + 1) {
        reader.frame(number).unwrap();
    }
    assert_eq!(card.frames_decoded.load(Relaxed), 200);
}

#[test]
fn a_lack_of_memory_sheds_cache_and_decoders_then_nvdec_and_then_the_gpu() {
    let (_folder, source) = counting_clip(200, 20);
    for (room, decoder, converter) in
        [(40, DecoderKind::Nvdec, "cuda"), (20, DecoderKind::Software, "cuda"), (0, DecoderKind::Software, "cpu")]
    {
        let (mut device, _) = Card { room, decoder_cost: 30, ..Card::default() }.plug_in(Choices::default());
        let (decoders, outcome) = read(&mut device, &source, "0-");
        outcome.unwrap();
        assert_eq!((decoders, device.converter_name()), (vec![decoder; 200], converter), "room for {room}");
        assert_eq!(device.fallback().is_some(), decoder != DecoderKind::Nvdec);
    }
}

#[test]
fn a_failing_gpu_hands_over_at_the_very_frame() {
    let (_folder, source) = counting_clip(200, 20);
    let card = || Card { fault: Some((130, || Error::Gpu("it fell off the bus".into()))), ..Card::default() };
    let (mut device, _) = card().plug_in(Choices::default());
    let (decoders, outcome) = read(&mut device, &source, "0-");
    outcome.unwrap();
    assert_eq!(decoders, [vec![DecoderKind::Nvdec; 130], vec![DecoderKind::Software; 70]].concat());
    assert_eq!(device.fallback(), Some("it fell off the bus"));

    let (mut named, _) = card().plug_in(Choices { backend: Backend::Cuda, ..Choices::default() });
    let (decoders, outcome) = read(&mut named, &source, "0-");
    assert!(decoders.len() == 130 && matches!(outcome, Err(Error::Gpu(_))));
}

#[test]
fn a_panic_in_a_decoder_is_reported_as_a_bug_and_not_hidden_by_the_cpu() {
    let (_folder, source) = counting_clip(200, 20);
    let (mut device, _) = Card { fault: Some((130, || panic!("oops"))), ..Card::default() }.plug_in(Choices::default());
    let (decoders, outcome) = read(&mut device, &source, "0-");
    assert!(decoders.len() == 130 && matches!(outcome, Err(Error::Internal(message)) if message == "oops"));
    assert_eq!(device.fallback(), None);
    read(&mut device, &source, "0-129,131-").1.unwrap();
}

#[test]
fn a_small_card_gets_one_decoder_and_the_rest_as_cache() {
    let frame_bytes = 3840 * 2160 * 3;
    let demand = Demand { decoder: DecoderKind::Nvdec, frame_bytes, is_for_playing: true, inputs: 1 };
    let on = |free: usize| {
        let supply = Supply { threads: 8, nvdec_engines: 7, free_gpu_bytes: Some(free), shedding_step: 0 };
        limits(&Choices::default(), demand, supply)
    };
    let (small, large) = (on(600 << 20), on(80 << 30));
    assert!(small.decoders == 1 && (400 << 20..600 << 20).contains(&(small.frames * frame_bytes)), "{small:?}");
    assert_eq!((large.decoders, large.frames), (7, (8 << 30) / frame_bytes));
}
