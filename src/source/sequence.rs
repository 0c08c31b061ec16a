//! Numbered files as one clip.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::numbered::NumberedName;
use super::raw::RawContainer;
use super::{Decoded, Decoding, FileState, Placement, Reader, Source, SourceOptions};
use crate::base::{Error, Result, printable};

struct Member {
    path: PathBuf,
    file_state: Option<FileState>,
    /// The clip's number for the file's first frame.
    first_frame: usize,
}

pub struct Sequence {
    /// This file stands for all of them. Bare samples are read as its own are.
    pub model: Source,
    pub frames: usize,
    pub warning: Option<String>,
    members: Vec<Member>,
    options: SourceOptions,
}

impl Sequence {
    /// An uncompressed file may hold several frames. Any other is one picture, and is opened only when it is read.
    pub fn open(path: &Path, name: &NumberedName<'_>, options: &SourceOptions) -> Result<Self> {
        let files = name.files().map_err(Error::io(path))?;
        if files.is_empty() {
            return Err(Error::input(
                path,
                "no file has such a name with a number in it; check the digits and the folder",
            ));
        }
        let steps = || files.iter().zip(&files[1..]);
        if let Some(((_, first), (_, second))) = steps().find(|(first, second)| first.0 == second.0) {
            let [first, second] = [first, second].map(|path| printable(&path.to_string_lossy()));
            return Err(Error::input(
                path,
                format!("{first} and {second} have the same number; say the width, as in %04d"),
            ));
        }
        let step = steps().map(|(first, second)| second.0 - first.0).min();
        let warning =
            steps().find(|(first, second)| Some(second.0 - first.0) != step).map(|((first, _), (second, _))| {
                format!("the numbers jump from {first} to {second}; the frames count on with no gap")
            });

        let open = |path: &Path| Source::open_regular_file(path, options);
        let is_sure = |model: &Source| model.raw().is_none_or(|raw| !raw.is_ambiguous);
        // A capture often starts with black frames, which show no layout.
        let model = match open(&files[0].1) {
            Ok(first) if is_sure(&first) => first,
            first => open(&files[files.len() / 2].1).ok().filter(is_sure).map_or(first, Ok)?,
        };
        let mut options = options.clone();
        if let Some(raw) = model.raw().filter(|raw| raw.container == RawContainer::Raw) {
            options.raw = raw.options.clone();
        }
        let (mut members, mut frames) = (Vec::new(), 0);
        for (_, path) in files {
            let file_state = FileState::of(&path);
            let count = if model.raw().is_some() { count_frames(&path, &options, &model)? } else { 1 };
            members.push(Member { path, file_state, first_frame: frames });
            frames += count;
        }
        require_one_picture(&model)?;
        Ok(Self { model, frames, warning, members, options })
    }
}

/// Bytes left over in a file that is not like the model's mean that it holds something else.
fn count_frames(path: &Path, options: &SourceOptions, model: &Source) -> Result<usize> {
    let source = Source::open_regular_file(path, options)?;
    match source.raw().into_iter().flat_map(|raw| &raw.warnings).find(|warning| !model.warnings().contains(warning)) {
        Some(warning) => Err(Error::input(path, format!("it is not like {}: {warning}", model.name()))),
        None => source.frame_count(),
    }
}

fn require_one_picture(source: &Source) -> Result<()> {
    if source.raw().is_none() && !source.is_still() {
        return Err(Error::input(source.path(), "it is a video; numbered files must be pictures or uncompressed"));
    }
    Ok(())
}

pub struct SequenceReader {
    pub sequence: Arc<Sequence>,
    pub placement: Placement,
}

impl Reader for SequenceReader {
    /// An image is decoded in software, since starting NVDEC for it would take longer.
    fn read(&mut self, number: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let Sequence { members, options, .. } = &*self.sequence;
        let member = &members[members.partition_point(|member| member.first_frame <= number) - 1];
        let source = Source::open_regular_file(&member.path, options)?;
        require_one_picture(&source)?;
        let decoded = source.reader(&Decoding::on_cpu(1))?.read(number - member.first_frame, is_abandoned);
        if FileState::of(&member.path) != member.file_state {
            return Err(Error::input(&member.path, "the file has changed since the clip was opened; open it again"));
        }
        decoded?.map(|decoded| Ok(Decoded { frame: self.placement.place(decoded.frame)?, ..decoded })).transpose()
    }
}
