//! Embedded inference.
