//! Everything that a key, a menu, a panel, the mouse or a remote client can ask of a session.

use std::path::PathBuf;

use strum::VariantArray;

use super::compare::Mode;
use super::playback::Goal;
use super::render::{AspectOverride, Scaling, Viewport};
use crate::analysis::pairing::PairBy;
use crate::media::color::{ChromaFilter, Levels, Matrix, Primaries, Range, Siting, Transfer};
use crate::media::time::Time;
use crate::process::convert::View;
use crate::source::raw::RawOptions;

/// A short answer for the screen, if the command has one.
pub type Reply = Option<String>;

/// A new value, or a step from the present one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change<T> {
    To(T),
    Next,
    Previous,
}

impl Change<bool> {
    pub const TOGGLE: Self = Self::Next;

    pub fn switch(self, is_on: bool) -> bool {
        if let Self::To(value) = self { value } else { !is_on }
    }
}

impl<T: Copy + PartialEq + VariantArray> Change<T> {
    /// Steps wrap round.
    pub fn cycle(self, present: T) -> T {
        let count = T::VARIANTS.len();
        let at = T::VARIANTS.iter().position(|&variant| variant == present).expect("it is one of them");
        match self {
            Self::To(value) => value,
            Self::Next => T::VARIANTS[(at + 1) % count],
            Self::Previous => T::VARIANTS[(at + count - 1) % count],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Pause(Change<bool>),
    /// A negative speed plays backward. Steps keep the direction.
    Speed(Change<f64>),
    Reverse,
    /// Marks the start of a loop, then its end, and then clears both.
    MarkLoop,
    LoopFile(Change<bool>),
    Seek(Goal),
    /// Seeks by this many seconds, from wherever earlier seeks are headed.
    SeekBy(f64),
    /// Pauses, and moves by this many frames.
    Step(isize),
    /// Seeks with no answer on screen, as the seek bar shows the time already.
    ScrubTo(Time),
    /// Playing waits while the seek bar's knob is held.
    HoldScrubber(bool),
    /// The volume runs from 0 to 100.
    Volume(Change<f64>),
    Mute(Change<bool>),
    /// Chooses the sound by the container's index, or with `None` turns it off. Steps wrap round.
    AudioTrack(Change<Option<usize>>),
    /// Chooses subtitles by their place in the list. Steps go through none.
    Subtitles(Change<Option<usize>>),
    /// Lists a file of subtitles, and shows it.
    AddSubtitles(PathBuf),
    /// These are in seconds.
    AudioDelay(Change<f64>),
    SubtitleDelay(Change<f64>),
    /// Chapters count from 0.
    Chapter(Change<usize>),
    Aspect(Change<AspectOverride>),
    Scaling(Change<Scaling>),
    NextVideoStream,
    NextDeinterlaceMode,
    ToggleNvdec,
    /// Reads a raw file with another layout.
    ReadAs(RawOptions),
    Color(ColorCommand),
    /// Choosing the view that is shown goes back to the picture.
    View(Change<View>),
    SetViewport(Viewport),
    Scopes(Change<bool>),
    QpOverlay(Change<bool>),
    VectorOverlay(Change<bool>),
    /// Whether a panel shows the QP of the frame on screen, which takes another decoder.
    WantQp(bool),
    /// Takes this file as B, or with `None` the file that is playing.
    CompareWith(Option<PathBuf>),
    StopComparing,
    Compare(CompareCommand),
    /// Replaces the playlist, with one file at least. Files of subtitles among them go with the video.
    Open(Vec<PathBuf>),
    Append(PathBuf),
    /// Moves in the playlist, whose places count from 0.
    PlayFile(Change<usize>),
    /// Steps in the playlist, or from a lone file to its neighbour in its folder.
    PlayNeighbour {
        is_forward: bool,
    },
    /// Saves what is shown as a PNG, at this path or else under a free name.
    SaveFrame {
        path: Option<PathBuf>,
        with_subtitles: bool,
    },
    /// Remembers the place in the file, the tracks and the volume, and quits.
    QuitAndRemember,
    Quit,
}

/// Changes how an input's samples are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColorCommand {
    Matrix(Change<Matrix>),
    Range(Change<Range>),
    Siting(Change<Siting>),
    Transfer(Change<Transfer>),
    Primaries(Change<Primaries>),
    ChromaFilter(Change<ChromaFilter>),
    ToggleToneMapping,
    Levels(Levels),
    Reset,
}

/// These need a B.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompareCommand {
    /// Makes another of the compared inputs B. Steps wrap round.
    Choose(Change<usize>),
    Mode(Change<Mode>),
    /// Goes to the flip mode, or in it to the other input.
    Flip,
    ToggleDifference,
    /// Goes to the difference, or in it to the next gain.
    NextGain,
    /// The divider runs from 0 to 1 across the window.
    MoveDivider(f64),
    Offset(Change<isize>),
    PairBy(PairBy),
    ColorOfB(ColorCommand),
    ScoreAsRgb(bool),
    /// Whether frames that have not been shown are scored too.
    ScoreAll(bool),
    /// Whether the user has just moved the pointer or sought, and so may be looking at the plot.
    SetAttended(bool),
    HeatMap(Change<bool>),
    /// Goes to the worst frame, or from there to the next worst, and zooms to its worst region.
    FindWorst,
    FindDifference {
        is_forward: bool,
    },
}
