//! Checks of the converters against the reference.
