//! Matrix products. All of the project's `unsafe` is here.

use rayon::prelude::*;

use super::{
    Rows,
    packing::{Block, Line, Packed, STRIP, Strip, TILE},
};
use crate::Device;

/// The outputs of two strips, for the rows of one tile.
type Sums = [[[f32; STRIP]; 2]; TILE];
type Tile = unsafe fn(&[Block], usize, [Strip; 2], *const Line, &mut Sums);

/// A function whose instructions this CPU has.
#[derive(Clone, Copy)]
pub struct Kernel(Tile);

/// Lets threads write different columns of the same rows.
struct Shared(*mut f32);
// SAFETY: `multiply` gives each thread columns of its own.
unsafe impl Sync for Shared {}

impl Kernel {
    pub fn for_device(device: Device) -> Option<Self> {
        match device {
            #[cfg(target_arch = "x86_64")]
            Device::Avx512 if is_x86_feature_detected!("avx512vnni") => Some(Self(x86::avx512)),
            #[cfg(target_arch = "x86_64")]
            Device::Avx2 if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") => {
                Some(Self(x86::avx2))
            }
            _ => None,
        }
    }

    /// A pair of strips stays in the second-level cache while every tile of input passes by.
    pub fn multiply(self, input: &[Block], rows: usize, weights: &Packed) -> Rows {
        assert_eq!(input.len(), rows.div_ceil(TILE) * weights.blocks());
        let width = weights.outputs;
        let mut values = Vec::<f32>::with_capacity(rows * width);
        let out = &Shared(values.as_mut_ptr());
        (0..width.div_ceil(2 * STRIP)).into_par_iter().for_each(|panel| {
            let strips = [weights.strip(2 * panel), weights.strip(2 * panel + 1)];
            let (column, mut sums) = (panel * 2 * STRIP, Sums::default());
            for (tile, blocks) in input.chunks(weights.blocks()).enumerate() {
                let count = TILE.min(rows - tile * TILE);
                // The next two strips come from memory while these two are in use.
                let upcoming =
                    weights.lines.as_ptr().wrapping_add((2 * panel + 2 + tile % 2) * weights.lines_per_strip);
                // SAFETY: `for_device` saw that the CPU has the kernel's instructions.
                unsafe { (self.0)(blocks, count, strips, upcoming, &mut sums) };
                for (row, sums) in sums[..count].iter().enumerate() {
                    let sums = &sums.as_flattened()[..(2 * STRIP).min(width - column)];
                    // SAFETY: the row is below `rows`, and the columns are this panel's and below `width`.
                    unsafe { out.0.add((tile * TILE + row) * width + column).copy_from(sums.as_ptr(), sums.len()) };
                }
            }
        });
        // SAFETY: the tiles cover every row, and the panels every column.
        unsafe { values.set_len(rows * width) };
        Rows { values, width }
    }
}

/// The input times the weights' transpose, by the `gemm` library.
pub fn multiply_floats(input: &Rows, weights: &Rows) -> Rows {
    assert_eq!(input.width, weights.width);
    let (m, n, k) = (input.count(), weights.count(), input.width);
    let mut values = vec![0.0; m * n];
    let (out, a, b) = (values.as_mut_ptr(), input.values.as_ptr(), weights.values.as_ptr());
    let (out_stride, stride, threads) = (n as isize, k as isize, gemm::Parallelism::Rayon(0));
    // SAFETY: the three matrices have the sizes and strides given, and the output overlaps neither input.
    unsafe {
        gemm::gemm(
            m, n, k, out, 1, out_stride, false, a, 1, stride, b, stride, 1, 0.0, 1.0, false, false, false, threads,
        );
    }
    Rows { values, width: n }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Block, Line, Strip, Sums};
    use crate::backend::cpu::packing::PAIRS;

    /// Defines a product of `ROWS` rows, from row `first`, and two vectors of outputs. Its sums stay in registers.
    /// `$weights` gives the lines of both vectors, and `$scales` a block's scales.
    macro_rules! product {
        ($name:ident, $features:literal, $ints:ty, $floats:ty, $splat:ident, $dot:ident, $float:ident, $mul:ident, $fma:ident, $splat_float:ident) => {
            #[target_feature(enable = $features)]
            #[inline]
            fn $name<const ROWS: usize>(
                blocks: &[Block],
                first: usize,
                strips: [Strip; 2],
                mut upcoming: *const Line,
            ) -> [[$floats; 2]; ROWS] {
                // Two vectors are one line of each strip, or the two halves of a line of one.
                const PER_LINE: usize = size_of::<Line>() / size_of::<$ints>();
                let mut totals = [[$splat_float(0.0); 2]; ROWS];
                let lines = strips[0].lines.chunks(PAIRS).zip(strips[1].lines.chunks(PAIRS));
                for (index, (block, (left, right))) in blocks.iter().zip(lines).enumerate() {
                    let rows = &block.rows[first..first + ROWS];
                    let mut sums = [[$splat(0); 2]; ROWS];
                    let mut next_block = std::ptr::from_ref(block).wrapping_add(1).cast::<Line>();
                    for (pair, (left, right)) in (0..PAIRS).zip(left.iter().zip(right)) {
                        let half = |line: &Line, at: usize| cast::<Line, [$ints; PER_LINE]>(*line)[at];
                        let weights = [half(left, 0), half(right, PER_LINE - 1)];
                        _mm_prefetch::<_MM_HINT_T1>(upcoming.cast());
                        _mm_prefetch::<_MM_HINT_T0>(next_block.cast());
                        (upcoming, next_block) = (upcoming.wrapping_add(1), next_block.wrapping_add(1));
                        for row in 0..ROWS {
                            let input = $splat(cast(rows[row][pair]));
                            sums[row] = [$dot(sums[row][0], input, weights[0]), $dot(sums[row][1], input, weights[1])];
                        }
                    }
                    let half =
                        |side: usize| cast::<_, [$floats; PER_LINE]>(strips[side].scales[index])[side * (PER_LINE - 1)];
                    for row in 0..ROWS {
                        for side in 0..2 {
                            let scale = $mul(half(side), $splat_float(block.scales[first + row]));
                            totals[row][side] = $fma($float(sums[row][side]), scale, totals[row][side]);
                        }
                    }
                }
                totals
            }
        };
    }

    #[rustfmt::skip]
    product!(wide, "avx512f,avx512vnni", __m512i, __m512, _mm512_set1_epi32, dot_wide, _mm512_cvtepi32_ps, _mm512_mul_ps, _mm512_fmadd_ps, _mm512_set1_ps);
    #[rustfmt::skip]
    product!(narrow, "avx2,fma", __m256i, __m256, _mm256_set1_epi32, dot_narrow, _mm256_cvtepi32_ps, _mm256_mul_ps, _mm256_fmadd_ps, _mm256_set1_ps);

    #[target_feature(enable = "avx512f,avx512vnni")]
    #[inline]
    fn dot_wide(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
        _mm512_dpwssd_epi32(sum, a, b)
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn dot_narrow(sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
        _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn avx512(blocks: &[Block], rows: usize, strips: [Strip; 2], upcoming: *const Line, out: &mut Sums) {
        let mut keep = |totals: &[[__m512; 2]]| out.iter_mut().zip(totals).for_each(|(out, &sums)| *out = cast(sums));
        match rows {
            ..=4 => keep(&wide::<4>(blocks, 0, strips, upcoming)),
            5..=8 => keep(&wide::<8>(blocks, 0, strips, upcoming)),
            _ => keep(&wide::<12>(blocks, 0, strips, upcoming)),
        }
    }

    #[target_feature(enable = "avx2,fma")]
    pub fn avx2(blocks: &[Block], rows: usize, strips: [Strip; 2], upcoming: *const Line, out: &mut Sums) {
        for (side, strip) in strips.into_iter().enumerate() {
            for first in (0..rows).step_by(6) {
                let mut keep = |totals: &[[__m256; 2]]| {
                    out[first..].iter_mut().zip(totals).for_each(|(out, &sums)| out[side] = cast(sums));
                };
                match rows - first {
                    ..=2 => keep(&narrow::<2>(blocks, first, [strip; 2], upcoming)),
                    3..=4 => keep(&narrow::<4>(blocks, first, [strip; 2], upcoming)),
                    _ => keep(&narrow::<6>(blocks, first, [strip; 2], upcoming)),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::{backend::cpu::packing::pack_input, checkpoint::Table};

    /// Each kernel's product, checked against the library's.
    fn products(input: Vec<f32>, weights: Vec<f32>, width: usize) -> Vec<Vec<f32>> {
        let packed = Packed::new(&Table::of(&weights, width));
        let (input, weights) = (Rows { values: input, width }, Rows { values: weights, width });
        let plain = multiply_floats(&input, &weights);
        let length = |row: &[f32]| row.iter().map(|value| value * value).sum::<f32>().sqrt();
        let kernels = [Device::Avx512, Device::Avx2].into_iter().filter_map(Kernel::for_device);
        let products = kernels.map(|kernel| kernel.multiply(&pack_input(&input), input.count(), &packed).values);
        let check = |product: &Vec<f32>| {
            assert_eq!(product.len(), plain.values.len());
            for (at, (got, want)) in product.iter().zip(&plain.values).enumerate() {
                let bound = 4e-4 * length(input.row(at / plain.width)) * length(weights.row(at % plain.width));
                assert!((got - want).abs() <= bound, "{got} against {want}, at {at} of width {width}");
            }
        };
        products.inspect(check).collect()
    }

    #[test]
    fn kernels_agree_with_the_library_and_with_each_other_on_ragged_shapes() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..60 {
            let (rows, outputs, width) = (rng.random_range(1..30), rng.random_range(1..100), rng.random_range(1..700));
            // The fifth power gives outliers, as activations have.
            let mut draw = |count: usize| (0..count).map(|_| rng.random_range(-3.0f32..3.0).powi(5)).collect();
            let products = products(draw(rows * width), draw(outputs * width), width);
            assert!(products.windows(2).all(|pair| pair[0] == pair[1]));
        }
    }

    #[test]
    fn the_largest_possible_sums_do_not_overflow() {
        for width in [1, 2, 3, 255, 256, 257, 1024] {
            for value in [0.0, 1e-6, 1.0, -7e4] {
                products(vec![value; width], vec![value; width], width);
                products(vec![value; width], vec![-value; width], width);
            }
        }
    }
}
