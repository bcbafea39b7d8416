//! GPUs, through candle. All of it is in f32, so that a GPU decides as a CPU does.

use std::collections::BTreeSet;

use candle_core::{D, DType, Tensor};

use super::{Backend, Device, Sight, Slot, Span};
use crate::{
    checkpoint::Table,
    error::{Error, Result},
};

/// Sequences that attend together. Each is masked from the others' keys, so more would waste more.
const SPANS_AT_ONCE: usize = 16;

pub struct Candle(candle_core::Device);

/// Keys and values, each with a row for each slot.
#[derive(Default)]
pub struct Cache(Option<[Tensor; 2]>);

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self(format!("the device failed: {error}. If it has too little memory, set EVENHAND_DEVICE to a CPU"))
    }
}

impl Candle {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self(match device {
            Device::Cuda => candle_core::Device::new_cuda(0)?,
            Device::Metal => candle_core::Device::new_metal(0)?,
            _ => candle_core::Device::Cpu,
        }))
    }

    fn attend_together(&self, queries: &Tensor, cache: &[Tensor; 2], spans: &[Span], sight: &Sight) -> Result<Tensor> {
        let slots = Vec::from_iter(spans.iter().flat_map(|span| span.slots).copied().collect::<BTreeSet<Slot>>());
        let (rows, seen) = (queries.dim(0)?, slots.len());
        let mut mask = vec![f32::NEG_INFINITY; rows * seen];
        let views = spans.iter().flat_map(|span| span.positions().map(|at| &span.slots[sight.seen_from(at)]));
        for (row, view) in mask.chunks_mut(seen).zip(views) {
            view.iter().filter_map(|slot| slots.binary_search(slot).ok()).for_each(|column| row[column] = 0.0);
        }
        let (mask, slots) = (self.rows(mask, seen)?, Tensor::new(slots, &self.0)?);

        let by_head = |rows: &Tensor| rows.reshape((rows.dim(0)?, (), sight.head_size))?.transpose(0, 1)?.contiguous();
        let [keys, values] = cache.each_ref().map(|all| by_head(&all.index_select(&slots, 0)?));
        let (keys, values) = (keys?, values?);
        let grouped = by_head(queries)?.reshape((keys.dim(0)?, (), sight.head_size))?;
        let scores = (grouped.matmul(&keys.t()?)? * f64::from(sight.scale))?;
        let scores = scores.reshape(((), rows, seen))?.broadcast_add(&mask)?;
        let weights = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?)?.exp()?;
        let weights = weights.broadcast_div(&weights.sum_keepdim(D::Minus1)?)?;
        let mixed = weights.reshape((keys.dim(0)?, (), seen))?.matmul(&values)?;
        Ok(mixed.reshape(((), rows, sight.head_size))?.transpose(0, 1)?.reshape((rows, ()))?)
    }
}

impl Backend for Candle {
    type Matrix = Tensor;
    type Rows = Tensor;
    type Cache = Cache;

    fn matrix(&self, table: &Table) -> Result<Tensor> {
        Ok(self.rows(table.to_vec(), table.width)?.t()?)
    }

    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Tensor> {
        Ok(Tensor::from_vec(values, ((), width), &self.0)?)
    }

    fn read(&self, rows: Tensor) -> Result<Vec<Vec<f32>>> {
        Ok(rows.to_vec2()?)
    }

    fn select(&self, rows: &Tensor, indices: &[usize]) -> Result<Tensor> {
        Ok(rows.index_select(&Tensor::from_iter(indices.iter().map(|&index| index as u32), &self.0)?, 0)?)
    }

    fn multiply<const N: usize>(&self, input: &Tensor, matrices: [&Tensor; N]) -> Result<[Tensor; N]> {
        let products = matrices.iter().map(|matrix| input.matmul(matrix)).collect::<candle_core::Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| products[index].clone()))
    }

    fn add(&self, rows: &mut Tensor, other: &Tensor) -> Result<()> {
        *rows = rows.broadcast_add(other)?;
        Ok(())
    }

    fn normalise(&self, rows: &mut Tensor, weight: &Tensor, epsilon: f32) -> Result<()> {
        let stretches = rows.reshape(((), weight.dim(1)?))?;
        let size = (stretches.sqr()?.mean_keepdim(1)? + f64::from(epsilon))?.sqrt()?;
        *rows = stretches.broadcast_div(&size)?.broadcast_mul(weight)?.reshape(rows.shape())?;
        Ok(())
    }

    fn rotate(&self, rows: &mut Tensor, turns: &Tensor) -> Result<()> {
        let (count, head_size) = turns.dims2()?;
        let halves = |rows: &Tensor| rows.reshape((count, (), head_size))?.chunk(2, 2);
        let (head, turn) = (halves(rows)?, halves(turns)?);
        let first = (head[0].broadcast_mul(&turn[0])? - head[1].broadcast_mul(&turn[1])?)?;
        let second = (head[1].broadcast_mul(&turn[0])? + head[0].broadcast_mul(&turn[1])?)?;
        *rows = Tensor::cat(&[first, second], 2)?.reshape(rows.shape())?;
        Ok(())
    }

    fn gate(&self, gate: &mut Tensor, up: &Tensor, gelu: bool) -> Result<()> {
        *gate = (if gelu { gate.gelu() } else { gate.silu() }? * up)?;
        Ok(())
    }

    fn remember(&self, cache: &mut Cache, keys: &Tensor, values: &Tensor, slots: &[Slot], _: usize) -> Result<()> {
        let (needed, width) = (slots.iter().max().map_or(0, |&slot| slot as usize + 1), keys.dim(1)?);
        let held = cache.0.as_ref().map_or(Ok(0), |[keys, _]| keys.dim(0))?;
        if held < needed {
            let grown = |half: usize| {
                let larger = Tensor::zeros((needed + needed / 4, width), DType::F32, &self.0)?;
                cache.0.as_ref().map(|old| larger.slice_set(&old[half], 0, 0)).transpose()?;
                Ok::<_, Error>(larger)
            };
            cache.0 = Some([grown(0)?, grown(1)?]);
        }
        let places = Tensor::new(slots, &self.0)?.unsqueeze(1)?.broadcast_as(keys.shape())?.contiguous()?;
        for (all, new) in cache.0.iter().flatten().zip([keys, values]) {
            all.scatter_set(&places, &new.contiguous()?, 0)?;
        }
        Ok(())
    }

    fn attend(&self, queries: &Tensor, cache: &Cache, sight: &Sight) -> Result<Tensor> {
        let cache = cache.0.as_ref().expect("keys are remembered before they are attended to");
        let spans: Vec<Span> = sight.spans.iter().copied().filter(|span| span.queries > 0).collect();
        let (mut outputs, mut row) = (Vec::new(), 0);
        for spans in spans.chunks(SPANS_AT_ONCE) {
            let rows = spans.iter().map(|span| span.queries).sum();
            outputs.push(self.attend_together(&queries.narrow(0, row, rows)?, cache, spans, sight)?);
            row += rows;
        }
        Ok(Tensor::cat(&outputs, 0)?)
    }
}
