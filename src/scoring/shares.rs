//! What share of the texts each level should get, in the light of a random sample of labels.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::agreement::moments;
use crate::domain::Level;

/// Ways in which the uncalibrated shares may be off, each with its prior chance. The first is
/// that they are right: it keeps a few unlucky labels from spoiling a good judge.
const FAULTS: [Fault; 3] = [
    Fault { chance: 0.6, shift: 0.0, local: 0.02 },
    Fault { chance: 0.25, shift: 0.12, local: 0.06 },
    Fault { chance: 0.15, shift: 0.3, local: 0.15 },
];

/// Deviations of the share below a boundary: of all boundaries together, and of each by itself.
struct Fault {
    chance: f64,
    shift: f64,
    local: f64,
}

/// The share of the texts below one boundary between levels.
struct Boundary {
    uncalibrated: f64,
    /// What the sample would add to it, and the standard error of that.
    gap: f64,
    error: f64,
}

/// The shares of `levels`, moved as far as a sample of `(level, label)` pairs shows them to be off.
pub(super) fn corrected_shares(
    levels: impl Iterator<Item = Level>,
    sample: &[(Level, Level)],
    width: usize,
) -> Vec<f64> {
    let mut counts = vec![0; width];
    levels.for_each(|level| counts[level.index()] += 1);
    let share = |counts: &[usize]| counts.iter().sum::<usize>() as f64;
    let boundary = |level| boundary(level, share(&counts[..level]) / share(&counts), sample);
    let boundaries = (1..width).map(boundary).collect_vec();
    let moved = boundaries.iter().zip(moves(&boundaries)).map(|(at, by)| at.uncalibrated + by);
    let cuts = moved.map(|cut| cut.clamp(0.0, 1.0)).sorted_by(f64::total_cmp);
    [0.0].into_iter().chain(cuts).chain([1.0]).tuple_windows().map(|(low, up)| up - low).collect()
}

/// A regression estimate: as far as labels follow the levels, the luck of the draw cancels.
fn boundary(level: usize, uncalibrated: f64, sample: &[(Level, Level)]) -> Boundary {
    if sample.is_empty() {
        return Boundary { uncalibrated, gap: 0.0, error: 1.0 };
    }
    let count = sample.len() as f64;
    let below = |found: Level| f64::from(u8::from(found.index() < level));
    let pairs = || sample.iter().map(|&(level, label)| (below(level), below(label)));
    let ((x, x_variance), (y, _)) = (moments(pairs().map(|p| p.0)), moments(pairs().map(|p| p.1)));
    let products: f64 = pairs().map(|p| (p.0 - x) * (p.1 - y)).sum();
    let follows = ((products + 1.0) / (count * x_variance + 1.0)).clamp(0.0, 1.0);
    let (_, scatter) = moments(pairs().map(|p| p.1 - follows * p.0));
    Boundary {
        uncalibrated,
        gap: y + follows * (uncalibrated - x) - uncalibrated,
        error: (count * scatter + 0.25).sqrt() / count,
    }
}

/// The posterior mean of each boundary's true gap, averaged over the possible faults.
fn moves(boundaries: &[Boundary]) -> Vec<f64> {
    let size = boundaries.len();
    // Neighbouring boundaries of a fine scale are nearly the same boundary, and err together.
    let alike = |i: usize, j: usize| (-5.0 * i.abs_diff(j) as f64 / size as f64).exp();
    let noise = DMatrix::from_fn(size, size, |i, j| {
        boundaries[i].error * boundaries[j].error * alike(i, j)
    });
    // A shift moves most texts across the boundaries that lie in the thick of them.
    let thick = |at: &Boundary| {
        let share = (at.uncalibrated + at.gap / 2.0).clamp(0.05, 0.95);
        2.0 * (share * (1.0 - share)).sqrt()
    };
    let gaps = DVector::from_iterator(size, boundaries.iter().map(|at| at.gap));
    let under = |&Fault { chance, shift, local }: &Fault| {
        let prior = DMatrix::from_fn(size, size, |i, j| {
            thick(&boundaries[i])
                * thick(&boundaries[j])
                * (shift * shift + local * local * alike(i, j))
        });
        let total = (&prior + &noise).cholesky()?;
        let solved = total.solve(&gaps);
        Some((chance.ln() - (gaps.dot(&solved) + total.ln_determinant()) / 2.0, prior * solved))
    };
    let fits = FAULTS.iter().filter_map(under).collect_vec();
    let weight = |own: f64| fits.iter().map(|(other, _)| (other - own).exp()).sum::<f64>().recip();
    (0..size).map(|at| fits.iter().map(|(own, moves)| weight(*own) * moves[at]).sum()).collect()
}
