//! A file to make sense of, with all that has been said about it.

use super::excerpt::Content;
use super::reading::Reading;
use crate::base::Result;
use crate::media::color::Origin;
use crate::media::format::{PixelFormat, Size};
use crate::source::raw::name::Hints;
use crate::source::raw::{RawDescription, RawOptions};

/// No name means more sizes than this, however many numbers it has.
const MAX_NAMED_SIZES: usize = 8;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub content: Content<'a>,
    pub options: &'a RawOptions,
    pub hints: &'a Hints,
    /// A size that the content has no say in.
    pub fixed_size: Option<Size>,
}

impl<'a> Question<'a> {
    pub fn new(content: Content<'a>, options: &'a RawOptions, hints: &'a Hints) -> Self {
        let open = Self { content, options, hints, fixed_size: None };
        // A size that the name only suggests, such as `720p`, beats the hint if it fits.
        let fits = |size| open.as_stated(size).is_ok_and(|reading| reading.is_whole(content));
        let is_named = hints.sizes.iter().any(|named| named.is_exact || fits(named.size));
        Self { fixed_size: options.size.or(options.size_hint.filter(|_| !is_named)), ..open }
    }

    pub fn stated_sizes(&self) -> Vec<Size> {
        let named = || self.hints.sizes.iter().take(MAX_NAMED_SIZES).map(|named| named.size).collect();
        self.fixed_size.map_or_else(named, |size| vec![size])
    }

    /// The reading at `size` that takes options and name at their word.
    pub fn as_stated(&self, size: Size) -> Result<Reading> {
        let format = self.options.format.or(self.hints.format()).unwrap_or(PixelFormat::YUV420P);
        Ok(Reading { layout: self.options.layout(format, size)?, offset: 0 })
    }

    pub fn size_origin(&self, size: Size) -> Origin {
        match (self.options.size, self.fixed_size) {
            (Some(_), _) => Origin::Option,
            (None, Some(_)) => Origin::Default,
            _ if self.hints.sizes.iter().any(|named| named.size == size) => Origin::Name,
            _ => Origin::Content,
        }
    }

    /// `reading`, with who said what.
    pub fn answer(&self, reading: &Reading) -> Result<RawDescription> {
        let (size, format) = (reading.size(), reading.format());
        let format_origin = match self.options.format {
            Some(_) => Origin::Option,
            None if self.hints.samples.formats().contains(&format) => Origin::Name,
            None => Origin::Content,
        };
        let options = reading.options(self.options);
        RawDescription::bare(self.size_origin(size).says(size), format_origin.says(format), &options, self.hints)
    }
}
