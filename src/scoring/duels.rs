//! Comparisons in a form that no order of rows, of comparisons or of imported sides can change.

use super::agreement::moments;
use crate::domain::{Comparison, MarginScale, Pairing, TextNo, Verdict};

/// The spread given to a judge's log-odds: about that of verdicts that are right four times in five.
const MARGIN_SPREAD: f64 = 2.5;
/// Fewer margins than this say too little about their centre and spread.
const FEWEST_MARGINS: usize = 8;

/// A comparison between two places in a list of texts, with `a < b`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Duel {
    pub a: u32,
    pub b: u32,
    /// 1 when `a` was shown first, -1 when `b` was, and 0 when nobody knows.
    pub side: i8,
    pub verdict: Verdict,
    pub pairing: Pairing,
    pub weight: f32,
    margin: Option<f32>,
}

impl Duel {
    /// `None` for a comparison that says nothing: of a text with itself, or without weight.
    pub fn new(comparison: &Comparison, a: u32, b: u32) -> Option<Self> {
        let &Comparison { verdict, pairing, weight, margin, .. } = comparison;
        let side = i8::from(pairing != Pairing::Imported);
        let margin = margin.filter(|margin| margin.is_finite());
        let duel = Self { a, b, side, verdict, pairing, weight, margin };
        (a != b && weight > 0.0 && weight.is_finite())
            .then(|| if a < b { duel } else { duel.turned() })
    }

    fn turned(self) -> Self {
        let (verdict, margin) = (self.verdict.swapped(), self.margin.map(|margin| -margin));
        Self { a: self.b, b: self.a, side: -self.side, verdict, margin, ..self }
    }

    /// How much of a win each side had. A tie counts as both, as in the model of Rao and Kupper.
    pub fn wins(&self, scale: MarginScale) -> (f64, f64) {
        match (self.margin, self.verdict) {
            (Some(margin), _) => {
                let lead = f64::from(margin) - scale.centre * f64::from(self.side);
                let share = logistic(scale.gain * lead);
                (share, 1.0 - share)
            }
            (None, Verdict::A) => (1.0, 0.0),
            (None, Verdict::B) => (0.0, 1.0),
            (None, Verdict::Tie) => (1.0, 1.0),
        }
    }

    pub fn is_tie(&self) -> bool {
        self.verdict == Verdict::Tie && self.margin.is_none()
    }
}

/// The comparisons between `texts`, which are numbered by their places in that list.
pub(super) fn among<'a>(
    texts: &[TextNo],
    comparisons: impl Iterator<Item = &'a Comparison>,
) -> Vec<Duel> {
    let mut places = vec![None; texts.iter().max().map_or(0, |last| last.index() + 1)];
    for (place, text) in texts.iter().enumerate() {
        places[text.index()] = Some(place as u32);
    }
    let place = |text: TextNo| *places.get(text.index())?;
    let mut duels: Vec<Duel> =
        comparisons.filter_map(|c| Duel::new(c, place(c.a)?, place(c.b)?)).collect();
    duels.sort_unstable_by_key(|d| {
        (d.a, d.b, d.side, d.verdict, d.pairing, d.weight.to_bits(), d.margin.map(f32::to_bits))
    });
    duels
}

pub(super) fn margin_scale(duels: &[Duel]) -> MarginScale {
    let margins = duels.iter().filter_map(|d| Some((f64::from(d.margin?), f64::from(d.side))));
    if margins.clone().count() < FEWEST_MARGINS {
        return MarginScale { centre: 0.0, gain: 1.0 };
    }
    let shown = margins.clone().filter(|&(_, side)| side != 0.0);
    let (centre, _) = moments(shown.map(|(margin, side)| margin * side));
    let (square, _) = moments(margins.map(|(margin, side)| (margin - centre * side).powi(2)));
    MarginScale { centre, gain: MARGIN_SPREAD / square.sqrt().max(0.05) }
}

pub(super) fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}
