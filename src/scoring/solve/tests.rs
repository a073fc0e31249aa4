use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use super::*;

fn random_problem(random: &mut Random, units: usize, width: usize) -> Problem {
    let level = |random: &mut Random| Level::at(random.random_range(0..width));
    let unit = |_| {
        let (a, b) = (level(random), level(random));
        let bounded = Range { min: a.min(b), max: a.max(b) };
        Unit {
            position: random.random_range(-1.0..width as f64),
            size: if random.random_ratio(1, 4) { random.random_range(2..5) } else { 1 },
            counted: random.random_ratio(9, 10),
            range: if random.random_ratio(1, 3) { bounded } else { Range::whole(width) },
        }
    };
    let mut problem =
        Problem { width, units: (0..units).map(unit).collect(), ..Problem::default() };
    let records = problem.counted();
    if random.random() {
        let weights = (0..width).map(|_| random.random::<f64>()).collect_vec();
        let shares = weights.iter().map(|weight| weight / weights.iter().sum::<f64>());
        problem.target = Some(target_counts(&shares.collect_vec(), records));
    }
    for _ in 0..random.random_range(0..3) {
        let at_least = random.random_range(0..=records / 2);
        let at_most = random.random_range(at_least..=records);
        problem.quotas.push(Quota { level: level(random), at_least, at_most });
    }
    for _ in 0..random.random_range(0..3) {
        let [higher, lower] = [(); 2].map(|()| random.random_range(0..units));
        problem.orders.push(Order { higher, lower });
    }
    problem
}

fn random_edges(random: &mut Random, units: usize, count: usize) -> Vec<Edge> {
    let edge = |_| Edge {
        a: random.random_range(0..units),
        b: random.random_range(0..units),
        verdict: [Verdict::A, Verdict::A, Verdict::B, Verdict::Tie][random.random_range(0..4)],
        weight: [0.5, 1.0, 1.0, 2.0][random.random_range(0..4)],
    };
    (0..count).map(edge).collect()
}

/// How far levels are from the target, or `None` if they break a constraint. It shares no code
/// with the solvers, so that a fault there cannot hide in both.
fn misses(problem: &Problem, levels: &[Level]) -> Option<u32> {
    let placed = || problem.units.iter().zip(levels);
    let at_or_above = |level: usize| -> u32 {
        let reached = placed().filter(|(unit, at)| unit.counted && at.index() >= level);
        reached.map(|(unit, _)| unit.size).sum()
    };
    let allowed = placed().all(|(unit, &at)| unit.range.min <= at && at <= unit.range.max)
        && problem.orders.iter().all(|order| levels[order.higher] >= levels[order.lower])
        && problem.quotas.iter().all(|quota| {
            (quota.at_least..=quota.at_most).contains(&at_or_above(quota.level.index()))
        });
    let wanted = problem.target.iter().flatten().enumerate();
    let missed = wanted.map(|(at, wanted)| wanted.abs_diff(at_or_above(at) - at_or_above(at + 1)));
    allowed.then(|| missed.sum())
}

fn contradicted(edges: &[Edge], levels: &[Level]) -> f64 {
    let cost = |&Edge { a, b, verdict, weight }: &Edge| match verdict {
        Verdict::A if levels[a] <= levels[b] => weight,
        Verdict::B if levels[a] >= levels[b] => weight,
        Verdict::Tie if levels[a] != levels[b] => 2.0 * weight,
        _ => 0.0,
    };
    edges.iter().map(cost).sum::<f32>().into()
}

/// Compares a solver's answer with the best of every assignment, and says whether there was any.
/// `cost` is `None` for one ruled out.
#[track_caller]
fn check(
    problem: &Problem,
    solved: Result<Solution, Unsolved>,
    cost: impl Fn(&[Level]) -> Option<f64>,
) -> bool {
    let rank = |levels: &[Level]| Some(1e4 * f64::from(misses(problem, levels)?) + cost(levels)?);
    let choices = problem.units.iter().map(|unit| (unit.range.min.0..=unit.range.max.0).map(Level));
    let best =
        choices.multi_cartesian_product().filter_map(|levels| rank(&levels)).reduce(f64::min);
    match (solved, best) {
        (Ok(Solution { levels, status }), Some(best)) => {
            assert_eq!(status, SolverStatus::Optimal, "{problem:?}");
            let found = rank(&levels).unwrap();
            assert!((found - best).abs() < 1e-3, "{found} against {best}: {levels:?} {problem:?}");
        }
        (Err(Unsolved::Infeasible | Unsolved::Tied), None) => {}
        (solved, best) => panic!("{solved:?} against {best:?}: {problem:?}"),
    }
    best.is_some()
}

fn squared_distance(problem: &Problem, levels: &[Level]) -> f64 {
    let distance = |(unit, level): (&Unit, &Level)| {
        f64::from(unit.size) * (unit.position - f64::from(level.0)).powi(2)
    };
    problem.units.iter().zip(levels).map(distance).sum()
}

#[test]
fn calibrated_matches_brute_force() {
    let mut random = Random::seed_from_u64(1);
    let mut feasible = 0;
    for case in 0..600 {
        let problem = random_problem(&mut random, 1 + case % 6, 2 + case / 6 % 4);
        let named = |unit| problem.orders.iter().any(|o| o.higher == unit || o.lower == unit);
        let free = problem.units.iter().enumerate().filter(|(at, _)| !named(*at)).collect_vec();
        let solved = check(&problem, calibrated(&problem), |levels| {
            let inverted = free.iter().cartesian_product(&free).any(|((a, high), (b, low))| {
                (high.range, high.counted) == (low.range, low.counted)
                    && high.position > low.position
                    && levels[*a] < levels[*b]
            });
            (!inverted).then(|| squared_distance(&problem, levels))
        });
        feasible += u32::from(solved);
    }
    assert!((300..570).contains(&feasible), "{feasible}");
}

#[test]
fn agreement_matches_brute_force() {
    let mut random = Random::seed_from_u64(2);
    let mut feasible = 0;
    for case in 0..200 {
        let units = 1 + case % 6;
        let problem = random_problem(&mut random, units, 2 + case / 6 % 3);
        let edges = random_edges(&mut random, units, 3 * units);
        let cost = |levels: &[Level]| Some(contradicted(&edges, levels));
        feasible += u32::from(check(&problem, agreement(&problem, &edges), cost));
    }
    assert!((100..190).contains(&feasible), "{feasible}");
}

#[test]
fn blocks_leave_no_exchange_that_would_lower_the_distance() {
    let mut random = Random::seed_from_u64(3);
    for width in [4, 7, 21] {
        let mut problem = random_problem(&mut random, 400, width);
        problem.units.iter_mut().for_each(|unit| (unit.size, unit.counted) = (1, true));
        problem.target = Some(target_counts(&vec![1.0 / width as f64; width], 400));
        (problem.quotas, problem.orders) = Default::default();
        let Solution { levels, status } = calibrated(&problem).unwrap();
        assert_eq!((status, problem.deviation(&levels)), (SolverStatus::Optimal, 0));
        for ((a, &at_a), (b, &at_b)) in problem.units.iter().zip(&levels).tuple_combinations() {
            let exchangeable = a.range.contains(at_b) && b.range.contains(at_a);
            let inverted =
                (a.position - b.position) * (f64::from(at_a.0) - f64::from(at_b.0)) < -1e-6;
            assert!(!(exchangeable && inverted), "{a:?} at {at_a:?}, {b:?} at {at_b:?}");
        }
    }
}

#[test]
fn a_wide_scale_full_of_ties_comes_near_its_target() {
    let range = Range::whole(101);
    let unit =
        |at: u32| Unit { position: f64::from(at) / 9.0, size: 2 + at % 2, counted: true, range };
    let mut problem =
        Problem { width: 101, units: (0..400).map(unit).collect(), ..Problem::default() };
    problem.target = Some(target_counts(&[1.0 / 101.0; 101], 1000));
    let levels = calibrated(&problem).unwrap().levels;
    assert!(levels.is_sorted());
    assert!(problem.deviation(&levels) <= 20, "{}", problem.deviation(&levels));
}

#[test]
fn local_search_keeps_the_constraints_and_improves_on_the_estimates() {
    let mut random = Random::seed_from_u64(4);
    let mut solved = 0;
    for _ in 0..12 {
        let problem = random_problem(&mut random, 30, 5);
        let edges = random_edges(&mut random, 30, 150);
        let Ok(start) = calibrated(&problem) else { continue };
        let Solution { levels, status } = agreement(&problem, &edges).unwrap();
        let cost = |levels: &[Level]| edges.iter().map(|edge| edge.cost(levels)).sum::<f64>();
        assert_eq!(status, SolverStatus::BestFound);
        assert!(problem.allows(&levels) && cost(&levels) < cost(&start.levels));
        solved += 1;
    }
    assert!(solved >= 4);
}
