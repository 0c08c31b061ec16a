//! The audio output: the system's default device, or a simulated one in tests.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, FromSample, SampleFormat, SizedSample, SupportedBufferSize};

use super::callback::AudioCallback;
use crate::media::time::Ratio;
use crate::sys::alsa;
use crate::sys::ffmpeg::audio::OutputFormat;

/// The number of callbacks per second. Two buffers are queued, which suffices on a busy machine and adds no audible
/// lag.
const CALLBACK_RATE: u32 = 40;

/// PulseAudio briefly reports errors while a stream starts, so a device counts as lost only if they last this long.
const ERROR_GRACE_PERIOD: Duration = Duration::from_secs(1);

/// cpal retries immediately after an error, and would occupy a whole core without this pause.
const RETRY: Duration = Duration::from_millis(2);

/// ALSA has the back speakers before the centre and the LFE.
const ALSA_ORDER: [usize; 8] = [0, 1, 4, 5, 2, 3, 6, 7];

/// An audio output. Each error is a phrase that completes the message "no sound: ...".
pub trait AudioDevice {
    /// Chooses how to play a track that has this many channels.
    fn prepare(&mut self, channels: usize) -> Result<OutputFormat, String>;
    /// Plays the samples from `callback` until `stop`.
    fn start(&mut self, callback: AudioCallback) -> Result<(), String>;
    /// Fails once the device is lost.
    fn check(&mut self) -> Result<(), String>;
    /// Drops the callback and any queued samples.
    fn stop(&mut self);
}

/// The default output. It is open only while it plays, because not every device can pause, and pausing keeps stale
/// samples queued.
#[derive(Default)]
pub struct SystemDevice {
    /// The device is cached, because finding its best configuration probes all of them.
    found: Option<(cpal::Device, cpal::SupportedStreamConfig)>,
    /// This is set if the track plays on more than two loudspeakers.
    surround_channels: Option<usize>,
    playing: Option<(cpal::Stream, Receiver<cpal::Error>)>,
    /// The start of the current series of failed checks.
    failing_since: Option<Instant>,
}

impl SystemDevice {
    fn find(&mut self) -> Result<(cpal::Device, cpal::SupportedStreamConfig), cpal::Error> {
        if let Some(found) = self.found.take() {
            return Ok(found);
        }
        alsa::silence_errors();
        // `default_host` would panic on a broken ALSA configuration.
        let host = cpal::host_from_id(*cpal::ALL_HOSTS.first().ok_or(ErrorKind::HostUnavailable)?)?;
        let device = host.default_output_device().ok_or(ErrorKind::DeviceNotAvailable)?;
        let config = device.default_output_config()?;
        Ok((device, config))
    }
}

impl AudioDevice for SystemDevice {
    fn prepare(&mut self, channels: usize) -> Result<OutputFormat, String> {
        let found = self.find().map_err(explain)?;
        let rate =
            Ratio::new(self.found.insert(found).1.sample_rate(), 1).ok_or_else(|| explain(ErrorKind::Other.into()))?;
        let layouts: &[usize] = match channels {
            ..=2 => &[],
            3..=6 => &[6, 8],
            _ => &[8, 6],
        };
        self.surround_channels = layouts.iter().copied().find(|&count| alsa::takes_channels(count));
        Ok(OutputFormat { rate, channels: self.surround_channels.unwrap_or(2) })
    }

    fn start(&mut self, callback: AudioCallback) -> Result<(), String> {
        let (device, config) = self.find().map_err(explain)?;
        let playing = match config.sample_format() {
            SampleFormat::I16 => play::<i16>(&device, &config, self.surround_channels, callback),
            SampleFormat::I24 => play::<cpal::I24>(&device, &config, self.surround_channels, callback),
            SampleFormat::I32 => play::<i32>(&device, &config, self.surround_channels, callback),
            _ => play::<f32>(&device, &config, self.surround_channels, callback),
        };
        self.playing = Some(playing.map_err(explain)?);
        self.found = Some((device, config));
        Ok(())
    }

    fn check(&mut self) -> Result<(), String> {
        let Some(error) = self.playing.as_ref().and_then(|(_, errors)| errors.try_recv().ok()) else {
            self.failing_since = None;
            return Ok(());
        };
        log::debug!("the sound device failed: {error}");
        let may_be_transient = error.kind() != ErrorKind::DeviceNotAvailable;
        if may_be_transient && self.failing_since.get_or_insert_with(Instant::now).elapsed() < ERROR_GRACE_PERIOD {
            return Ok(());
        }
        self.found = None;
        Err("the sound device has gone; pause and resume to look for it again".into())
    }

    fn stop(&mut self) {
        self.playing = None;
        self.failing_since = None;
    }
}

fn explain(error: cpal::Error) -> String {
    log::debug!("the sound device did not open: {error}");
    let reason = match error.kind() {
        ErrorKind::DeviceBusy => "another program holds the sound device",
        ErrorKind::PermissionDenied => "this user may not use the sound device; join the audio group",
        _ => "there is no usable sound device",
    };
    reason.into()
}

fn play<Sample: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    supported: &cpal::SupportedStreamConfig,
    surround_channels: Option<usize>,
    mut callback: AudioCallback,
) -> Result<(cpal::Stream, Receiver<cpal::Error>), cpal::Error> {
    let mut config = supported.config();
    config.channels = surround_channels.map_or(config.channels, |channels| channels as u16);
    if let SupportedBufferSize::Range { min, max } = *supported.buffer_size() {
        config.buffer_size = BufferSize::Fixed((config.sample_rate / CALLBACK_RATE).max(min).min(max));
    }
    let (channels, rate) = (usize::from(config.channels), config.sample_rate);
    let mut queued_until = Instant::now();
    let fill = move |buffer: &mut [Sample], info: &cpal::OutputCallbackInfo| {
        alsa::silence_errors();
        let now = Instant::now();
        let count = buffer.len() / channels;
        let latency = info.timestamp().playback.duration_since(info.timestamp().callback);
        let length = Duration::from_secs(count as u64) / rate;
        // ALSA's null and file devices have no queue or clock, so the callback paces them to real time itself.
        let heard_at = if latency.is_zero() { queued_until.max(now) } else { now + latency };
        queued_until = heard_at + length;
        for (frame, slots) in callback.next(count, now, heard_at).zip(buffer.chunks_exact_mut(channels)) {
            match slots {
                [only] => *only = Sample::from_sample((frame[0] + frame[1]) / 2.0),
                _ => slots
                    .iter_mut()
                    .zip(ALSA_ORDER)
                    .for_each(|(slot, channel)| *slot = Sample::from_sample(frame[channel])),
            }
        }
        if latency.is_zero() {
            thread::sleep((heard_at - now).saturating_sub(length));
        }
    };
    let (failures, errors) = mpsc::sync_channel(1);
    let report = move |error: cpal::Error| {
        if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
            // The channel holds one error, which is all that a check needs.
            failures.try_send(error).ok();
            thread::sleep(RETRY);
        }
    };
    let stream = device.build_output_stream(config, fill, report, None)?;
    stream.play()?;
    Ok((stream, errors))
}
