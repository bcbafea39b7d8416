//! Blocs of raters.
