//! Counts samples on the CPU. `kernels/scopes.cu` gives the same counts.

use rayon::prelude::*;

use super::{Bins, Counts, Scopes};
use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::Frame;

pub fn count(frame: &Frame, scopes: &mut Scopes) -> Result<()> {
    let planes = HostPlanes::new(frame)?;
    let Bins { legal, columns, level_shift } = scopes.bins;
    let components = scopes.names.len();
    let has_chroma = scopes.has_chroma;
    let Counts { waveforms, vectorscope, outside } = &mut scopes.counts[0];
    let extent = |component| {
        let size = frame.format().component_size(component, frame.size());
        (size.width() as usize, size.height() as usize)
    };
    let count_waveforms = || {
        let outputs = waveforms.par_iter_mut().zip(outside).take(components);
        outputs.enumerate().for_each(|(component, (waveform, [below, above]))| {
            let (width, height) = extent(component);
            let [lowest, highest] = legal[component].map(|code| code as u16);
            let column_of: Vec<_> = (0..width).map(|x| (x * columns as usize / width) as u8).collect();
            let mut row = vec![0; width];
            for y in 0..height {
                planes.read(component, y, &mut row);
                if let Some(view) = frame.host().filter(|view| view.format().is_float()) {
                    for value in (0..width).map(|x| view.value(component, x, y)) {
                        *below += u32::from(value < 0.0);
                        *above += u32::from(value > 1.0 || value.is_nan());
                    }
                } else {
                    *below += row.iter().map(|&sample| u32::from(sample < lowest)).sum::<u32>();
                    *above += row.iter().map(|&sample| u32::from(sample > highest)).sum::<u32>();
                }
                for (&column, &sample) in column_of.iter().zip(&row) {
                    waveform[usize::from(column)][usize::from((sample >> level_shift) as u8)] += 1;
                }
            }
        });
    };
    let count_vectorscope = || {
        let (width, height) = if has_chroma { extent(1) } else { (0, 0) };
        let (mut us, mut vs) = (vec![0; width], vec![0; width]);
        for y in 0..height {
            planes.read(1, y, &mut us);
            planes.read(2, y, &mut vs);
            for (&u, &v) in us.iter().zip(&vs) {
                vectorscope[usize::from((v >> level_shift) as u8)][usize::from((u >> level_shift) as u8)] += 1;
            }
        }
    };
    rayon::join(count_waveforms, count_vectorscope);
    Ok(())
}
