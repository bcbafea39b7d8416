//! Matched groups.
