//! The ILP for `agreement`, which proves the optimum on small boards.

use good_lp::{
    Constraint, Expression, ProblemVariables, Solution, SolverModel, Variable, constraint, microlp,
    variable,
};
use itertools::{Itertools, iproduct};

use super::blocks::count_rows;
use super::search::{Graph, WIN};
use super::{Problem, Unsolved};
use crate::domain::Level;

/// The best levels. `found` is returned unless something is strictly better, which keeps scores stable.
pub fn solve(
    problem: &Problem,
    graph: &Graph,
    found: Option<Vec<Level>>,
) -> Result<Vec<Level>, Unsolved> {
    let mut variables = ProblemVariables::new();
    let mut rows = Vec::new();
    let ranges = problem.units.iter().map(|unit| unit.range);
    let scores = ranges
        .map(|range| variables.add(variable().integer().min(range.min.0).max(range.max.0)))
        .collect_vec();
    let in_order = problem.orders.iter().filter(|order| order.higher != order.lower);
    rows.extend(in_order.map(|order| constraint!(scores[order.higher] >= scores[order.lower])));
    let above = counts_above(problem, &scores, &mut variables, &mut rows);
    let deviation = count_rows(problem, &above, &mut variables, &mut rows);
    let kept = kept_claims(problem, graph, &scores, &mut variables, &mut rows);

    let all_claims: i64 = graph.0.iter().flatten().flat_map(|link| link.claims).sum();
    let price = all_claims / 2 + WIN;
    let objective = kept - deviation * (price as f64 / WIN as f64);
    if let Some(levels) = &found {
        let worth = graph.kept(levels) - price * i64::from(problem.deviation(levels));
        let claims = graph.0.iter().flatten().flat_map(|link| link.claims);
        let least_gain = claims.fold(WIN, common_divisor) as f64;
        rows.push(constraint!(objective.clone() >= (worth as f64 + 0.9 * least_gain) / WIN as f64));
    }
    let solved = variables.maximise(objective).using(microlp).with_all(rows).solve();
    match (solved.map_err(Unsolved::from), found) {
        (Err(Unsolved::Infeasible), Some(levels)) => Ok(levels),
        (solved, _) => {
            let solution = solved?;
            Ok(scores.iter().map(|&score| Level(solution.value(score).round() as u8)).collect())
        }
    }
}

/// How many counted records are at or above each level that a quota or the target looks at.
fn counts_above(
    problem: &Problem,
    scores: &[Variable],
    variables: &mut ProblemVariables,
    rows: &mut Vec<Constraint>,
) -> Vec<Expression> {
    let watched = |level: &usize| {
        problem.target.is_some() || problem.quotas.iter().any(|quota| quota.level.index() == *level)
    };
    let levels = (1..problem.width).filter(watched).collect_vec();
    let mut above = vec![Expression::default(); problem.width];
    above[0] += problem.counted();
    for (unit, &score) in problem.units.iter().zip(scores) {
        let reaches = variables.add_vector(variable().binary(), levels.len());
        let mut least = Expression::default();
        let mut most = Expression::from(*levels.first().unwrap_or(&problem.width) as f64 - 1.0);
        for (at, (&level, &reached)) in levels.iter().zip(&reaches).enumerate() {
            let previous = at.checked_sub(1).map_or(0, |before| levels[before]);
            least.add_mul((level - previous) as f64, reached);
            most.add_mul((levels.get(at + 1).unwrap_or(&problem.width) - level) as f64, reached);
            above[level].add_mul(unit.count(), reached);
        }
        rows.extend(reaches.iter().tuple_windows().map(|(&low, &high)| constraint!(low >= high)));
        rows.extend([constraint!(score >= least), constraint!(score <= most)]);
    }
    above
}

/// The weight of the claims kept, with a binary for each that binds the scores by big-M.
fn kept_claims(
    problem: &Problem,
    graph: &Graph,
    scores: &[Variable],
    variables: &mut ProblemVariables,
    rows: &mut Vec<Constraint>,
) -> Expression {
    let (units, big) = (scores.len(), problem.width as f64);
    let mut kept = Expression::default();
    // Indexed [a][b]: whether a claim is kept that a beats b, and that they tie.
    let mut beats = vec![vec![Expression::default(); units]; units];
    let mut ties = beats.clone();
    for (a, b) in (0..units).tuple_combinations() {
        let Some(link) = graph.link(a, b) else { continue };
        for (claim, &weight) in link.claims.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            let holds = variables.add(variable().binary());
            kept.add_mul(weight as f64 / WIN as f64, holds);
            match claim {
                0 => beats[b][a] += holds,
                1 => (ties[a][b], ties[b][a]) = (holds.into(), holds.into()),
                _ => beats[a][b] += holds,
            }
        }
        for (high, low) in [(a, b), (b, a)] {
            let bound = beats[high][low].clone() * big + ties[a][b].clone() * (big - 1.0);
            rows.push(constraint!(scores[high] - scores[low] >= bound + (1.0 - big)));
        }
        rows.push(constraint!(beats[a][b].clone() + &beats[b][a] + &ties[a][b] <= 1));
    }
    // Big-M alone bounds almost nothing. No triangle can keep a cycle that has a win in it.
    let claimed = |from: usize, to: usize| graph.link(from, to).map_or([0; 3], |link| link.claims);
    let no_lower = |from, to| claimed(from, to)[1..].iter().any(|&weight| weight > 0);
    for (a, b, c) in iproduct!(0..units, 0..units, 0..units) {
        if claimed(a, b)[2] > 0 && no_lower(b, c) && no_lower(c, a) {
            let rest = beats[b][c].clone() + &ties[b][c] + &beats[c][a] + &ties[c][a];
            rows.push(constraint!(rest + &beats[a][b] <= 2));
        }
    }
    kept
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
