//! Bradley-Terry strengths with ties, a side term and features, by Newton's method.
//!
//! A text's strength is what its features predict plus a normal residual. `a` beats `b` with
//! chance `logistic(a - b + side - tie)`. Each Newton step is solved by conjugate gradients over
//! the list of comparisons, so time and memory grow with that list alone.

use super::agreement::dot;
use super::duels::{Duel, logistic};
use crate::domain::MarginScale;

/// The residual's starting deviation, in log-odds, and how many texts' worth that guess counts for.
const RESIDUAL_GUESS: (f64, f64) = (1.7, 10.0);
/// Sparse graphs understate the residual, which would hand the ranking to the features.
const RESIDUAL_RANGE: (f64, f64) = (1.7, 4.0);
const SIDE_PRECISION: f64 = 2.0;
/// The first steps also tune the residual's deviation and the width of a tie.
const TUNING_STEPS: usize = 6;
const MOST_STEPS: usize = 60;
const MOST_GRADIENT_STEPS: usize = 200;

/// What is believed about a feature's weight before any comparison.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub mean: f64,
    pub precision: f64,
}

pub(super) struct Solution {
    pub strengths: Vec<f64>,
    pub errors: Vec<f64>,
    pub weights: Vec<f64>,
    pub residual: f64,
    pub side: f64,
    pub tie: f64,
}

/// One comparison's part in the likelihood.
#[derive(Clone, Copy)]
pub(super) struct Bout {
    won: f64,
    lost: f64,
}

impl Bout {
    pub fn new(duel: &Duel, margins: MarginScale) -> Self {
        let (won, lost) = duel.wins(margins);
        Self { won: won * f64::from(duel.weight), lost: lost * f64::from(duel.weight) }
    }

    /// The wins and the losses that a `lead` fails to explain, and the information in them.
    fn surprise(self, lead: f64, tie: f64) -> (f64, f64, f64) {
        let part = |count: f64, excess: f64| {
            let miss = if count > 0.0 { logistic(-excess) } else { 0.0 };
            (count * miss, count * miss * (1.0 - miss))
        };
        let (won, lost) = (part(self.won, lead - tie), part(self.lost, -lead - tie));
        (won.0, lost.0, won.1 + lost.1)
    }
}

/// `rows` holds each text's features, one for each prior.
pub(super) fn solve(
    duels: &[Duel],
    margins: MarginScale,
    rows: &[Vec<f64>],
    priors: &[Prior],
) -> Solution {
    let weight = |duel: &Duel| f64::from(duel.weight);
    let ties: f64 = duels.iter().filter(|duel| duel.is_tie()).map(weight).sum();
    let tie_share = ties / (duels.iter().map(weight).sum::<f64>() + 1.0);
    let mut problem = Problem {
        duels,
        bouts: duels.iter().map(|duel| Bout::new(duel, margins)).collect(),
        features: rows.concat(),
        texts: rows.len(),
        priors,
        residual: RESIDUAL_GUESS.0,
        tie: 2.0 * tie_share.min(0.99).atanh(),
    };
    let mut point = vec![0.0; rows.len() + priors.len() + 1];
    let mut local = problem.expand(&point);
    for step in 0..MOST_STEPS {
        let tuning = step < TUNING_STEPS;
        let direction = problem.newton_direction(&local, if tuning { 0.05 } else { 0.005 });
        let moved;
        (point, local, moved) = problem.advance(&point, &local, &direction);
        if tuning {
            problem.tune(&point, &local, ties);
            local = problem.expand(&point);
        } else if moved < 1e-7 {
            break;
        }
    }
    let (strengths, weights, side) = problem.parts(&point);
    Solution {
        strengths: strengths.to_vec(),
        errors: problem.variances(&local).into_iter().map(f64::sqrt).collect(),
        weights: weights.to_vec(),
        residual: problem.residual,
        side,
        tie: problem.tie,
    }
}

/// One more text's strength and error, with all else fixed. Each bout comes with the strength
/// at which the text would be level in it, and that figure's error.
pub(super) fn solve_one(
    expected: f64,
    residual: f64,
    tie: f64,
    bouts: &[(Bout, f64, f64)],
) -> (f64, f64) {
    let precision = residual.powi(-2);
    let slope = |strength: f64| {
        let pulls = bouts.iter().map(|&(bout, level, _)| bout.surprise(strength - level, tie));
        pulls.map(|(won, lost, _)| won - lost).sum::<f64>() - precision * (strength - expected)
    };
    let (mut low, mut high) = (expected - 50.0, expected + 50.0);
    while high - low > 1e-9 {
        let middle = low.midpoint(high);
        if slope(middle) > 0.0 { low = middle } else { high = middle }
    }
    let learnt = bouts.iter().map(|&(bout, level, error)| {
        through_opponent(bout.surprise(low - level, tie).2, error * error)
    });
    (low, (precision + learnt.sum::<f64>()).sqrt().recip())
}

/// A comparison tells less about a text when its opponent is itself uncertain.
fn through_opponent(information: f64, variance: f64) -> f64 {
    information / (1.0 + information * variance)
}

/// A point lists the strengths, then the features' weights, then the side term.
struct Problem<'a> {
    duels: &'a [Duel],
    bouts: Vec<Bout>,
    features: Vec<f64>,
    texts: usize,
    priors: &'a [Prior],
    residual: f64,
    tie: f64,
}

/// The log posterior near a point.
struct Local {
    gradient: Vec<f64>,
    diagonal: Vec<f64>,
    /// By comparison.
    information: Vec<f64>,
    unexplained: f64,
}

impl Problem<'_> {
    fn parts<'p>(&self, point: &'p [f64]) -> (&'p [f64], &'p [f64], f64) {
        let last = point.len() - 1;
        (&point[..self.texts], &point[self.texts..last], point[last])
    }

    fn row(&self, text: usize) -> &[f64] {
        &self.features[text * self.priors.len()..][..self.priors.len()]
    }

    fn lead(duel: &Duel, point: &[f64]) -> f64 {
        let side = point[point.len() - 1] * f64::from(duel.side);
        point[duel.a as usize] - point[duel.b as usize] + side
    }

    fn push(duel: &Duel, force: f64, into: &mut [f64]) {
        into[duel.a as usize] += force;
        into[duel.b as usize] -= force;
        into[into.len() - 1] += force * f64::from(duel.side);
    }

    /// The prior's precision matrix times a vector.
    fn prior_times(&self, vector: &[f64]) -> Vec<f64> {
        let (strengths, weights, side) = self.parts(vector);
        let precision = self.residual.powi(-2);
        let mut product = Vec::with_capacity(vector.len());
        let mut on_weights: Vec<f64> =
            weights.iter().zip(self.priors).map(|(w, prior)| w * prior.precision).collect();
        for (text, strength) in strengths.iter().enumerate() {
            let pull = precision * (strength - dot(self.row(text), weights));
            product.push(pull);
            on_weights.iter_mut().zip(self.row(text)).for_each(|(sum, x)| *sum -= pull * x);
        }
        product.extend(on_weights);
        product.push(side * SIDE_PRECISION);
        product
    }

    fn expand(&self, point: &[f64]) -> Local {
        let precision = self.residual.powi(-2);
        let mut gradient: Vec<f64> = self.prior_times(point).into_iter().map(|x| -x).collect();
        let mut diagonal = vec![precision; self.texts];
        for (slot, prior) in gradient[self.texts..].iter_mut().zip(self.priors) {
            *slot += prior.precision * prior.mean;
            // Features are standardised, so each one's squares sum to about the number of texts.
            diagonal.push(prior.precision + precision * self.texts as f64);
        }
        let mut on_side = SIDE_PRECISION;
        let mut unexplained = 0.0;
        let mut information = Vec::with_capacity(self.duels.len());
        for (duel, bout) in self.duels.iter().zip(&self.bouts) {
            let (won, lost, learnt) = bout.surprise(Self::lead(duel, point), self.tie);
            Self::push(duel, won - lost, &mut gradient);
            diagonal[duel.a as usize] += learnt;
            diagonal[duel.b as usize] += learnt;
            on_side += learnt * f64::from(duel.side.abs());
            unexplained += won + lost;
            information.push(learnt);
        }
        diagonal.push(on_side);
        Local { gradient, diagonal, information, unexplained }
    }

    fn newton_direction(&self, local: &Local, tolerance: f64) -> Vec<f64> {
        let scaled = |rest: &[f64]| -> Vec<f64> {
            rest.iter().zip(&local.diagonal).map(|(rest, scale)| rest / scale).collect()
        };
        let mut direction = vec![0.0; local.gradient.len()];
        let mut rest = local.gradient.clone();
        let mut search = scaled(&rest);
        let mut size = dot(&rest, &search);
        let enough = (size * tolerance * tolerance).max(1e-24);
        for _ in 0..MOST_GRADIENT_STEPS {
            if size <= enough {
                break;
            }
            let mut curved = self.prior_times(&search);
            for (duel, learnt) in self.duels.iter().zip(&local.information) {
                Self::push(duel, learnt * Self::lead(duel, &search), &mut curved);
            }
            let length = size / dot(&search, &curved);
            if !(length.is_finite() && length > 0.0) {
                break;
            }
            direction.iter_mut().zip(&search).for_each(|(x, along)| *x += length * along);
            rest.iter_mut().zip(&curved).for_each(|(x, along)| *x -= length * along);
            let next = scaled(&rest);
            let last_size = std::mem::replace(&mut size, dot(&rest, &next));
            search.iter_mut().zip(next).for_each(|(x, next)| *x = next + size / last_size * *x);
        }
        direction
    }

    /// Moves along a direction, less far if that overshoots. Also gives the largest single move.
    fn advance(&self, point: &[f64], local: &Local, direction: &[f64]) -> (Vec<f64>, Local, f64) {
        let largest = direction.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
        let rise = dot(&local.gradient, direction);
        let mut length = (5.0 / largest).min(1.0);
        loop {
            let next: Vec<f64> = point.iter().zip(direction).map(|(x, d)| x + length * d).collect();
            let there = self.expand(&next);
            if dot(&there.gradient, direction) >= -0.5 * rise || length * largest < 1e-6 {
                return (next, there, length * largest);
            }
            length /= 2.0;
        }
    }

    /// MacKay's update for the residual, and Hunter's for the tie.
    fn tune(&mut self, point: &[f64], local: &Local, ties: f64) {
        let (strengths, weights, _) = self.parts(point);
        let (guess, worth) = RESIDUAL_GUESS;
        let strays = (0..self.texts).map(|text| strengths[text] - dot(self.row(text), weights));
        let squares = strays.map(|stray| stray * stray).sum::<f64>() + worth * guess * guess;
        let known = self.variances(local).into_iter().map(|v| 1.0 - v / self.residual.powi(2));
        let residual = (squares / (known.sum::<f64>() + worth)).sqrt();
        self.residual = residual.clamp(RESIDUAL_RANGE.0, RESIDUAL_RANGE.1);
        let half = ties * self.tie.exp() / (local.unexplained + 1.0);
        self.tie = half.asinh().min(8.0);
    }

    fn variances(&self, local: &Local) -> Vec<f64> {
        let mut precisions = vec![self.residual.powi(-2); self.texts];
        // Repeats of one pair share an opponent, so its uncertainty counts once for them all.
        let mut information = local.information.iter();
        for pair in self.duels.chunk_by(|x, y| (x.a, x.b) == (y.a, y.b)) {
            let learnt: f64 = information.by_ref().take(pair.len()).sum();
            let (a, b) = (pair[0].a as usize, pair[0].b as usize);
            for (text, opponent) in [(a, b), (b, a)] {
                let others = (local.diagonal[opponent] - learnt).max(self.residual.powi(-2));
                precisions[text] += through_opponent(learnt, others.recip());
            }
        }
        precisions.into_iter().map(f64::recip).collect()
    }
}
