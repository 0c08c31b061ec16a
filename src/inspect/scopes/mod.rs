//! Histogram, waveform and vectorscope.
