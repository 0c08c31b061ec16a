//! Uncompressed video: raw files, Y4M and pipes.
