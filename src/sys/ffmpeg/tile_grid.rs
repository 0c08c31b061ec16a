//! HEIC and AVIF pictures that are stored as a grid of tiles, with one track per tile.

use super::Demuxer;
use crate::media::format::Orientation;

#[derive(Clone, Debug)]
pub struct TileGrid {
    pub tiles: Vec<Tile>,
    /// The width and height of the picture. The tiles may extend beyond it.
    pub sides: [u32; 2],
    pub orientation: Orientation,
}

#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub track: usize,
    /// The position of the tile's top left corner in the picture.
    pub corner: [i32; 2],
}

impl Demuxer {
    /// Returns the file's primary picture, if that is a grid.
    #[cfg(ffmpeg_7_1)]
    pub fn tile_grid(&self) -> Option<TileGrid> {
        use ffmpeg_next::ffi::{AV_DISPOSITION_DEFAULT, AVStreamGroupParamsType};

        // SAFETY: the context owns its groups, and each of those its streams and the parameters of its type.
        unsafe {
            let mut groups = (0..self.raw().nb_stream_groups as usize).map(|at| &**self.raw().stream_groups.add(at));
            let group = groups.find(|group| {
                group.type_ == AVStreamGroupParamsType::AV_STREAM_GROUP_PARAMS_TILE_GRID
                    && group.disposition & AV_DISPOSITION_DEFAULT != 0
            })?;
            let grid = &*group.params.tile_grid;
            let tiles = (0..grid.nb_tiles as usize).map(|at| &*grid.offsets.add(at)).map(|tile| {
                let stream = (tile.idx < group.nb_streams).then(|| &**group.streams.add(tile.idx as usize))?;
                let corner = [tile.horizontal - grid.horizontal_offset, tile.vertical - grid.vertical_offset];
                Some(Tile { track: stream.index as usize, corner })
            });
            #[cfg(ffmpeg_8_0)]
            let orientation = super::video_facts::orientation(super::side_data::SideDataList::new(
                grid.coded_side_data,
                grid.nb_coded_side_data,
            ));
            #[cfg(not(ffmpeg_8_0))]
            let orientation = Orientation::default();
            let tiles = tiles.collect::<Option<Vec<_>>>().filter(|tiles| !tiles.is_empty())?;
            Some(TileGrid { tiles, sides: [grid.width, grid.height].map(|side| side.max(0) as u32), orientation })
        }
    }

    /// FFmpeg exports grids from 7.1 on.
    #[cfg(not(ffmpeg_7_1))]
    pub fn tile_grid(&self) -> Option<TileGrid> {
        None
    }
}
