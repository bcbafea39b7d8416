//! Loops that the compiler vectorises. They give the same bits at every vector width.

/// Compiles the expression for each width of vector, and picks at run time. What it calls must be inlined.
macro_rules! vectorised {
    ($work:expr) => {
        $crate::backend::cpu::vector::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use vectorised;

/// The bound makes the closure `FnOnce` alone. Any other kind is called through a shim that is not inlined.
#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Adding this leaves a small number's nearest integer in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;
const LANES: usize = 16;

/// Folds each lane apart, then the lanes in halves. `start` must change nothing when combined.
#[inline(always)]
fn reduce(a: &[f32], b: &[f32], start: f32, term: impl Fn(f32, f32) -> f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], term(a[lane], b[lane]));
        }
    }
    // Without this the compiler works back from the last fold, and makes the loop above two lanes wide.
    let lanes = std::hint::black_box(lanes);
    let eight: [f32; 8] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 8]));
    let four: [f32; 4] = std::array::from_fn(|lane| combine(eight[lane], eight[lane + 4]));
    let total = combine(combine(four[0], four[2]), combine(four[1], four[3]));
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| combine(total, term(a, b)))
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    reduce(a, b, 0.0, |a, b| a * b, |a, b| a + b)
}

#[inline(always)]
pub fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, values, 0.0, |value, _| term(value), |a, b| a + b)
}

#[inline(always)]
pub fn max(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, values, f32::NEG_INFINITY, |value, _| term(value), |a, b| if a > b { a } else { b })
}

/// Within 3e-7 of the true value, relatively, from -87 to 87. Exactly 0 below that.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // ln 2 in two parts, the first of which multiplies exactly.
    const LN_2: (f32, f32) = (355.0 / 512.0, -2.121_944_4e-4);
    let bounded = x.clamp(-87.0, 87.0);
    let rounded = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let r = bounded - twos * LN_2.0 - twos * LN_2.1;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -87.0 { 0.0 } else { series * power }
}

#[test]
fn exp_is_close_to_the_library() {
    for x in (-8600..8600).map(|step| step as f32 / 100.0) {
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
    }
    assert_eq!((exp(0.0), exp(f32::NEG_INFINITY)), (1.0, 0.0));
    assert!(exp(f32::NAN).is_nan());
}
