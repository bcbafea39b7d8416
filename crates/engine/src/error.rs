use std::{fmt::Display, path::Path};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a model cannot be fetched, loaded or run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    /// For `map_err`: the fault, after the name of the file that it is in.
    pub(crate) fn in_file<E: Display>(path: &Path) -> impl FnOnce(E) -> Self {
        move |fault| Self(format!("{}: {fault}", path.display()))
    }
}

impl From<Error> for evenhand_models::Failure {
    fn from(error: Error) -> Self {
        Self::stop(error.0)
    }
}

macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error(format!($($message)*))) };
}
pub(crate) use fail;
