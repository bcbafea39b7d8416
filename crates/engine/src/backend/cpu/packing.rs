//! Numbers as 16-bit integers, laid out in the order that the kernels read them.
//!
//! Each block of a row has a scale of its own, chosen so that the block's Euclidean length just fits the root of 2³¹.
//! No dot product of two blocks can then overflow 32 bits (Cauchy-Schwarz), and a typical number keeps about 11 bits,
//! where bf16 keeps 8. Integer products run as fast as bf16 ones, and on CPUs that have no bf16. They are exact, so
//! every kernel gives the same bits.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::{
    Rows,
    vector::{self, ROUNDER, vectorised},
};
use crate::checkpoint::Table;

/// Two neighbours in a row, which one instruction multiplies and adds.
pub type Pair = [i16; 2];

/// Pairs in a block.
pub const PAIRS: usize = 256;
/// Rows of input in a tile.
pub const TILE: usize = 12;
/// Outputs in a strip of weights.
pub const STRIP: usize = 16;
/// Just under the root of 2³¹, leaving room for rounding.
const LONGEST: f32 = 46_300.0;
/// The sum of any two numbers fits 16 bits.
const LARGEST: f32 = (i16::MAX / 2) as f32;

/// About one block of each of 16 rows.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Heading {
    /// The value of one step of its integers.
    pub scales: [f32; STRIP],
    /// The dot product of its even pairs with its odd ones.
    pub inner: [i32; STRIP],
}

/// One block of each row of a tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block {
    pub rows: [[Pair; PAIRS]; TILE],
    pub heading: Heading,
}

/// One pair of weights for each output of a strip: a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [Pair; STRIP]);

/// Weights in an even number of strips, each with an even number of lines.
pub struct Packed {
    pub outputs: usize,
    pub lines_per_strip: usize,
    pub lines: Vec<Line>,
    /// For each strip, for each block.
    pub headings: Vec<Heading>,
}

#[derive(Clone, Copy)]
pub struct Strip<'a> {
    pub lines: &'a [Line],
    pub headings: &'a [Heading],
}

impl Packed {
    pub fn new(table: &Table) -> Self {
        let (strips, pairs) = (table.rows.div_ceil(STRIP).next_multiple_of(2), 2 * table.width.div_ceil(4));
        let mut lines: Vec<Line> = bytemuck::zeroed_vec(strips * pairs);
        let mut headings = vec![Heading::default(); strips * pairs.div_ceil(PAIRS)];
        let strips = lines.par_chunks_mut(pairs).zip(headings.par_chunks_mut(pairs.div_ceil(PAIRS))).enumerate();
        strips.for_each_init(Vec::new, |values, (strip, (lines, headings))| {
            vectorised!({
                values.clear();
                table.copy_rows((strip * STRIP).min(table.rows)..((strip + 1) * STRIP).min(table.rows), values);
                let mut pairs = [[0; 2]; PAIRS];
                for (output, row) in values.chunks(table.width).enumerate() {
                    let blocks = row.chunks(2 * PAIRS).zip(lines.chunks_mut(PAIRS));
                    for ((block, lines), heading) in blocks.zip(&mut *headings) {
                        quantise(block, &mut pairs, heading, output);
                        lines.iter_mut().zip(&pairs).for_each(|(line, &pair)| line.0[output] = pair);
                    }
                }
            })
        });
        Self { outputs: table.rows, lines_per_strip: pairs, lines, headings }
    }

    pub fn blocks(&self) -> usize {
        self.lines_per_strip.div_ceil(PAIRS)
    }

    pub fn strip(&self, index: usize) -> Strip<'_> {
        Strip {
            lines: &self.lines[index * self.lines_per_strip..][..self.lines_per_strip],
            headings: &self.headings[index * self.blocks()..][..self.blocks()],
        }
    }
}

/// For each tile, its blocks.
pub fn pack_input(input: &Rows) -> Vec<Block> {
    let blocks_per_row = input.width.div_ceil(2 * PAIRS);
    let block = |index: usize| {
        let (first_row, start) = (index / blocks_per_row * TILE, index % blocks_per_row * 2 * PAIRS);
        let mut block = Block::zeroed();
        vectorised!(for row in 0..TILE.min(input.count() - first_row) {
            let values = &input.row(first_row + row)[start..input.width.min(start + 2 * PAIRS)];
            quantise(values, &mut block.rows[row], &mut block.heading, row);
        });
        block
    };
    (0..input.count().div_ceil(TILE) * blocks_per_row).into_par_iter().map(block).collect()
}

/// The scale is not finite if any number is not.
#[inline(always)]
fn quantise(values: &[f32], pairs: &mut [Pair; PAIRS], heading: &mut Heading, row: usize) {
    let for_length = vector::dot(values, values).sqrt() / LONGEST;
    let for_largest = vector::max(values, f32::abs) / LARGEST;
    let step = if for_largest > for_length { for_largest } else { for_length };
    // Squares of numbers this small vanish, and with them the guarantee.
    let steps_per_unit = if step > 1e-20 { step.recip() } else { 0.0 };
    let (integers, rest) = pairs.as_flattened_mut().split_at_mut(values.len());
    for (integer, value) in integers.iter_mut().zip(values) {
        *integer = (value * steps_per_unit + ROUNDER).to_bits() as i16;
    }
    rest.fill(0);
    let product = |a: i16, b: i16| i32::from(a) * i32::from(b);
    let inner = pairs.as_chunks().0.iter().map(|[even, odd]| product(even[0], odd[0]) + product(even[1], odd[1]));
    (heading.scales[row], heading.inner[row]) = (step, inner.sum());
}
