//! The CPU. On x86, no result depends on what else is in the pass: each row's sums are taken in one fixed order.

mod attention;
#[allow(unsafe_code)]
mod kernel;
mod packing;
pub mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use kernel::Kernel;
use packing::Packed;
use rayon::prelude::*;
use vector::vectorised;

use super::{Backend, Device, Sight, Slot};
use crate::{
    checkpoint::Table,
    error::{Result, fail},
};

/// Rows that one thread takes at a time, for work that costs little per row.
const ROWS_PER_TASK: usize = 16;

/// Without a kernel of our own, products are the `gemm` library's.
pub struct Cpu(Option<Kernel>);

#[derive(Clone, Default)]
pub struct Rows {
    values: Vec<f32>,
    width: usize,
}

pub enum Matrix {
    Packed(Kernel, Packed),
    Float(Rows),
}

impl Cpu {
    pub fn new(device: Device) -> Result<Self> {
        match Kernel::for_device(device) {
            None if device != Device::Float => fail!("this build on this machine cannot use the device {device:?}"),
            kernel => Ok(Self(kernel)),
        }
    }
}

impl Rows {
    fn count(&self) -> usize {
        self.values.len() / self.width
    }

    /// A single row stands for all.
    #[inline(always)]
    fn row(&self, index: usize) -> &[f32] {
        let index = if self.values.len() == self.width { 0 } else { index };
        &self.values[index * self.width..][..self.width]
    }

    /// `change` must be inlined to be vectorised.
    fn update(&mut self, change: impl Fn(usize, &mut [f32]) + Sync) -> Result<()> {
        let rows = self.values.par_chunks_mut(self.width).with_min_len(ROWS_PER_TASK).enumerate();
        rows.for_each(|(index, row)| vectorised!(change(index, row)));
        Ok(())
    }
}

impl Backend for Cpu {
    type Matrix = Matrix;
    type Rows = Rows;
    type Cache = attention::Cache;

    fn matrix(&self, table: &Table) -> Result<Matrix> {
        Ok(match self.0 {
            Some(kernel) => Matrix::Packed(kernel, Packed::new(table)),
            None => Matrix::Float(Rows { values: table.to_vec(), width: table.width }),
        })
    }

    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Rows> {
        Ok(Rows { values, width })
    }

    fn read(&self, rows: Rows) -> Result<Vec<Vec<f32>>> {
        Ok(rows.values.par_chunks(rows.width).map(<[f32]>::to_vec).collect())
    }

    fn select(&self, rows: &Rows, indices: &[usize]) -> Result<Rows> {
        self.rows(indices.iter().flat_map(|&index| rows.row(index)).copied().collect(), rows.width)
    }

    fn multiply<const N: usize>(&self, input: &Rows, matrices: [&Matrix; N]) -> Result<[Rows; N]> {
        let mut blocks = None;
        Ok(matrices.map(|matrix| match matrix {
            Matrix::Packed(kernel, weights) => {
                kernel.multiply(blocks.get_or_insert_with(|| packing::pack_input(input)), input.count(), weights)
            }
            Matrix::Float(weights) => kernel::multiply_floats(input, weights),
        }))
    }

    fn add(&self, rows: &mut Rows, other: &Rows) -> Result<()> {
        rows.update(
            #[inline(always)]
            |index, row| row.iter_mut().zip(other.row(index)).for_each(|(value, other)| *value += other),
        )
    }

    fn normalise(&self, rows: &mut Rows, weight: &Rows, epsilon: f32) -> Result<()> {
        rows.update(
            #[inline(always)]
            |_, row| {
                for stretch in row.chunks_exact_mut(weight.width) {
                    let scale = (vector::dot(stretch, stretch) / weight.width as f32 + epsilon).sqrt().recip();
                    stretch.iter_mut().zip(&weight.values).for_each(|(value, weight)| *value *= scale * weight);
                }
            },
        )
    }

    fn rotate(&self, rows: &mut Rows, turns: &Rows) -> Result<()> {
        rows.update(
            #[inline(always)]
            |index, row| {
                let (cosines, sines) = turns.row(index).split_at(turns.width / 2);
                for head in row.chunks_exact_mut(turns.width) {
                    let (first, second) = head.split_at_mut(turns.width / 2);
                    for ((x, y), (cos, sin)) in first.iter_mut().zip(second).zip(cosines.iter().zip(sines)) {
                        (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                    }
                }
            },
        )
    }

    fn gate(&self, gate: &mut Rows, up: &Rows, gelu: bool) -> Result<()> {
        // Both are x times the logistic function of a polynomial in x.
        let (linear, cubic) = if gelu { (1.595_769, 0.071_354_814) } else { (1.0, 0.0) };
        gate.update(
            #[inline(always)]
            |index, row| {
                for (x, up) in row.iter_mut().zip(up.row(index)) {
                    *x = *x * up / (1.0 + vector::exp(-*x * (linear + cubic * *x * *x)));
                }
            },
        )
    }

    fn remember(&self, cache: &mut Self::Cache, keys: &Rows, values: &Rows, slots: &[Slot], size: usize) -> Result<()> {
        cache.remember(keys, values, slots, size);
        Ok(())
    }

    fn attend(&self, queries: &Rows, cache: &Self::Cache, sight: &Sight) -> Result<Rows> {
        Ok(cache.attend(queries, sight))
    }
}
