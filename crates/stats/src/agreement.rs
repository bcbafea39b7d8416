//! Krippendorff and Cohen.
