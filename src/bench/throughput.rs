//! How fast a whole file becomes RGB, with no display in the way.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use crate::base::Result;
use crate::media::color::ColorSettings;
use crate::process::convert::{Conversion, Converter, RgbFormat};
use crate::source::{Decoding, Reader, Source};
use crate::sys::cuda::{DeviceBuffer, Rows};

/// Takes frames from a source and leaves them as RGB where the converter works.
struct Lane {
    reader: Box<dyn Reader>,
    converter: Converter,
    on_device: Option<DeviceBuffer>,
    on_host: Vec<u8>,
}

impl Lane {
    fn new(source: &Source, decoding: &Decoding) -> Result<Self> {
        let context = decoding.gpu.as_ref().filter(|_| decoding.keeps_on_device).map(|(context, _)| context);
        let converter = context.map_or(Ok(Converter::cpu()), Converter::cuda)?;
        Ok(Self { reader: source.reader(decoding)?, converter, on_device: None, on_host: Vec::new() })
    }

    fn convert(&mut self, frames: impl Iterator<Item = usize>, settings: &ColorSettings) -> Result<()> {
        for number in frames {
            let frame = self.reader.read(number, &|| false)?.expect("it was never abandoned").frame;
            let plan = Conversion::for_frame(&frame, settings, RgbFormat::Rgba);
            let (pitch, bytes) = (plan.row_bytes(), plan.row_bytes() * frame.size().height() as usize);
            let Some(stream) = self.converter.stream() else {
                self.on_host.resize(bytes, 0);
                self.converter.to_host(&plan, &frame, &mut self.on_host, pitch)?;
                continue;
            };
            // Waiting for the frame before keeps a fast reader from queueing the whole file.
            stream.synchronize()?;
            let output = match &mut self.on_device {
                Some(buffer) if buffer.len() >= bytes => buffer,
                outgrown => outgrown.insert(DeviceBuffer::new(stream.context(), bytes)?),
            };
            // SAFETY: the buffer holds the rows, and is neither replaced nor dropped before the stream is done.
            unsafe { self.converter.to_device(&plan, &frame, Rows { address: output.address(), pitch }) }?;
        }
        self.converter.stream().map_or(Ok(()), |stream| stream.synchronize())
    }
}

/// Frames a second over the first `count`, in any order, once `decoders` decoders have started.
/// Each takes at least `shortest_run` frames at a time.
pub fn decode_convert_fps(
    source: &Source,
    count: usize,
    decoding: &Decoding,
    settings: &ColorSettings,
    decoders: usize,
    shortest_run: usize,
) -> Result<f64> {
    let run_from = |start: usize| {
        (start < count).then(|| start..source.timeline().group_of((start + shortest_run).min(count - 1)).end.min(count))
    };
    let runs: Vec<Range<usize>> = std::iter::successors(run_from(0), |run| run_from(run.end)).collect();

    let mut lanes = (0..decoders.min(runs.len())).map(|_| Lane::new(source, decoding)).collect::<Result<Vec<_>>>()?;
    in_parallel(&mut lanes, |lane| lane.convert(0..1, settings))?;
    let (queue, started) = (Mutex::new(runs.into_iter()), Instant::now());
    let next_run = || queue.lock().expect("no holder panics").next();
    in_parallel(&mut lanes, |lane| lane.convert(std::iter::from_fn(next_run).flatten(), settings))?;
    // The lane that is given frame 0 has it already.
    Ok((count - 1).max(1) as f64 / started.elapsed().as_secs_f64())
}

fn in_parallel(lanes: &mut [Lane], work: impl Fn(&mut Lane) -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let threads: Vec<_> = lanes.iter_mut().map(|lane| scope.spawn(|| work(lane))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a lane does not panic"))
    })
}
