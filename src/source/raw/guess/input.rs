//! The input of a guess: the file's content, the user's options and the hints from its name.

use super::candidate::Candidate;
use super::content_sample::Content;
use crate::base::Result;
use crate::media::color::Origin;
use crate::media::format::{PixelFormat, Size};
use crate::source::raw::name::Hints;
use crate::source::raw::{RawDescription, RawOptions};

/// Only this many sizes from a name are tried, however many numbers it has.
const MAX_NAMED_SIZES: usize = 8;

#[derive(Clone, Copy)]
pub struct GuessInput<'a> {
    pub content: Content<'a>,
    pub options: &'a RawOptions,
    pub hints: &'a Hints,
    /// The content cannot override this size.
    pub fixed_size: Option<Size>,
}

impl<'a> GuessInput<'a> {
    pub fn new(content: Content<'a>, options: &'a RawOptions, hints: &'a Hints) -> Self {
        let open = Self { content, options, hints, fixed_size: None };
        // A size that the name only suggests, such as `720p`, overrides `size_hint` if its frames fill the file.
        let fits = |size| open.as_stated(size).is_ok_and(|candidate| candidate.fills_file(content));
        let is_named = hints.sizes.iter().any(|named| named.is_exact || fits(named.size));
        Self { fixed_size: options.size.or(options.size_hint.filter(|_| !is_named)), ..open }
    }

    pub fn stated_sizes(&self) -> Vec<Size> {
        let named = || self.hints.sizes.iter().take(MAX_NAMED_SIZES).map(|named| named.size).collect();
        self.fixed_size.map_or_else(named, |size| vec![size])
    }

    /// The candidate at `size` that follows the options and the name exactly.
    pub fn as_stated(&self, size: Size) -> Result<Candidate> {
        let format = self.options.format.or(self.hints.format()).unwrap_or(PixelFormat::YUV420P);
        Ok(Candidate::new(self.options.layout(format, size)?, self.options.frame_stride)
            .expect("the layout was checked"))
    }

    pub fn size_origin(&self, size: Size) -> Origin {
        match (self.options.size, self.fixed_size) {
            (Some(_), _) => Origin::Option,
            (None, Some(_)) => Origin::Default,
            _ if self.hints.sizes.iter().any(|named| named.size == size) => Origin::Name,
            _ => Origin::Content,
        }
    }

    /// Describes `candidate`, with the origin of its size and format.
    pub fn describe(&self, candidate: &Candidate) -> Result<RawDescription> {
        let (size, format) = (candidate.size(), candidate.format());
        let format_origin = match self.options.format {
            Some(_) => Origin::Option,
            None if self.hints.samples.formats().contains(&format) => Origin::Name,
            None => Origin::Content,
        };
        let options = candidate.options(self.options);
        RawDescription::headerless(self.size_origin(size).says(size), format_origin.says(format), &options, self.hints)
    }
}
