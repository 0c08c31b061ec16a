//! Puts a tiled HEIC or AVIF picture together, in software.

use std::collections::HashMap;
use std::sync::Arc;

use super::VideoStream;
use super::bitstream::Start;
use super::feed::decode_alone;
use super::picture::frame_of;
use crate::base::{Error, Result};
use crate::frame::{Frame, FrameInfo, HostView};
use crate::media::coding::Coding;
use crate::media::format::{Layout, Size};
use crate::source::{Decoded, DecoderKind, Decoding, Nvdec, Placement, Reader};
use crate::sys::ffmpeg::{Demuxer, Probing, TileGrid};

pub struct TileReader {
    stream: Arc<VideoStream>,
    placement: Placement,
}

impl TileReader {
    pub fn new(stream: Arc<VideoStream>, decoding: &Decoding) -> Result<Self> {
        if decoding.nvdec == Nvdec::Required {
            return Err(Error::input(&stream.path, "tiled pictures are decoded in software; drop --decoder nvdec"));
        }
        Ok(Self { placement: Placement::new(decoding)?, stream })
    }

    /// Decodes the picture of each track that the grid uses.
    fn decode_tiles(&self, grid: &TileGrid) -> Result<HashMap<usize, Frame>> {
        let (stream, on_host) = (&*self.stream, Placement::new(&Decoding::on_cpu(1))?);
        let (mut demuxer, mut tiles) = (Demuxer::open(&stream.path, Probing::IfNeeded)?, HashMap::new());
        while let Some(packet) = demuxer.read()? {
            let track = packet.track();
            if grid.tiles.iter().any(|tile| tile.track == track)
                && let Some((picture, is_damaged)) = decode_alone(&stream.tracks[track], &Start::default(), packet)?
            {
                let mut tile = frame_of(picture, stream, &stream.signalling_of(0), &on_host)?;
                tile.info.is_damaged = is_damaged;
                tiles.insert(track, tile);
            }
        }
        Ok(tiles)
    }

    fn assemble(&self, grid: &TileGrid) -> Result<Frame> {
        let refuse = |cause: &str| Error::input(&self.stream.path, cause);
        let (size, tiles) = (Size::new(grid.sides[0], grid.sides[1])?, self.decode_tiles(grid)?);
        let tile_of = |track| tiles.get(&track).ok_or_else(|| refuse("a tile is missing; it is damaged or cut short"));
        let first = tile_of(grid.tiles[0].track)?;
        let layout = Layout::tight(first.format(), size);
        let (mut bytes, mut covered) = (vec![0; layout.frame_bytes()], 0);
        for place in &grid.tiles {
            let tile = tile_of(place.track)?.host().expect("tiles are decoded into host memory");
            let corner = place.corner.map(usize::try_from);
            if let ([Ok(x), Ok(y)], true) = (corner, tile.format() == layout.format()) {
                covered += paste(tile, [x, y], &layout, &mut bytes);
            }
        }
        if covered != size.pixels() {
            return Err(refuse("its tiles overlap, leave gaps or differ in format; choose one with --stream"));
        }
        let is_damaged = tiles.values().any(|tile| tile.info.is_damaged);
        Frame::from_bytes(layout, bytes, FrameInfo { is_damaged, ..first.info })
    }
}

impl Reader for TileReader {
    fn read(&mut self, _: usize, _: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let grid = self.stream.grid.as_ref().expect("this reader is made for a grid");
        let frame = self.assemble(grid).map_err(|error| error.about(&self.stream.path))?;
        Ok(Some(Decoded {
            frame: self.placement.place(frame)?,
            decoder: DecoderKind::Software,
            coding: Coding::default(),
        }))
    }
}

/// Copies the part of `tile` that lies within the picture, and returns how many pixels that is.
fn paste(tile: HostView<'_>, [x, y]: [usize; 2], layout: &Layout, bytes: &mut [u8]) -> usize {
    let (format, whole) = (layout.format(), layout.size());
    let width = tile.size().width().min(whole.width().saturating_sub(x as u32));
    let height = tile.size().height().min(whole.height().saturating_sub(y as u32));
    let Ok(visible) = Size::new(width, height) else { return 0 };
    for plane in 0..format.plane_count() {
        // The tile's offset in bytes and rows is the size of a picture that ends at its corner.
        let left = Size::new(x as u32, 1).map_or(0, |before| format.row_bytes(plane, before));
        let top = Size::new(1, y as u32).map_or(0, |above| format.rows(plane, above));
        for (row, place) in (top..format.rows(plane, whole)).take(format.rows(plane, visible)).enumerate() {
            let (from, to) = (tile.row(plane, row), &mut bytes[layout.row(plane, place)][left..]);
            let len = from.len().min(to.len());
            to[..len].copy_from_slice(&from[..len]);
        }
    }
    visible.pixels()
}
