//! Finds the minimum of a smooth, convex function.

use std::collections::VecDeque;

/// A step that was taken, and how it changed the gradient.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// L-BFGS with a backtracking line search.
pub(super) fn minimise(loss: impl Fn(&[f64]) -> (f64, Vec<f64>), mut point: Vec<f64>, tolerance: f64) -> Vec<f64> {
    const MAX_STEPS: usize = 200;
    const MEMORY: usize = 10;
    let (mut value, mut gradient) = loss(&point);
    let mut history = VecDeque::new();
    for _ in 0..MAX_STEPS {
        if norm(&gradient) <= tolerance {
            break;
        }
        let direction = descent(&gradient, &history);
        let found = (0..12).map(|cuts| 0.25_f64.powi(cuts)).find_map(|length| {
            let next = moved(point.clone(), length, &direction);
            let (next_value, next_gradient) = loss(&next);
            (next_value < value + 1e-4 * length * dot(&gradient, &direction)).then_some((
                next,
                next_value,
                next_gradient,
            ))
        });
        // No step helps once rounding outweighs what is left to gain.
        let Some((next, next_value, next_gradient)) = found else { break };
        let (step, change) = (moved(next.clone(), -1.0, &point), moved(next_gradient.clone(), -1.0, &gradient));
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.push_front(Secant { step, change, curvature });
            history.truncate(MEMORY);
        }
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    point
}

/// The gradient, reversed and bent by the curvature seen so far. `history` has the newest first.
fn descent(gradient: &[f64], history: &VecDeque<Secant>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut amounts = Vec::new();
    for secant in history {
        let amount = dot(&secant.step, &direction) / secant.curvature;
        direction = moved(direction, -amount, &secant.change);
        amounts.push(amount);
    }
    let scale = history.front().map_or(1.0, |secant| secant.curvature / dot(&secant.change, &secant.change));
    direction.iter_mut().for_each(|part| *part *= scale);
    for (secant, amount) in history.iter().zip(amounts).rev() {
        let correction = amount - dot(&secant.change, &direction) / secant.curvature;
        direction = moved(direction, correction, &secant.step);
    }
    direction
}

fn moved(mut point: Vec<f64>, length: f64, direction: &[f64]) -> Vec<f64> {
    point.iter_mut().zip(direction).for_each(|(x, part)| *x += length * part);
    point
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}
