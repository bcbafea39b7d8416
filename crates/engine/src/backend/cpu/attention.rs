//! Attention over keys and values that lie anywhere in the cache.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{
    Rows,
    vector::{self, vectorised},
};
use crate::backend::{Sight, Slot, Span};

/// Tokens of a prompt that one thread takes at a time.
const TOKENS_PER_TASK: usize = 16;
/// Sums that are kept in registers at once.
const SUMS: usize = 8;

#[derive(Default)]
pub struct Cache(Vec<Head>);

/// One head's keys and values, slot after slot.
#[derive(Default, Clone)]
struct Head {
    keys: Vec<f32>,
    values: Vec<f32>,
}

struct Task<'a> {
    heads: &'a [Head],
    sight: &'a Sight<'a>,
    span: Span<'a>,
    queries: &'a [f32],
    out: &'a mut [f32],
}

impl Cache {
    pub fn remember(&mut self, keys: &Rows, values: &Rows, slots: &[Slot], size: usize) {
        let needed = slots.iter().max().map_or(0, |&slot| slot as usize + 1) * size;
        self.0.resize(keys.width / size, Head::default());
        self.0.par_iter_mut().enumerate().for_each(|(index, head)| {
            for (all, new) in [(&mut head.keys, keys), (&mut head.values, values)] {
                all.resize(needed.max(all.len()), 0.0);
                for (row, &slot) in slots.iter().enumerate() {
                    all[slot as usize * size..][..size].copy_from_slice(&new.row(row)[index * size..][..size]);
                }
            }
        });
    }

    pub fn attend(&self, queries: &Rows, sight: &Sight) -> Rows {
        let mut output = Rows { values: vec![0.0; queries.values.len()], width: queries.width };
        let (mut tasks, mut rest, mut rest_out) = (Vec::new(), &queries.values[..], &mut output.values[..]);
        for span in sight.spans {
            for first in span.positions().step_by(TOKENS_PER_TASK) {
                let end = span.slots.len().min(first + TOKENS_PER_TASK);
                let span = Span { queries: end - first, slots: &span.slots[..end], ..*span };
                let numbers = ..span.queries * queries.width;
                let (queries, out) = rest.split_off(numbers).zip(rest_out.split_off_mut(numbers)).expect("a row each");
                tasks.push(Task { heads: &self.0, sight, span, queries, out });
            }
        }
        // The method follows the kind of token, not their number, so that a reply does not depend on its batch.
        tasks.into_par_iter().with_max_len(1).for_each(|task| match task.span.is_generated {
            true => vectorised!(task.one_token()),
            false => pulp::Arch::new().dispatch(task),
        });
        output
    }
}

impl Task<'_> {
    /// For a generated token, vectors run along a head's dimensions.
    #[inline(always)]
    fn one_token(self) {
        let (size, slots) = (self.sight.head_size, &self.span.slots[self.sight.seen_from(self.span.slots.len() - 1)]);
        let group = self.queries.len() / size / self.heads.len();
        let mut weights = vec![0.0; slots.len()];
        for (index, (query, out)) in self.queries.chunks(size).zip(self.out.chunks_mut(size)).enumerate() {
            let head = &self.heads[index / group];
            for (weight, &slot) in weights.iter_mut().zip(slots) {
                *weight = vector::dot(query, &head.keys[slot as usize * size..][..size]) * self.sight.scale;
            }
            let top = vector::max(&weights, |score| score);
            weights.iter_mut().for_each(|weight| *weight = vector::exp(*weight - top));
            let total = vector::sum(&weights, |weight| weight);
            for (weight, &slot) in weights.iter().zip(slots) {
                let (share, value) = (weight / total, &head.values[slot as usize * size..][..size]);
                for (out, value) in out.as_chunks_mut::<16>().0.iter_mut().zip(value.as_chunks::<16>().0) {
                    *out = std::array::from_fn(|lane| out[lane] + share * value[lane]);
                }
            }
        }
    }
}

/// For a prompt, each lane of a vector is one query, so no sum crosses lanes and the cache needs no transposing.
impl WithSimd for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (lanes, size, zero) = (size_of::<S::f32s>() / size_of::<f32>(), self.sight.head_size, simd.splat_f32s(0.0));
        let (width, start) = (self.queries.len() / self.span.queries, self.span.positions().start);
        let group = width / size / self.heads.len();
        let (mut columns, mut weights) = (vec![zero; size], Vec::new());
        for (index, head) in self.heads.iter().enumerate() {
            // The heads of a group share their keys, so their queries share vectors.
            for first in (0..self.span.queries * group).step_by(lanes) {
                let queries = first..(first + lanes).min(self.span.queries * group);
                let place = |query: usize| query / group * width + (index * group + query % group) * size;
                let seen = |query: usize| self.sight.seen_from(start + query / group);
                for (lane, query) in queries.clone().enumerate() {
                    let column = cast_slice_mut::<_, f32>(&mut columns).chunks_exact_mut(lanes);
                    column
                        .zip(&self.queries[place(query)..][..size])
                        .for_each(|(to, x)| to[lane] = x * self.sight.scale);
                }

                let all = seen(queries.start).start..seen(queries.end - 1).end;
                let slots = &self.span.slots[all.clone()];
                scores(simd, &columns, &head.keys, slots, &mut weights);
                let flat = cast_slice_mut::<_, f32>(&mut weights);
                for (lane, query) in queries.clone().enumerate() {
                    for unseen in (all.start..seen(query).start).chain(seen(query).end..all.end) {
                        flat[(unseen - all.start) * lanes + lane] = f32::NEG_INFINITY;
                    }
                }
                let total = exponentiate(simd, &mut weights);

                mix(simd, &weights, total, &head.values, slots, &mut columns);
                for (lane, query) in queries.enumerate() {
                    let column = cast_slice::<_, f32>(&columns).chunks_exact(lanes);
                    self.out[place(query)..][..size].iter_mut().zip(column).for_each(|(out, from)| *out = from[lane]);
                }
            }
        }
    }
}

/// One vector of scores for each slot.
#[inline(always)]
fn scores<S: Simd>(simd: S, queries: &[S::f32s], keys: &[f32], slots: &[Slot], scores: &mut Vec<S::f32s>) {
    let size = queries.len();
    scores.resize(slots.len().next_multiple_of(SUMS), simd.splat_f32s(0.0));
    for (slots, scores) in slots.chunks(SUMS).zip(scores.as_chunks_mut::<SUMS>().0) {
        let mut rows = [&keys[..size]; SUMS];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = &keys[slots[at.min(slots.len() - 1)] as usize * size..][..size];
        }
        let mut sums = [simd.splat_f32s(0.0); SUMS];
        for (dimension, &query) in queries.iter().enumerate() {
            for (sum, row) in sums.iter_mut().zip(&rows) {
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(row[dimension]), query, *sum);
            }
        }
        *scores = sums;
    }
    scores.truncate(slots.len());
}

/// The softmax, short of dividing by the total, which is returned.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [S::f32s]) -> S::f32s {
    let (mut top, mut total) = (scores[0], simd.splat_f32s(0.0));
    for &score in &*scores {
        top = simd.max_f32s(top, score);
    }
    for score in &mut *scores {
        *score = simd.sub_f32s(*score, top);
    }
    for score in cast_slice_mut::<_, f32>(scores) {
        *score = vector::exp(*score);
    }
    for &weight in &*scores {
        total = simd.add_f32s(total, weight);
    }
    total
}

/// The weighted mean of the slots' values.
#[inline(always)]
fn mix<S: Simd>(simd: S, weights: &[S::f32s], total: S::f32s, values: &[f32], slots: &[Slot], out: &mut [S::f32s]) {
    let (parts, values) = (out.len() / SUMS, values.as_chunks::<SUMS>().0);
    for (part, out) in out.as_chunks_mut::<SUMS>().0.iter_mut().enumerate() {
        let mut sums = [simd.splat_f32s(0.0); SUMS];
        for (&weight, &slot) in weights.iter().zip(slots) {
            for (sum, &value) in sums.iter_mut().zip(&values[slot as usize * parts + part]) {
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(value), weight, *sum);
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out = simd.div_f32s(sum, total);
        }
    }
}
