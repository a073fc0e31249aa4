//! Describes the scores as a sum of points per criterion.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::Column;
use crate::domain::{Level, Scale};
use crate::scoring::solve::nearest;

/// Shares points between criteria that always occur together.
const RIDGE: f64 = 0.01;

/// A score is about `base` plus each criterion's points times its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    pub base: f64,
    /// By criterion name, the largest first, to a tenth of a point.
    pub each: Vec<(String, f64)>,
    /// How many scored records have a value for every criterion.
    pub matches: u32,
    /// For how many of those the sum rounds to their score.
    pub agreeing: u32,
}

/// The least-squares points, or `None` when no scored record has been measured.
pub fn points(columns: &[Column], scores: &[Level], scale: &Scale) -> Option<Points> {
    let measured = |at: &usize| columns.iter().all(|column| column.values[*at].is_some());
    let rows = (0..scores.len()).filter(measured).collect_vec();
    if rows.is_empty() || columns.is_empty() {
        return None;
    }
    let values = DMatrix::from_fn(rows.len(), columns.len() + 1, |row, column| {
        let number = |it: &Column| Some(it.criterion.kind.number(it.values[rows[row]]?));
        columns.get(column).and_then(number).unwrap_or(1.0)
    });
    let level = |row: &usize| scores[*row];
    let wanted = rows.iter().map(|row| scale.points(level(row).0.into()));
    let mut normal = values.tr_mul(&values);
    (0..columns.len()).for_each(|at| normal[(at, at)] += RIDGE);
    let fitted =
        normal.cholesky()?.solve(&values.tr_mul(&DVector::from_iterator(rows.len(), wanted)));
    let fitted = fitted.map(|points| (points * 10.0).round() / 10.0 + 0.0);

    let as_level = |sum: &f64| nearest((sum - scale.points(0.0)) / scale.step(), scale.width());
    let sums = &values * &fitted;
    let agreeing = sums.iter().zip(&rows).filter(|(sum, row)| as_level(sum) == level(row)).count();
    let each = columns
        .iter()
        .zip(&fitted)
        .map(|(column, &points)| (column.criterion.name.clone(), points));
    Some(Points {
        base: fitted[columns.len()],
        each: each.sorted_by(|a, b| b.1.abs().total_cmp(&a.1.abs())).collect(),
        matches: rows.len() as u32,
        agreeing: agreeing as u32,
    })
}
