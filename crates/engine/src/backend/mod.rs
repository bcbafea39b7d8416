//! The arithmetic that the decoder needs, and the devices that can do it.

#[cfg(feature = "candle")]
pub mod candle;
pub mod cpu;

use std::ops::Range;

use crate::{
    checkpoint::Table,
    error::{Result, fail},
};

/// One token's place in the cache of keys and values.
pub type Slot = u32;

pub trait Backend: Send + Sync + 'static {
    /// Weights, laid out for products.
    type Matrix: Send + Sync;
    /// Numbers with one row for each token.
    type Rows: Clone + Send + Sync;
    /// One layer's keys and values, by slot. It grows as slots are used.
    type Cache: Default + Send + Sync;

    fn matrix(&self, table: &Table) -> Result<Self::Matrix>;
    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Self::Rows>;
    fn read(&self, rows: Self::Rows) -> Result<Vec<Vec<f32>>>;
    fn select(&self, rows: &Self::Rows, indices: &[usize]) -> Result<Self::Rows>;
    /// The input times each matrix's transpose.
    fn multiply<const N: usize>(&self, input: &Self::Rows, matrices: [&Self::Matrix; N]) -> Result<[Self::Rows; N]>;
    /// `other` has as many rows, or one for all.
    fn add(&self, rows: &mut Self::Rows, other: &Self::Rows) -> Result<()>;
    /// The RMS norm of each stretch that is as wide as `weight`: a whole row, or one head.
    fn normalise(&self, rows: &mut Self::Rows, weight: &Self::Rows, epsilon: f32) -> Result<()>;
    /// Turns the two halves of each head by the row's cosines and sines.
    fn rotate(&self, rows: &mut Self::Rows, turns: &Self::Rows) -> Result<()>;
    /// SiLU or GELU of `gate`, times `up`.
    fn gate(&self, gate: &mut Self::Rows, up: &Self::Rows, gelu: bool) -> Result<()>;
    /// Stores each row of keys and values in its slot.
    fn remember(
        &self,
        cache: &mut Self::Cache,
        keys: &Self::Rows,
        values: &Self::Rows,
        slots: &[Slot],
        head_size: usize,
    ) -> Result<()>;
    fn attend(&self, queries: &Self::Rows, cache: &Self::Cache, sight: &Sight) -> Result<Self::Rows>;
}

/// What each row of queries sees.
pub struct Sight<'a> {
    pub spans: &'a [Span<'a>],
    pub window: usize,
    pub head_size: usize,
    pub scale: f32,
}

/// Rows of queries that are the last tokens of one sequence.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub queries: usize,
    pub slots: &'a [Slot],
    pub is_generated: bool,
}

impl Sight<'_> {
    /// The positions that the token at `position` sees.
    pub fn seen_from(&self, position: usize) -> Range<usize> {
        (position + 1).saturating_sub(self.window)..position + 1
    }
}

impl Span<'_> {
    pub fn positions(&self) -> Range<usize> {
        self.slots.len() - self.queries..self.slots.len()
    }
}

/// What does the arithmetic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    /// An NVIDIA GPU, through candle. Needs the `cuda` feature.
    Cuda,
    /// An Apple GPU, through candle. Needs the `metal` feature.
    Metal,
    /// 16-bit products with AVX-512 VNNI.
    Avx512,
    /// The same products with AVX2.
    Avx2,
    /// Products in f32 on any CPU, with NEON on Arm.
    Float,
    /// The GPU code on the CPU, to test it. Needs the `candle` feature.
    Candle,
}

impl Device {
    const FASTEST_FIRST: [(Self, &str); 6] = [
        (Self::Cuda, "cuda"),
        (Self::Metal, "metal"),
        (Self::Avx512, "avx512"),
        (Self::Avx2, "avx2"),
        (Self::Float, "float"),
        (Self::Candle, "candle"),
    ];

    /// The devices that this build can use on this machine, fastest first, with their names.
    pub fn available() -> impl Iterator<Item = (Self, &'static str)> {
        Self::FASTEST_FIRST.into_iter().filter(|(device, _)| match device {
            Self::Cuda => cfg!(feature = "cuda"),
            Self::Metal => cfg!(feature = "metal"),
            Self::Candle => cfg!(feature = "candle"),
            Self::Avx512 | Self::Avx2 | Self::Float => cpu::Cpu::new(*device).is_ok(),
        })
    }

    pub(crate) fn from_env() -> Result<Self> {
        let wanted = std::env::var("EVENHAND_DEVICE").unwrap_or_default();
        match Self::available().find(|(_, name)| wanted.is_empty() || wanted.eq_ignore_ascii_case(name)) {
            Some((device, _)) => Ok(device),
            None => {
                let names: Vec<&str> = Self::available().map(|(_, name)| name).collect();
                fail!("EVENHAND_DEVICE is {wanted:?}, and this build on this machine has: {}", names.join(", "))
            }
        }
    }

    /// In the machine's own memory.
    pub(crate) fn bytes_per_weight(self) -> u64 {
        match self {
            Self::Cuda => 0,
            Self::Avx512 | Self::Avx2 => 2,
            Self::Metal | Self::Float | Self::Candle => 4,
        }
    }
}
