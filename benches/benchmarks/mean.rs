//! Figures averaged over draws.

use std::fmt;

use weighin::scoring::Agreement;

#[derive(Clone, Default)]
pub struct Mean(Vec<f64>);

impl Mean {
    pub fn add(&mut self, value: impl Into<f64>) {
        self.0.push(value.into());
    }

    pub fn get(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn with_error(&self) -> String {
        let (mean, count) = (self.get(), self.0.len() as f64);
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        format!("{mean:+.3} ± {:.3}", (squares / (count * (count - 1.0))).sqrt())
    }

    pub fn percent(&self) -> String {
        if self.0.is_empty() { "none".to_owned() } else { format!("{:.1}%", 100.0 * self.get()) }
    }

    /// The difference in each draw, for two figures from the same draws.
    pub fn less(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own - other).collect())
    }

    pub fn pooled<'a>(means: impl IntoIterator<Item = &'a Self>) -> Self {
        Self(means.into_iter().flat_map(|mean| mean.0.clone()).collect())
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.*}", f.precision().unwrap_or(3), self.get())
    }
}

/// Shown as exact match / QWK.
#[derive(Clone, Default)]
pub struct Accuracy {
    pub exact: Mean,
    pub qwk: Mean,
}

impl Accuracy {
    /// A board whose scores were all withheld counts as zero.
    pub fn add(&mut self, agreement: Option<Agreement>) {
        self.exact.add(agreement.map_or(0.0, |it| it.exact));
        self.qwk.add(agreement.and_then(|it| it.qwk).unwrap_or(0.0));
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} / {}", self.exact, self.qwk)
    }
}
