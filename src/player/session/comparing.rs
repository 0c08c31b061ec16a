//! Starting a comparison, and the commands that change one.

use std::path::PathBuf;

use super::files::refuse_pipe;
use super::{Session, color};
use crate::base::{Error, Result};
use crate::player::compare::{Against, Comparison, Finding, SecondInput, Surroundings};
use crate::player::{Change, CompareCommand, Reply, Screen};
use crate::source::SourceOptions;

impl Session {
    /// Opens these inputs and plays against them from here on. If there is a B already, the one input takes its place.
    pub(super) fn compare_with(&mut self, against: Vec<Against>) -> Result<()> {
        self.use_whole_file(None);
        self.engine.source().limit_scan(None);
        let open = |against| SecondInput::open(against, &self.engine, &self.settings.source, self.options.rotates);
        let mut inputs: Vec<_> = against.into_iter().map(open).collect::<Result<_>>()?;
        inputs.iter().for_each(|input| self.note_opening_warnings(&input.source));
        match &mut self.comparison {
            Some(comparison) => *comparison.b_mut() = inputs.remove(0),
            None => self.comparison = Some(Comparison::new(inputs, self.options.compare_layout)),
        }
        self.restart_decoding();
        Ok(())
    }

    pub(super) fn choose_b(&mut self, path: Option<PathBuf>) -> Result<()> {
        let first = self.engine.source();
        let (path, source) = match path {
            Some(path) => {
                refuse_pipe(&path)?;
                (path, SourceOptions::default())
            }
            None if first.is_pipe() => {
                return Err(Error::input(first.path(), "a pipe cannot be read twice; save it to a file"));
            }
            None => (first.path().to_owned(), self.settings.source.clone()),
        };
        let mut against = Against { path, source, ..Against::default() };
        if let Some(replaced) = self.comparison.as_ref().map(|comparison| &comparison.b().against) {
            against.pair_by = replaced.pair_by;
            against.matching.filter = replaced.matching.filter;
        }
        self.compare_with(vec![against])
    }

    pub(super) fn follow_comparison(&mut self, screen: &Screen) {
        let Some(comparison) = self.comparison.as_mut().filter(|_| self.startup.is_none()) else { return };
        let surroundings = Surroundings {
            color_of_a: self.settings.source.color,
            device: &self.device,
            wake: &self.wake,
            is_untimed: self.options.is_untimed,
            is_interactive: self.options.is_interactive,
        };
        match (comparison.follow(&mut self.engine, surroundings), screen.shape()) {
            (Some(Finding::Message(message)), _) => self.say(message),
            (Some(Finding::Region(region)), Some(shape)) => {
                self.settings.viewport.show_region(region, shape, comparison.layout.places(screen.area, true)[0].0);
                self.has_news = true;
            }
            _ => {}
        }
    }

    pub(super) fn change_comparison(&mut self, command: CompareCommand) -> Reply {
        let Some(comparison) = &mut self.comparison else {
            return Some("There is no B to compare with: choose one in the menu, under Compare".into());
        };
        let layout = &mut comparison.layout;
        let (gain_before, mut reply) = (layout.difference_gain(), None);
        match command {
            CompareCommand::Choose(change) => return self.switch_b(change),
            CompareCommand::Mode(change) => layout.set_mode(change.cycle(layout.mode)),
            CompareCommand::Flip => layout.flip(),
            CompareCommand::ToggleDifference => layout.toggle_difference(),
            CompareCommand::NextGain => layout.next_gain(),
            CompareCommand::MoveDivider(place) => layout.divider = place,
            CompareCommand::Offset(change) => {
                let present = comparison.b().pairing.offset_at(self.engine.playhead().unwrap_or(0));
                let offset = match change {
                    Change::To(offset) => offset,
                    Change::Next => present + 1,
                    Change::Previous => present - 1,
                };
                reply = Some(format!("Offset of B: {offset:+} frame(s)"));
                comparison.set_offset(offset, &mut self.engine);
            }
            CompareCommand::PairBy(by) => {
                let against = &mut comparison.b_mut().against;
                against.pair_by = by;
                against.offset.take_if(|_| by.is_sought());
                comparison.pair_anew(&mut self.engine);
            }
            CompareCommand::ColorOfB(command) => {
                let partner = self.engine.showing()?.partner()?;
                color::apply(command, &mut comparison.b_mut().against.source.color, &partner.frame);
                self.needs_loading = true;
            }
            CompareCommand::ScoreAsRgb(as_rgb) => comparison.b_mut().against.matching.always_as_rgb = as_rgb,
            CompareCommand::ScoreAll(scores_all) => comparison.scores_all = scores_all,
            CompareCommand::SetAttended(is_attended) => comparison.is_attended = is_attended,
            CompareCommand::HeatMap(change) => comparison.shows_heat_map = change.switch(comparison.shows_heat_map),
            CompareCommand::FindWorst => comparison.find_worst(&mut self.engine),
            CompareCommand::FindDifference { is_forward } => comparison.find_difference(&mut self.engine, is_forward),
        }
        self.needs_loading |= comparison.layout.difference_gain() != gain_before;
        reply
    }

    fn switch_b(&mut self, change: Change<usize>) -> Reply {
        let comparison = self.comparison.as_mut()?;
        let (current, count) = (comparison.current(), comparison.inputs().len());
        let chosen = match change {
            _ if count == 1 => return Some("There is only one B: give --against several times".into()),
            Change::To(chosen) => chosen.min(count - 1),
            Change::Next => (current + 1) % count,
            Change::Previous => (current + count - 1) % count,
        };
        comparison.choose(chosen);
        let reply = format!("B: {} ({} of {count})", comparison.b().source.name(), chosen + 1);
        self.restart_engine();
        Some(reply)
    }
}
