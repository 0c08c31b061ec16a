//! Sound: decoded beside the picture, and the clock that the picture follows.
