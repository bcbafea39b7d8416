//! The tensors of a checkpoint, read one at a time so that loading needs little more memory than the model.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use half::{bf16, f16};
use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};

use super::{Checkpoint, shards};
use crate::error::{Error, Result, fail};

/// The limit that the format itself sets.
const LONGEST_HEADER: u64 = 100_000_000;

pub struct Weights(HashMap<String, Stored>);

struct Stored {
    path: PathBuf,
    data_start: u64,
    info: TensorInfo,
}

/// A matrix as the checkpoint stores it. A vector is one row.
pub struct Table {
    pub rows: usize,
    pub width: usize,
    dtype: Dtype,
    bytes: Vec<u8>,
}

impl Weights {
    pub fn open(checkpoint: &Checkpoint) -> Result<Self> {
        let mut tensors = HashMap::new();
        for shard in shards(&checkpoint.folder)? {
            let path = checkpoint.folder.join(shard);
            let (data_start, metadata) = header(&path).map_err(|error| {
                Error(format!("{} is not a whole safetensors file ({error}). Fetch it again", path.display()))
            })?;
            for (name, info) in metadata.tensors() {
                // Each kind of checkpoint puts the text model under a different prefix.
                let name = name.replacen("language_model.", "", 1);
                let name = name.trim_start_matches("model.").to_owned();
                tensors.insert(name, Stored { path: path.clone(), data_start, info: info.clone() });
            }
        }
        Ok(Self(tensors))
    }

    pub fn parameters(&self) -> u64 {
        let used = self.0.iter().filter(|(name, _)| !name.starts_with("vision_tower."));
        used.map(|(_, tensor)| tensor.info.shape.iter().product::<usize>() as u64).sum()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Table> {
        let Some(Stored { path, data_start, info }) = self.0.get(name) else { fail!("the weights lack `{name}`") };
        if info.shape != shape {
            fail!("`{name}` has the shape {:?}, and config.json implies {shape:?}", info.shape);
        }
        if ![Dtype::BF16, Dtype::F16, Dtype::F32].contains(&info.dtype) {
            fail!("`{name}` is stored as {}. Use a checkpoint in bf16, f16 or f32", info.dtype);
        }
        let (start, end) = info.data_offsets;
        let mut bytes = Vec::with_capacity(end - start);
        let mut read = || {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(data_start + start as u64))?;
            file.take((end - start) as u64).read_to_end(&mut bytes)
        };
        read().map_err(Error::in_file(path))?;
        let width = shape[shape.len() - 1];
        Ok(Table { rows: shape.iter().product::<usize>() / width, width, dtype: info.dtype, bytes })
    }
}

fn header(path: &Path) -> io::Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length).min(LONGEST_HEADER);
    let metadata: Metadata = serde_json::from_reader(io::BufReader::new((&file).take(length)))?;
    let (expected, found) = (8 + length + metadata.data_len() as u64, file.metadata()?.len());
    if found != expected {
        return Err(io::Error::other(format!("{found} bytes of {expected}")));
    }
    Ok((8 + length, metadata))
}

impl Table {
    /// Appends these rows' numbers.
    #[inline(always)]
    pub fn copy_rows(&self, rows: Range<usize>, out: &mut Vec<f32>) {
        let row_bytes = self.width * self.dtype.bitsize() / 8;
        let bytes = &self.bytes[rows.start * row_bytes..rows.end * row_bytes];
        let halves = bytes.as_chunks().0.iter();
        match self.dtype {
            Dtype::BF16 => out.extend(halves.map(|&half| bf16::from_le_bytes(half).to_f32())),
            Dtype::F16 => out.extend(halves.map(|&half| f16::from_le_bytes(half).to_f32())),
            _ => out.extend(bytes.as_chunks().0.iter().map(|&single| f32::from_le_bytes(single))),
        }
    }

    pub fn to_vec(&self) -> Vec<f32> {
        let mut values = Vec::new();
        self.copy_rows(0..self.rows, &mut values);
        values
    }

    #[cfg(test)]
    pub fn of(values: &[f32], width: usize) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { rows: values.len() / width, width, dtype: Dtype::F32, bytes }
    }
}
