//! The inner loops of the products: one tile of input times two strips of weights, with the sums kept in registers.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{
    kernel::{Sums, dot_pairs},
    packing::{Block, Line, PAIRS, Strip},
};

/// `for row in 0..rows`, written out. The compiler does not unroll a loop this long, and then spills its sums.
macro_rules! for_each_row {
    ($row:ident in $rows:ident $body:block) => { for_each_row!($row in $rows $body 0 1 2 3 4 5 6 7 8 9 10 11) };
    ($row:ident in $rows:ident $body:block $($number:literal)+) => { $({ let $row: usize = $number; if $row < $rows $body })+ };
}

/// AMD's cores have four vector pipes, of which two multiply. Intel's add on the same ports that multiply.
pub fn adds_beside_products() -> bool {
    __cpuid(0).ebx == u32::from_le_bytes(*b"Auth")
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn avx512<const TRADE: bool>(
    blocks: &[Block],
    rows: usize,
    strips: [Strip; 2],
    ahead: *const Line,
    out: &mut Sums,
) {
    let mut keep = |totals: &[[__m512; 2]]| out.iter_mut().zip(totals).for_each(|(out, &sums)| *out = cast(sums));
    match rows {
        ..=4 => keep(&wide::<4, TRADE>(blocks, strips, ahead)),
        5..=8 => keep(&wide::<8, TRADE>(blocks, strips, ahead)),
        _ => keep(&wide::<12, TRADE>(blocks, strips, ahead)),
    }
}

/// With `TRADE`, two rows in three trade half of their multiplications for additions, which keeps four pipes busy:
/// a₀w₀ + a₁w₁ = (a₀ + w₁)(a₁ + w₀) − a₀a₁ − w₀w₁ (Winograd), and the headings hold the sums of the last two terms.
#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
#[inline]
#[allow(unconditional_panic, reason = "rows from `ROWS` on are written out, and never reached")]
fn wide<const ROWS: usize, const TRADE: bool>(
    blocks: &[Block],
    strips: [Strip; 2],
    mut ahead: *const Line,
) -> [[__m512; 2]; ROWS] {
    let trades = |row: usize| TRADE && !row.is_multiple_of(3);
    let mut totals = [[_mm512_setzero_ps(); 2]; ROWS];
    let lines = strips[0].lines.chunks(PAIRS).zip(strips[1].lines.chunks(PAIRS));
    for (index, (block, (left, right))) in blocks.iter().zip(lines).enumerate() {
        let mut sums = [[_mm512_setzero_si512(); 2]; ROWS];
        let mut next_block = std::ptr::from_ref(block).wrapping_add(1).cast::<Line>();
        let steps = left.as_chunks::<2>().0.iter().zip(right.as_chunks::<2>().0);
        for (step, (&left, &right)) in (0..PAIRS / 2).zip(steps) {
            let weights: [[__m512i; 2]; 2] = [cast(left), cast(right)];
            for _ in 0..2 {
                prefetch(&mut ahead, &mut next_block);
            }
            for_each_row!(row in ROWS {
                let a0 = _mm512_set1_epi32(cast(block.rows[row][2 * step]));
                let a1 = _mm512_set1_epi32(cast(block.rows[row][2 * step + 1]));
                for (sum, &[w0, w1]) in sums[row].iter_mut().zip(&weights) {
                    *sum = match trades(row) {
                        true => dot_pairs(*sum, _mm512_add_epi16(a0, w1), _mm512_add_epi16(a1, w0)),
                        false => dot_pairs(dot_pairs(*sum, a0, w0), a1, w1),
                    };
                }
            });
        }
        let headings = [&strips[0].headings[index], &strips[1].headings[index]];
        for_each_row!(row in ROWS {
            for (side, heading) in headings.into_iter().enumerate() {
                let extra = _mm512_add_epi32(cast(heading.inner), _mm512_set1_epi32(block.heading.inner[row]));
                let sum = if trades(row) { _mm512_sub_epi32(sums[row][side], extra) } else { sums[row][side] };
                let scale = _mm512_mul_ps(cast(heading.scales), _mm512_set1_ps(block.heading.scales[row]));
                totals[row][side] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sum), scale, totals[row][side]);
            }
        });
    }
    totals
}

#[target_feature(enable = "avx2,fma")]
pub fn avx2(blocks: &[Block], rows: usize, strips: [Strip; 2], ahead: *const Line, out: &mut Sums) {
    for (side, strip) in strips.into_iter().enumerate() {
        for first in (0..rows).step_by(6) {
            let mut keep = |totals: &[[__m256; 2]]| {
                out[first..].iter_mut().zip(totals).for_each(|(out, &sums)| out[side] = cast(sums));
            };
            match rows - first {
                ..=2 => keep(&narrow::<2>(blocks, first, strip, ahead)),
                3..=4 => keep(&narrow::<4>(blocks, first, strip, ahead)),
                _ => keep(&narrow::<6>(blocks, first, strip, ahead)),
            }
        }
    }
}

/// There are registers for only six rows, from row `first`, and one strip.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn narrow<const ROWS: usize>(
    blocks: &[Block],
    first: usize,
    strip: Strip,
    mut ahead: *const Line,
) -> [[__m256; 2]; ROWS] {
    let mut totals = [[_mm256_setzero_ps(); 2]; ROWS];
    for ((block, lines), heading) in blocks.iter().zip(strip.lines.chunks(PAIRS)).zip(strip.headings) {
        let (rows, mut sums) = (&block.rows[first..first + ROWS], [[_mm256_setzero_si256(); 2]; ROWS]);
        let mut next_block = std::ptr::from_ref(block).wrapping_add(1).cast::<Line>();
        for (pair, &line) in (0..PAIRS).zip(lines) {
            let weights: [__m256i; 2] = cast(line);
            prefetch(&mut ahead, &mut next_block);
            for (sums, row) in sums.iter_mut().zip(rows) {
                let input = _mm256_set1_epi32(cast(row[pair]));
                for (sum, &weights) in sums.iter_mut().zip(&weights) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(input, weights));
                }
            }
        }
        for (half, scales) in cast::<_, [__m256; 2]>(heading.scales).into_iter().enumerate() {
            for row in 0..ROWS {
                let scale = _mm256_mul_ps(scales, _mm256_set1_ps(block.heading.scales[first + row]));
                totals[row][half] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums[row][half]), scale, totals[row][half]);
            }
        }
    }
    totals
}

/// Asks for one more line of the weights and of the input that come next.
#[target_feature(enable = "sse")]
#[inline]
fn prefetch(weights: &mut *const Line, input: &mut *const Line) {
    _mm_prefetch::<_MM_HINT_T1>(weights.cast());
    _mm_prefetch::<_MM_HINT_T1>(input.cast());
    (*weights, *input) = (weights.wrapping_add(1), input.wrapping_add(1));
}
