//! What the actions on a comparison do, and the short answer that each gets on screen.

use std::path::PathBuf;
use std::time::Instant;

use strum::VariantArray;

use super::layout::GAINS;
use super::search::Search;
use super::{Against, Comparison, Mode, attach, pairing};
use crate::base::{Error, Result};
use crate::player::playback::Input;
use crate::source::SourceOptions;
use crate::ui::actions::Action;
use crate::ui::session::Session;

/// Does an action of the Compare group, unless it only opens a panel.
pub fn perform(session: &mut Session, action: Action) -> Result<()> {
    if matches!(action, Action::ChooseB | Action::ComparePanel) {
        return Ok(());
    }
    if action == Action::CompareWithItself {
        let first = session.engine.source();
        if first.is_pipe() {
            return Err(Error::input(first.path(), "a pipe cannot be read twice; save it to a file"));
        }
        return choose(session, first.path().to_owned(), session.options.source.clone());
    }
    let Some(Comparison { against, .. }) = &mut session.comparison else {
        session.say("There is no B to compare with: choose one in the menu, under Compare");
        return Ok(());
    };
    let layout = &mut against.layout;
    match action {
        Action::CompareMode => {
            let next = Mode::VARIANTS[(layout.mode as usize + 1) % Mode::VARIANTS.len()];
            set_mode(session, next);
        }
        Action::Flip => {
            layout.is_flipped_to_b = layout.mode != Mode::Flip || !layout.is_flipped_to_b;
            set_mode(session, Mode::Flip);
        }
        Action::Difference => {
            let next = if layout.mode == Mode::Difference { layout.earlier_mode } else { Mode::Difference };
            set_mode(session, next);
        }
        Action::DifferenceGain => {
            if layout.mode == Mode::Difference {
                layout.gain = GAINS.into_iter().find(|&gain| gain > layout.gain).unwrap_or(GAINS[0]);
            }
            set_mode(session, Mode::Difference);
        }
        Action::OffsetDown | Action::OffsetUp => {
            against.offset += if action == Action::OffsetUp { 1 } else { -1 };
            let answer = format!("Offset of B: {:+} frame(s)", against.offset);
            pair_anew(session);
            session.say(answer);
        }
        Action::NextDifference | Action::PreviousDifference => search(session, action == Action::NextDifference),
        Action::StopComparing => {
            session.comparison = None;
            attach(session)?;
        }
        _ => {}
    }
    Ok(())
}

/// Takes `path` as B, in the layout that the last B had.
pub fn choose(session: &mut Session, path: PathBuf, source: SourceOptions) -> Result<()> {
    let layout = session.comparison.as_ref().map(|comparison| comparison.against.layout).unwrap_or_default();
    Comparison::begin(session, Against { path, source, layout, ..Against::default() })
}

pub fn set_mode(session: &mut Session, mode: Mode) {
    let Some(Comparison { against: Against { layout, .. }, .. }) = &mut session.comparison else { return };
    let was_difference = std::mem::replace(&mut layout.mode, mode) == Mode::Difference;
    if mode != Mode::Difference {
        layout.earlier_mode = mode;
    }
    if was_difference || mode == Mode::Difference {
        session.reconvert();
    }
}

/// Call after a change to the offset, or to what frames are paired by.
pub fn pair_anew(session: &mut Session) {
    if let Some(comparison) = &mut session.comparison {
        comparison.pairing = pairing(&comparison.against, session.engine.source(), &comparison.source);
        session.engine.set_pairing(Instant::now(), comparison.pairing);
    }
}

fn search(session: &mut Session, is_forward: bool) {
    session.handle(Input::SetPaused(true));
    let origin = session.engine.player().playhead(&session.engine.source().timeline());
    if let Some(comparison) = &mut session.comparison {
        comparison.search = origin.map(|origin| Search::new(origin, is_forward));
    }
}
