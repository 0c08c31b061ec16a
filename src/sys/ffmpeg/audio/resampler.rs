//! Converts any sample format, rate and channel layout to the device's.

use std::ffi::c_int;
use std::{mem, ptr};

use ffmpeg_next::ffi::{self, AVChannelLayout, AVChannelOrder, AVSampleFormat};

use super::super::check;
use super::{OutputFormat, SampleFrame, Samples};

/// The input format that a resampler is configured for.
#[derive(Clone, Copy, PartialEq, Eq)]
struct SampleSpec {
    format: c_int,
    rate: c_int,
    channels: c_int,
    /// The channel mask, if the stream's channels are in FFmpeg's native order.
    channel_mask: Option<u64>,
}

impl SampleSpec {
    fn of(samples: &Samples) -> Self {
        let frame = samples.raw();
        let layout = &frame.ch_layout;
        // SAFETY: the union is initialised, and in the native order it holds the mask.
        let channel_mask =
            (layout.order == AVChannelOrder::AV_CHANNEL_ORDER_NATIVE).then_some(unsafe { layout.u.mask });
        Self { format: frame.format, rate: frame.sample_rate, channels: layout.nb_channels, channel_mask }
    }

    fn layout(self) -> AVChannelLayout {
        // SAFETY: all zeros is the empty layout, and neither call allocates.
        unsafe {
            let mut layout = mem::zeroed();
            if self.channel_mask.is_none_or(|mask| ffi::av_channel_layout_from_mask(&mut layout, mask) < 0) {
                ffi::av_channel_layout_default(&mut layout, self.channels);
            }
            layout
        }
    }
}

pub struct Resampler {
    raw: *mut ffi::SwrContext,
    from: SampleSpec,
    to: OutputFormat,
    is_compensating: bool,
}

impl Resampler {
    /// Creates a resampler for samples in the format of `like`. Returns `None` if FFmpeg cannot convert them.
    pub fn new(like: &Samples, to: OutputFormat) -> Option<Self> {
        let from = SampleSpec::of(like);
        // FFmpeg downmixes only the layouts that it knows. For any other layout, the first two channels are played.
        let first_two = || {
            let channels = usize::try_from(from.channels).ok().filter(|&channels| channels >= 2)?;
            let mut matrix = vec![0.0; to.channels * channels];
            (matrix[0], matrix[channels + 1]) = (1.0, 1.0);
            Self::with_matrix(from, to, Some(&matrix))
        };
        Self::with_matrix(from, to, None).or_else(first_two)
    }

    /// `matrix` has one weight per input channel for each output channel in turn.
    fn with_matrix(from: SampleSpec, to: OutputFormat, matrix: Option<&[f64]>) -> Option<Self> {
        let mut resampler = Self { raw: ptr::null_mut(), from, to, is_compensating: false };
        // These are the masks of stereo, of 5.1 with back speakers, and of 7.1.
        let channel_mask = Some(0x63F & if to.channels == 8 { u64::MAX } else { (1 << to.channels) - 1 });
        let (mut input, mut output) = (from.layout(), SampleSpec { channel_mask, ..from }.layout());
        // SAFETY: a decoded frame's format is one of the enumeration's. The layouts and the matrix are copied,
        // and `Drop` frees the context.
        unsafe {
            check(ffi::swr_alloc_set_opts2(
                &mut resampler.raw,
                &raw mut output,
                AVSampleFormat::AV_SAMPLE_FMT_FLT,
                to.rate.numerator().try_into().ok()?,
                &raw mut input,
                mem::transmute::<c_int, AVSampleFormat>(from.format),
                from.rate,
                0,
                ptr::null_mut(),
            ))
            .ok()?;
            // This option normalises the downmix, which would otherwise clip when many channels are loud.
            check(ffi::av_opt_set_double(resampler.raw.cast(), c"rematrix_maxval".as_ptr(), 1.0, 0)).ok()?;
            if let Some(matrix) = matrix {
                check(ffi::swr_set_matrix(resampler.raw, matrix.as_ptr(), from.channels)).ok()?;
            }
            check(ffi::swr_init(resampler.raw)).ok()?;
        }
        Some(resampler)
    }

    pub fn accepts(&self, samples: &Samples) -> bool {
        self.from == SampleSpec::of(samples)
    }

    /// Returns the number of output samples that are delayed in the filter.
    pub fn delay(&self) -> i64 {
        // SAFETY: the context is initialised.
        unsafe { ffi::swr_get_delay(self.raw, self.to.rate.numerator().into()) }
    }

    /// Corrects drift by adding `extra` samples over the next `over` output samples. A negative `extra` removes
    /// samples.
    pub fn compensate(&mut self, extra: i32, over: i32) {
        // The first compensation enables the filter, so it is put off to leave audio at the device's rate unfiltered.
        self.is_compensating |= extra != 0;
        if self.is_compensating {
            // SAFETY: the context is initialised.
            unsafe { ffi::swr_set_compensation(self.raw, extra, over) };
        }
    }

    /// Converts samples, which must satisfy [`Self::accepts`]. `None` flushes the delayed samples.
    pub fn convert(&mut self, samples: Option<&Samples>) -> Vec<SampleFrame> {
        assert!(samples.is_none_or(|samples| self.accepts(samples)));
        let (planes, count) =
            samples.map(Samples::raw).map_or((ptr::null_mut(), 0), |frame| (frame.extended_data, frame.nb_samples));
        // SAFETY: the context is initialised.
        let room = unsafe { ffi::swr_get_out_samples(self.raw, count) }.max(0);
        // FFmpeg's estimate does not include drift compensation.
        let room = room.saturating_add(room / 16);
        let mut output = vec![0f32; room as usize * self.to.channels];
        let mut start = output.as_mut_ptr().cast::<u8>();
        // SAFETY: the input has the format that the context was made for, and the output holds `room` samples.
        let made = unsafe { ffi::swr_convert(self.raw, &raw mut start, room, planes.cast::<*const u8>(), count) };
        self.to.frames_of(&output[..made.max(0) as usize * self.to.channels])
    }
}

impl Drop for Resampler {
    fn drop(&mut self) {
        // SAFETY: the context is ours, or null.
        unsafe { ffi::swr_free(&mut self.raw) }
    }
}
