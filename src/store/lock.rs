use std::{
    fs::{self, File, TryLockError},
    path::Path,
};

use crate::{Error, Result, error::Place};

/// The sole right to write into a folder. The system lets go of it however the process ends.
pub struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// Creates the folder if need be.
    pub fn take(folder: &Path) -> Result<Self> {
        let unusable = |error| Place::file(folder).error(format!("cannot write here: {error}"), "name another folder");
        fs::create_dir_all(folder).map_err(unusable)?;
        let path = folder.join(".lock");
        let file = File::options().create(true).append(true).open(&path).map_err(unusable)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(Place::file(folder)
                .error("this folder is in use by another evenhand", "wait for it to end, or name another folder")),
            Err(TryLockError::Error(error)) => Err(Error::writing(&path)(error)),
        }
    }
}
