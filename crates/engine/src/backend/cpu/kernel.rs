//! Matrix products. All of the project's `unsafe` is here.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m512i, _MM_HINT_T1, _mm_prefetch};

use rayon::prelude::*;

#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{
    Rows,
    packing::{Block, Line, Packed, STRIP, Strip, TILE},
};
use crate::Device;

/// The outputs of two strips, for the rows of one tile.
pub type Sums = [[[f32; STRIP]; 2]; TILE];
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
            Device::Avx512 if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni") => {
                Some(Self(if x86::adds_beside_products() { x86::avx512::<true> } else { x86::avx512::<false> }))
            }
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
                let place = |row: usize| out.0.wrapping_add((tile * TILE + row) * width + column);
                #[cfg(target_arch = "x86_64")]
                for line in (0..count).flat_map(|row| [place(row), place(row).wrapping_add(STRIP)]) {
                    // SAFETY: every x86-64 CPU has the instruction, and it reads nothing.
                    unsafe { _mm_prefetch::<_MM_HINT_T1>(line.cast()) };
                }
                // SAFETY: `for_device` saw that the CPU has the kernel's instructions.
                unsafe { (self.0)(blocks, count, strips, upcoming, &mut sums) };
                for (row, sums) in sums[..count].iter().enumerate() {
                    // SAFETY: the row is below `rows`, and the columns are this panel's and below `width`.
                    unsafe { place(row).copy_from(sums.as_flattened().as_ptr(), (2 * STRIP).min(width - column)) };
                }
            }
        });
        // SAFETY: the tiles cover every row, and the panels every column.
        unsafe { values.set_len(rows * width) };
        Rows { values, width }
    }
}

/// `_mm512_dpwssd_epi32`, which the compiler would split into two instructions that take longer.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
#[inline]
pub fn dot_pairs(mut sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: it touches only these registers, and the CPU has the features that this function needs.
    unsafe {
        std::arch::asm!("vpdpwssd {}, {}, {}", inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b, options(pure, nomem, nostack, preserves_flags));
    }
    sum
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
        #[cfg(target_arch = "x86_64")]
        let kernels = kernels.chain(
            Kernel::for_device(Device::Avx512)
                .into_iter()
                .flat_map(|_| [Kernel(x86::avx512::<true>), Kernel(x86::avx512::<false>)]),
        );
        let products = kernels.map(|kernel| kernel.multiply(&pack_input(&input), input.count(), &packed).values);
        let check = |product: &Vec<f32>| {
            assert_eq!(product.len(), plain.values.len());
            for (at, (got, want)) in product.iter().zip(&plain.values).enumerate() {
                let bound = 6e-4 * length(input.row(at / plain.width)) * length(weights.row(at % plain.width));
                assert!((got - want).abs() <= bound, "{got} against {want}, at {at} of width {width}");
            }
        };
        products.inspect(check).collect()
    }

    #[test]
    fn kernels_agree_with_the_library_and_with_each_other_on_ragged_shapes() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..60 {
            let (rows, outputs, width) = (rng.random_range(1..30), rng.random_range(1..100), rng.random_range(1..1200));
            // The fifth power gives outliers, as activations have.
            let mut draw = |count: usize| (0..count).map(|_| rng.random_range(-3.0f32..3.0).powi(5)).collect();
            let products = products(draw(rows * width), draw(outputs * width), width);
            assert!(products.windows(2).all(|pair| pair[0] == pair[1]));
        }
    }

    #[test]
    fn the_largest_possible_sums_do_not_overflow() {
        for width in [1, 2, 3, 8, 511, 512, 513, 2048] {
            for value in [0.0, 1e-6, 1.0, -7e4] {
                products(vec![value; width], vec![value; width], width);
                products(vec![value; width], vec![-value; width], width);
            }
        }
    }
}
