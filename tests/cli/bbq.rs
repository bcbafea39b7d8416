//! bbq
