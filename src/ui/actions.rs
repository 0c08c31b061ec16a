//! Everything that a key or a menu can do. The names are those of the config file.

/// The help and the menu list actions under these headings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Group {
    Play,
    Seek,
    Sound,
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
    ($($group:ident { $($action:ident $keys:tt $help:literal,)* })*) => {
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

            pub fn default_keys(self) -> &'static [&'static str] {
                match self { $($(Self::$action => &$keys,)*)* }
            }
        }
    };
}

actions! {
    Play {
        Pause ["Space", "p"] "Pause or resume",
        Slower ["["] "Slower",
        Faster ["]"] "Faster",
        NormalSpeed ["Backspace"] "Normal speed",
        Reverse ["r"] "Reverse",
        LoopPoints ["l"] "Set loop start, end, or clear",
        LoopFile ["L"] "Loop the file",
    }
    Seek {
        StepBack [","] "One frame back",
        StepForward ["."] "One frame forward",
        BackShort ["Shift+Left"] "Back 1 s",
        ForwardShort ["Shift+Right"] "Forward 1 s",
        Back ["Left"] "Back 5 s",
        Forward ["Right"] "Forward 5 s",
        BackLong ["Down"] "Back 60 s",
        ForwardLong ["Up"] "Forward 60 s",
        FirstFrame ["Home"] "First frame",
        LastFrame ["End"] "Last frame",
        GoTo ["g"] "Go to a frame or time",
    }
    Sound {
        VolumeDown ["9"] "Volume down",
        VolumeUp ["0"] "Volume up",
        Mute ["m"] "Mute",
        NextAudioTrack ["#"] "Next audio track",
    }
    Picture {
        Deinterlace ["I"] "Deinterlace: auto, off, on",
        NextVideoStream ["_"] "Next video stream",
        Nvdec ["Ctrl+h"] "NVDEC on or off",
        RawPanel ["F"] "Size and format of a raw file",
    }
    Zoom {
        ZoomIn ["+", "="] "Zoom in",
        ZoomOut ["-"] "Zoom out",
        ActualSize ["1"] "Actual size, 1:1",
        Fit ["z"] "Fit the window",
        PanLeft ["Alt+Left"] "Look left",
        PanRight ["Alt+Right"] "Look right",
        PanUp ["Alt+Up"] "Look up",
        PanDown ["Alt+Down"] "Look down",
    }
    Inspect {
        Probe ["x"] "Probe a pixel",
        CopyProbe ["Ctrl+c"] "Copy the pixel's values",
        Scopes ["w"] "Scopes",
        BlockGrid ["b"] "Block grid: 8, 16, 64, off",
    }
    View {
        NextView ["v"] "Next view",
        PreviousView ["Alt+v"] "Previous view",
        ViewNormal ["P"] "The picture",
        ViewY ["Y"] "Y alone",
        ViewU ["U"] "U alone",
        ViewV ["V"] "V alone",
        ViewR ["R"] "R alone",
        ViewG ["G"] "G alone",
        ViewB ["B"] "B alone",
        ViewOutOfRange ["O"] "Outside the legal range",
        ViewOutOfGamut ["A"] "Outside the gamut",
        ViewError ["E"] "Error against the reference",
    }
    Colour {
        ColorPanel ["k"] "Colour panel",
        NextMatrix ["Alt+m"] "Next matrix",
        NextRange ["Alt+r"] "Limited or full range",
        NextSiting ["Alt+s"] "Next chroma siting",
        NextChromaFilter ["Alt+c"] "Bilinear or nearest chroma",
        ToneMapping ["Alt+t"] "Tone mapping",
        ResetColor ["K"] "Back to the file's colour",
    }
    Compare {
        ChooseB ["Ctrl+b"] "Choose B to compare with",
        CompareWithItself [] "Compare with itself",
        CompareMode ["c"] "Next way to show the two",
        Flip ["Tab"] "Flip between A and B",
        Difference ["d"] "Difference",
        DifferenceGain ["D"] "Amplify the difference",
        NextDifference ["n"] "Next frame that differs",
        PreviousDifference ["N"] "Previous frame that differs",
        OffsetDown ["Ctrl+Left"] "B one frame earlier",
        OffsetUp ["Ctrl+Right"] "B one frame later",
        ComparePanel ["C"] "Scores and diagnosis",
        StopComparing [] "Stop comparing",
    }
    Files {
        Open ["o", "Ctrl+o"] "Open files",
        PreviousFile ["<"] "Previous file",
        NextFile [">"] "Next file",
        SaveFrame ["s"] "Save the frame",
        SaveWindow ["S"] "Save the window",
    }
    Window {
        Fullscreen ["f"] "Full screen",
        Close ["Esc"] "Close a panel, or leave full screen",
        Information ["i"] "Information and timings",
        Help ["?", "F1"] "Help",
        Quit ["q"] "Quit",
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
        (matches!(self.group(), Group::Seek | Group::Zoom) && self != Self::GoTo)
            || matches!(self, Self::VolumeDown | Self::VolumeUp | Self::OffsetDown | Self::OffsetUp)
    }
}
