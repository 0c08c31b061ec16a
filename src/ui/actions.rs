//! The commands that have a name, and so can be bound to a key and listed in the menu. The config file uses the names.

use super::command::{PanelKind, UiCommand, ZoomStep};
use crate::player::Change::{self, Next, Previous, To};
use crate::player::{ColorCommand, Command, CompareCommand, Goal};
use crate::process::convert::View;

/// The help and the menu list actions under these headings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Group {
    Play,
    Seek,
    Sound,
    Subtitles,
    Picture,
    Zoom,
    Inspect,
    View,
    Colour,
    Compare,
    Files,
    Window,
}

macro_rules! actions {
    ($($group:ident { $($action:ident $keys:tt $help:literal => $command:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Action {
            $($($action,)*)*
        }

        impl Action {
            pub fn group(self) -> Group {
                match self { $($(Self::$action)|* => Group::$group,)* }
            }

            pub fn help(self) -> &'static str {
                match self { $($(Self::$action => $help,)*)* }
            }

            pub fn command(self) -> UiCommand {
                match self { $($(Self::$action => $command.into(),)*)* }
            }

            pub fn default_keys(self) -> &'static [&'static str] {
                match self { $($(Self::$action => &$keys,)*)* }
            }
        }
    };
}

actions! {
    Play {
        Pause ["Space", "p", "MediaPlay", "MediaPause", "MediaPlayPause"] "Pause or resume" => Command::Pause(Change::TOGGLE),
        Stop ["MediaStop"] "Pause" => Command::Pause(To(true)),
        Slower ["["] "Slower" => Command::Speed(Previous),
        Faster ["]"] "Faster" => Command::Speed(Next),
        NormalSpeed ["Backspace"] "Normal speed" => Command::Speed(To(1.0)),
        Reverse ["r"] "Reverse" => Command::Reverse,
        LoopPoints ["l"] "Set loop start, end, or clear" => Command::MarkLoop,
        LoopFile ["L"] "Loop the file" => Command::LoopFile(Change::TOGGLE),
    }
    Seek {
        StepBack [","] "One frame back" => Command::Step(-1),
        StepForward ["."] "One frame forward" => Command::Step(1),
        BackShort ["Shift+Left"] "Back 1 s" => Command::SeekBy(-1.0),
        ForwardShort ["Shift+Right"] "Forward 1 s" => Command::SeekBy(1.0),
        Back ["Left", "MediaRewind"] "Back 5 s" => Command::SeekBy(-5.0),
        Forward ["Right", "MediaFastForward"] "Forward 5 s" => Command::SeekBy(5.0),
        BackLong ["Down"] "Back 60 s" => Command::SeekBy(-60.0),
        ForwardLong ["Up"] "Forward 60 s" => Command::SeekBy(60.0),
        FirstFrame ["Home"] "First frame" => Command::Seek(Goal::Frame(0)),
        LastFrame ["End"] "Last frame" => Command::Seek(Goal::LAST),
        PreviousChapter ["PageDown"] "Previous chapter" => Command::Chapter(Previous),
        NextChapter ["PageUp"] "Next chapter" => Command::Chapter(Next),
        Chapters ["F7"] "List the chapters" => UiCommand::TogglePanel(PanelKind::Chapters),
        GoTo ["g"] "Go to a frame or time" => UiCommand::TogglePanel(PanelKind::GoTo),
    }
    Sound {
        VolumeDown ["9", "VolumeDown"] "Volume down" => Command::Volume(Previous),
        VolumeUp ["0", "VolumeUp"] "Volume up" => Command::Volume(Next),
        Mute ["m", "VolumeMute"] "Mute" => Command::Mute(Change::TOGGLE),
        NextAudioTrack ["#"] "Next audio track" => Command::AudioTrack(Next),
        AudioEarlier ["Ctrl+-"] "Sound 0.1 s earlier" => Command::AudioDelay(Previous),
        AudioLater ["Ctrl++", "Ctrl+="] "Sound 0.1 s later" => Command::AudioDelay(Next),
        Tracks ["F9"] "List the sound and subtitle tracks" => UiCommand::TogglePanel(PanelKind::Tracks),
    }
    Subtitles {
        NextSubtitles ["j"] "Next subtitles" => Command::Subtitles(Next),
        PreviousSubtitles ["J"] "Previous subtitles" => Command::Subtitles(Previous),
        SubtitlesEarlier ["Alt+z"] "Subtitles 0.1 s earlier" => Command::SubtitleDelay(Previous),
        SubtitlesLater ["Z"] "Subtitles 0.1 s later" => Command::SubtitleDelay(Next),
    }
    Picture {
        Deinterlace ["I"] "Deinterlace: auto, off, on" => Command::NextDeinterlaceMode,
        NextAspect ["Alt+a"] "Aspect: 16:9, 4:3, 2.35:1, the file's" => Command::Aspect(Next),
        NextScaling [] "Scaling: auto, smooth, nearest" => Command::Scaling(Next),
        NextVideoStream ["_"] "Next video stream" => Command::NextVideoStream,
        Nvdec ["Ctrl+h"] "NVDEC on or off" => Command::ToggleNvdec,
        RawPanel ["F"] "Size and format of a raw file" => UiCommand::TogglePanel(PanelKind::Raw),
    }
    Zoom {
        ZoomIn ["+", "=", "WheelUp"] "Zoom in" => UiCommand::Zoom(ZoomStep::In),
        ZoomOut ["-", "WheelDown"] "Zoom out" => UiCommand::Zoom(ZoomStep::Out),
        ActualSize ["1"] "Actual size, 1:1" => UiCommand::Zoom(ZoomStep::ActualSize),
        Fit ["z"] "Fit the window" => UiCommand::Zoom(ZoomStep::Fit),
        PanLeft ["Alt+Left"] "Look left" => UiCommand::Zoom(ZoomStep::Pan([1.0, 0.0])),
        PanRight ["Alt+Right"] "Look right" => UiCommand::Zoom(ZoomStep::Pan([-1.0, 0.0])),
        PanUp ["Alt+Up"] "Look up" => UiCommand::Zoom(ZoomStep::Pan([0.0, 1.0])),
        PanDown ["Alt+Down"] "Look down" => UiCommand::Zoom(ZoomStep::Pan([0.0, -1.0])),
    }
    Inspect {
        Probe ["x"] "Probe a pixel" => UiCommand::TogglePanel(PanelKind::Probe),
        CopyProbe ["Ctrl+c"] "Copy the pixel's values" => UiCommand::CopyProbe,
        Scopes ["w"] "Scopes" => Command::Scopes(Change::TOGGLE),
        BlockGrid ["b"] "Block grid: 8, 16, 64, off" => UiCommand::NextBlockGrid,
        QpOverlay ["Alt+q"] "QP of each block" => Command::QpOverlay(Change::TOGGLE),
        MotionVectors ["M"] "Motion vectors" => Command::VectorOverlay(Change::TOGGLE),
    }
    View {
        NextView ["v"] "Next view" => Command::View(Next),
        PreviousView ["Alt+v"] "Previous view" => Command::View(Previous),
        ViewNormal ["P"] "The picture" => Command::View(To(View::Normal)),
        ViewY ["Y"] "Y alone" => Command::View(To(View::Y)),
        ViewU ["U"] "U alone" => Command::View(To(View::U)),
        ViewV ["V"] "V alone" => Command::View(To(View::V)),
        ViewR ["R"] "R alone" => Command::View(To(View::R)),
        ViewG ["G"] "G alone" => Command::View(To(View::G)),
        ViewB ["B"] "B alone" => Command::View(To(View::B)),
        ViewOutOfRange ["O"] "Outside the legal range" => Command::View(To(View::OutOfRange)),
        ViewOutOfGamut ["A"] "Outside the gamut" => Command::View(To(View::OutOfGamut)),
        ViewError ["E"] "Error against the reference" => Command::View(To(View::Error)),
    }
    Colour {
        ColorPanel ["k"] "Colour panel" => UiCommand::TogglePanel(PanelKind::Color),
        NextMatrix ["Alt+m"] "Next matrix" => Command::Color(ColorCommand::Matrix(Next)),
        NextRange ["Alt+r"] "Limited or full range" => Command::Color(ColorCommand::Range(Next)),
        NextSiting ["Alt+s"] "Next chroma siting" => Command::Color(ColorCommand::Siting(Next)),
        NextChromaFilter ["Alt+c"] "Bilinear or nearest chroma" => Command::Color(ColorCommand::ChromaFilter(Next)),
        ToneMapping ["Alt+t"] "Tone mapping" => Command::Color(ColorCommand::ToggleToneMapping),
        ResetColor ["K"] "Back to the file's colour" => Command::Color(ColorCommand::Reset),
    }
    Compare {
        ChooseB ["Ctrl+b"] "Choose B to compare with" => UiCommand::TogglePanel(PanelKind::ChooseB),
        CompareWithItself [] "Compare with itself" => Command::CompareWith(None),
        NextEncode ["e"] "Next encode as B" => Command::Compare(CompareCommand::Choose(Next)),
        PreviousEncode ["Alt+e"] "Previous encode as B" => Command::Compare(CompareCommand::Choose(Previous)),
        CompareMode ["c"] "Next way to show the two" => Command::Compare(CompareCommand::Mode(Next)),
        Flip ["Tab"] "Flip between A and B" => Command::Compare(CompareCommand::Flip),
        Difference ["d"] "Difference" => Command::Compare(CompareCommand::ToggleDifference),
        DifferenceGain ["D"] "Amplify the difference" => Command::Compare(CompareCommand::NextGain),
        NextDifference ["n"] "Next frame that differs"
            => Command::Compare(CompareCommand::FindDifference { is_forward: true }),
        PreviousDifference ["N"] "Previous frame that differs"
            => Command::Compare(CompareCommand::FindDifference { is_forward: false }),
        WorstFrame ["W"] "Worst frame, then the next worst" => Command::Compare(CompareCommand::FindWorst),
        HeatMap ["h"] "Heat map of the error" => Command::Compare(CompareCommand::HeatMap(Change::TOGGLE)),
        PlotHeight ["T"] "Taller plot" => UiCommand::NextPlotHeight,
        OffsetDown ["Ctrl+Left"] "B one frame earlier" => Command::Compare(CompareCommand::Offset(Previous)),
        OffsetUp ["Ctrl+Right"] "B one frame later" => Command::Compare(CompareCommand::Offset(Next)),
        ComparePanel ["C"] "Scores and diagnosis" => UiCommand::TogglePanel(PanelKind::Compare),
        StopComparing [] "Stop comparing" => Command::StopComparing,
    }
    Files {
        Open ["o", "Ctrl+o"] "Open files" => UiCommand::TogglePanel(PanelKind::Open),
        PreviousFile ["<", "MediaPrevious", "MouseBack"] "Previous file" => Command::PlayNeighbour { is_forward: false },
        NextFile [">", "MediaNext", "MouseForward"] "Next file" => Command::PlayNeighbour { is_forward: true },
        Playlist ["F8"] "List the files" => UiCommand::TogglePanel(PanelKind::Playlist),
        SaveFrame ["s"] "Save the frame" => Command::SaveFrame { path: None, with_subtitles: false },
        SaveWindow ["S"] "Save the window" => UiCommand::SaveWindow(None),
    }
    Window {
        Fullscreen ["f", "DoubleClick"] "Full screen" => UiCommand::ToggleFullscreen,
        Close ["Esc"] "Close a panel, or leave full screen" => UiCommand::Close,
        Information ["i"] "Information and timings" => UiCommand::TogglePanel(PanelKind::Information),
        Help ["?", "F1"] "Help" => UiCommand::TogglePanel(PanelKind::Help),
        SearchHelp ["/"] "Search the help" => UiCommand::SearchHelp,
        Menu ["MouseRight"] "Menu" => UiCommand::OpenMenu,
        Quit ["q"] "Quit" => Command::Quit,
        QuitWatchLater ["Q"] "Quit, and remember the place" => Command::QuitAndRemember,
    }
}

impl Group {
    pub fn actions(self) -> impl Iterator<Item = Action> {
        <Action as strum::VariantArray>::VARIANTS.iter().copied().filter(move |action| action.group() == self)
    }
}

impl Action {
    /// Whether holding its key does it again and again. A toggle would only flicker.
    pub fn repeats(self) -> bool {
        (matches!(self.group(), Group::Seek | Group::Zoom) && !matches!(self, Self::GoTo | Self::Chapters))
            || matches!(self.command(), UiCommand::Player(Command::AudioDelay(_) | Command::SubtitleDelay(_)))
            || matches!(self, Self::VolumeDown | Self::VolumeUp | Self::OffsetDown | Self::OffsetUp)
    }
}
