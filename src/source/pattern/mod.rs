//! Built-in pictures whose right values are known.
