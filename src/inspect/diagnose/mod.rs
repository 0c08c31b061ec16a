//! Working out how an RGB picture was made from its YUV source.
