//! Writing frames to files, without losing anything that was there.
