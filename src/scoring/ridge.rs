//! Ridge regression with an unpenalised intercept, solved once for every penalty.

use nalgebra::{DMatrix, DVector, SymmetricEigen};

pub(super) struct Ridge {
    /// The centred rows, in the axes of their own covariance.
    rotated: DMatrix<f64>,
    axes: SymmetricEigen<f64, nalgebra::Dyn>,
    targets: DVector<f64>,
    along_axes: DVector<f64>,
}

impl Ridge {
    /// There must be at least one row and one column.
    pub fn new(rows: &[Vec<f64>], targets: &[f64]) -> Self {
        let mut x = DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| rows[row][column]);
        for mut column in x.column_iter_mut() {
            column.add_scalar_mut(-column.mean());
        }
        let targets = DVector::from_column_slice(targets);
        let targets = targets.add_scalar(-targets.mean());
        let axes = x.tr_mul(&x).symmetric_eigen();
        let rotated = x * &axes.eigenvectors;
        Self { along_axes: rotated.tr_mul(&targets), rotated, axes, targets }
    }

    pub fn weights(&self, alpha: f64) -> Vec<f64> {
        let on_axes = self.along_axes.component_mul(&self.damping(alpha));
        (&self.axes.eigenvectors * on_axes).data.into()
    }

    /// Each row's error under a fit to all the other rows.
    pub fn held_out_errors(&self, alpha: f64) -> Vec<f64> {
        let damping = self.damping(alpha);
        let errors = &self.targets - &self.rotated * self.along_axes.component_mul(&damping);
        let leverages = self.rotated.map(|x| x * x) * damping;
        let free = 1.0 - 1.0 / errors.len() as f64;
        errors.iter().zip(&leverages).map(|(error, own)| error / (free - own).max(1e-9)).collect()
    }

    fn damping(&self, alpha: f64) -> DVector<f64> {
        self.axes.eigenvalues.map(|variance| (variance.max(0.0) + alpha).recip())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From scikit-learn 1.9.1's `Ridge(alpha=2.5)`, refitted without each row for the errors.
    #[test]
    fn weights_and_held_out_errors_match_scikit_learn() {
        let row = |i: i32| {
            vec![f64::from(i * 7 % 11) / 2.0, f64::from(i * i % 5), f64::from(i * 3 % 4) - 1.5]
        };
        let rows: Vec<_> = (0..12).map(row).collect();
        let targets: Vec<_> = (0..12).map(|i| f64::from(i * 5 % 7)).collect();
        let ridge = Ridge::new(&rows, &targets);
        let weights = [-0.240_917_251_258, -0.085_373_166_282, 0.132_124_749_509];
        let errors = [-5.982_712_608_017, 2.616_245_635_734, -0.101_871_452_282];
        for (got, expected) in [(ridge.weights(2.5), weights), (ridge.held_out_errors(2.5), errors)]
        {
            assert!(
                got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-9),
                "{got:?}"
            );
        }
    }
}
