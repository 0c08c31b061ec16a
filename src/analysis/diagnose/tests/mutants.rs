//! Changes one value at a time in a right converter, and expects the diagnostic pattern to show each change.

use std::cell::Cell;

use super::*;
use crate::source::pattern::Pattern;
use crate::source::raw::RawOptions;

type Slip<T> = fn(T) -> T;

/// The slips that a kernel can have in an index.
const INDEX_SLIPS: [(&str, Slip<i32>); 8] = [
    ("+ 1", |it| it + 1),
    ("- 1", |it| it - 1),
    ("^ 1", |it| it ^ 1),
    ("^ 2", |it| it ^ 2),
    ("& ~1", |it| it & !1),
    ("| 1", |it| it | 1),
    ("/ 2", |it| it / 2),
    ("* 2", |it| it * 2),
];
/// The slips that it can have in a constant.
const CONSTANT_SLIPS: [(&str, Slip<f64>); 3] =
    [("negated", |it| -it), ("left out", |_| 0.0), ("a third more", |it| it * 4.0 / 3.0)];

/// Counts the indices and constants that a pixel uses, and lets one of them slip.
struct Mutation {
    index: Option<(usize, Slip<i32>)>,
    constant: Option<(usize, Slip<f64>)>,
    used: [Cell<usize>; 2],
}

impl Mutation {
    fn index(&self, value: i32) -> i32 {
        let place = self.used[0].replace(self.used[0].get() + 1);
        self.index.filter(|slip| slip.0 == place).map_or(value, |slip| slip.1(value))
    }

    fn constant(&self, value: f64) -> f64 {
        let place = self.used[1].replace(self.used[1].get() + 1);
        self.constant.filter(|slip| slip.0 == place).map_or(value, |slip| slip.1(value))
    }

    /// BT.709 in limited range, with nearest chroma.
    fn convert(&self, source: &Frame) -> Frame {
        let read = |component, x: i32, y: i32| {
            let size = source.format().component_size(component, source.size());
            let [x, y] = [x.clamp(0, size.width() as i32 - 1), y.clamp(0, size.height() as i32 - 1)];
            f64::from(source.host().unwrap().sample(component, x as usize, y as usize))
        };
        drawn(source.size(), |x, y| {
            self.used.iter().for_each(|used| used.set(0));
            let (x, y) = (self.index(x as i32), self.index(y as i32));
            let luma = (read(0, self.index(x), self.index(y)) - self.constant(16.0)) * self.constant(1.164384);
            let (column, row) = (self.index(x / 2), self.index(y / 2));
            let u = read(1, self.index(column), self.index(row)) - self.constant(128.0);
            let v = read(2, self.index(column), self.index(row)) - self.constant(128.0);
            let green = luma - self.constant(0.213249) * u - self.constant(0.532909) * v;
            let rgb = [luma + self.constant(1.792741) * v, green, luma + self.constant(2.112402) * u];
            let white = self.constant(255.0).abs();
            rgb.map(|value| value.clamp(0.0, white).round() as u16 & 255)
        })
    }
}

#[test]
fn no_mutant_of_a_right_converter_is_called_correct() {
    let options = RawOptions { size: Some(size("162x98")), ..RawOptions::default() };
    let source = Pattern::Diagnostic.render(&options, &ColorSettings::default()).unwrap();
    let mutation = |index, constant| Mutation { index, constant, used: Default::default() };
    let original = mutation(None, None);
    let right = original.convert(&source);
    assert_eq!(explain(&source, &right).headline(), "Correct (nearest chroma)");

    let [indices, constants] = original.used.map(Cell::into_inner);
    let of_indices = (0..indices).flat_map(|place| {
        INDEX_SLIPS.map(|(name, slip)| (format!("index {place} {name}"), mutation(Some((place, slip)), None)))
    });
    let of_constants = (0..constants).flat_map(|place| {
        CONSTANT_SLIPS.map(|(name, slip)| (format!("constant {place} {name}"), mutation(None, Some((place, slip)))))
    });
    let mutants: Vec<_> =
        of_indices.chain(of_constants).map(|(name, mutation)| (name, mutation.convert(&source))).collect();
    let is_changed = |(_, theirs): &&(String, Frame)| bytes_of(theirs) != bytes_of(&right);
    assert_eq!((mutants.len(), mutants.iter().filter(is_changed).count()), (107, 106));
    let survivors: Vec<_> = sampled(mutants.iter().filter(is_changed))
        .filter(|(_, theirs)| explain(&source, theirs).verdict == Verdict::Correct)
        .collect();
    assert_eq!(survivors.iter().map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}
