//! Whether a judge's verdicts are more consistent than chance. Only labels can show that they are right.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::function::gamma::checked_gamma_ur;

use super::agreement::{dot, moments};
use super::duels::Duel;
use crate::domain::{MarginScale, Pairing, Trust, Verdict};

const CONFIRMED_AT: f64 = 0.01;
/// In standard errors: a chance of about 0.002.
const FOLLOWS_AT: f64 = 2.9;
const DOUBTED_AT: f64 = 0.05;
/// Net wins more even than coin flips would leave come from pairs chosen to be close, as in a ladder.
const TOO_EVEN_AT: f64 = 0.9999;
/// With this many pairs of decisive comparisons that share a text, a useful judge would have shown.
const ENOUGH_LINKS: f64 = 8000.0;
const ONE_SIDED_SHARE: f64 = 0.9;
const ONE_SIDED_VERDICTS: usize = 20;
const MOSTLY_TIES: f64 = 0.8;
const FLIPS: usize = 999;
/// Past this many pairs a gamma curve stands in for the sign flips.
const MOST_PAIRS_FLIPPED: usize = 400;

pub(super) struct Check {
    pub trust: Trust,
    pub mostly_ties: bool,
}

/// What all the comparisons of one pair come to, from -1 (`b` won) to 1.
struct Lead {
    a: usize,
    b: usize,
    value: f64,
    decisive: bool,
}

/// `ratings` has each text's mean rating.
pub(super) fn check(duels: &[Duel], ratings: &[Option<f64>], margins: MarginScale) -> Check {
    let texts = ratings.len();
    let fair: Vec<&Duel> = duels.iter().filter(|d| d.pairing != Pairing::Adaptive).collect();
    if fair.is_empty() {
        let trust = if duels.is_empty() { Trust::Unchecked } else { Trust::Unconfirmed };
        return Check { trust, mostly_ties: false };
    }
    let ties = fair.iter().filter(|duel| duel.is_tie()).count();
    let mostly_ties = ties as f64 >= MOSTLY_TIES * fair.len() as f64;
    let leads = leads(&fair, margins);
    let p = p_value(&leads, texts);
    let trust = if p <= CONFIRMED_AT || follows_ratings(&leads, ratings) {
        Trust::Confirmed
    } else if mostly_ties {
        Trust::Unconfirmed
    } else if one_sided(&fair) {
        Trust::OneSided
    } else if p > DOUBTED_AT && p < TOO_EVEN_AT && links(&leads, texts) >= ENOUGH_LINKS {
        Trust::Chance
    } else {
        Trust::Unconfirmed
    };
    Check { trust, mostly_ties }
}

fn leads(duels: &[&Duel], margins: MarginScale) -> Vec<Lead> {
    let lead = |duel: &Duel| {
        let (a, b) = duel.wins(margins);
        a - b
    };
    let shown = duels.iter().filter(|duel| duel.side != 0);
    let (side, _) = moments(shown.map(|duel| lead(duel) * f64::from(duel.side)));
    let merge = |pair: &[&Duel]| {
        let weight: f64 = pair.iter().map(|duel| f64::from(duel.weight)).sum();
        let fair = |d: &&Duel| f64::from(d.weight) * (lead(d) - side * f64::from(d.side));
        Lead {
            a: pair[0].a as usize,
            b: pair[0].b as usize,
            value: pair.iter().map(fair).sum::<f64>() / weight,
            decisive: pair.iter().map(|duel| lead(duel)).sum::<f64>() != 0.0,
        }
    };
    duels.chunk_by(|x, y| (x.a, x.b) == (y.a, y.b)).map(merge).collect()
}

/// The chance that verdicts with random signs would spread the net wins as widely.
fn p_value(leads: &[Lead], texts: usize) -> f64 {
    // Renumbering keeps the flips cheap when a few texts of a large board were compared.
    let mut places = vec![None; texts];
    let mut count = 0;
    let mut place = |text: usize| {
        *places[text].get_or_insert_with(|| {
            count += 1;
            count - 1
        })
    };
    let ends: Vec<(usize, usize)> = leads.iter().map(|l| (place(l.a), place(l.b))).collect();
    let squared_sums = |values: &mut dyn Iterator<Item = f64>, sign: f64| {
        let mut sums = vec![0.0; count];
        for (&(a, b), value) in ends.iter().zip(values) {
            sums[a] += value;
            sums[b] += sign * value;
        }
        dot(&sums, &sums)
    };
    let values = || leads.iter().map(|lead| lead.value);
    let seen = squared_sums(&mut values(), -1.0);
    if leads.len() <= MOST_PAIRS_FLIPPED {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut flipped =
            || squared_sums(&mut values().map(|v| if rng.random() { v } else { -v }), -1.0);
        let as_wide = (0..FLIPS).filter(|_| flipped() >= seen - 1e-9).count();
        return (as_wide + 1) as f64 / (FLIPS + 1) as f64;
    }
    let mean = 2.0 * values().map(|v| v * v).sum::<f64>();
    let own = 2.0 * values().map(|v| v.powi(4)).sum::<f64>();
    let variance = 2.0 * (squared_sums(&mut values().map(|v| v * v), 1.0) - own);
    if variance < 1e-9 {
        return 1.0;
    }
    checked_gamma_ur(mean * mean / variance, seen * mean / variance).unwrap_or(1.0)
}

/// Ratings are asked apart from comparisons, so chance verdicts would not follow them. This needs
/// far fewer pairs than the test of net wins.
fn follows_ratings(leads: &[Lead], ratings: &[Option<f64>]) -> bool {
    let accord = |lead: &Lead| Some(lead.value * (ratings[lead.a]? - ratings[lead.b]?));
    let accords: Vec<f64> = leads.iter().filter_map(accord).collect();
    accords.iter().sum::<f64>() > FOLLOWS_AT * dot(&accords, &accords).sqrt()
}

fn one_sided(duels: &[&Duel]) -> bool {
    let decisive = duels.iter().filter(|duel| duel.side != 0 && duel.verdict != Verdict::Tie);
    let count = decisive.clone().count();
    let first = decisive.filter(|duel| (duel.verdict == Verdict::A) == (duel.side > 0)).count();
    count >= ONE_SIDED_VERDICTS && first.max(count - first) as f64 >= ONE_SIDED_SHARE * count as f64
}

fn links(leads: &[Lead], texts: usize) -> f64 {
    let mut degrees = vec![0.0; texts];
    for lead in leads.iter().filter(|lead| lead.decisive) {
        degrees[lead.a] += 1.0;
        degrees[lead.b] += 1.0;
    }
    degrees.iter().map(|degree| degree * (degree - 1.0) / 2.0).sum()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::domain::{Comparison, Estimate, Fact, Withheld};
    use crate::scoring::fixtures::*;

    #[test]
    fn a_consistent_judge_is_confirmed_by_either_test_of_net_wins() {
        assert_eq!(fitted(&judged(20, 150, right(0.9))).trust, Trust::Confirmed);
        assert_eq!(fitted(&judged(100, 800, right(0.8))).trust, Trust::Confirmed);
    }

    #[test]
    fn following_the_ratings_confirms_a_sparse_board() {
        // No two pairs share a text, so net wins can show nothing.
        let sparse = with(board(100, 5), (0..30).map(|i| beats(i + 50, i)));
        assert_eq!(fitted(&sparse).trust, Trust::Unconfirmed);
        assert_eq!(
            fitted(&with(sparse, (0..100).map(|i| rated(i, "j", i / 20)))).trust,
            Trust::Confirmed
        );
    }

    #[test]
    fn coin_flips_are_withheld_only_on_enough_evidence() {
        assert_eq!(fitted(&judged(12, 60, right(0.5))).trust, Trust::Unconfirmed);
        let fit = fitted(&judged(100, 800, right(0.5)));
        assert_eq!(fit.trust, Trust::Chance);
        assert!(fit.estimates.iter().all(|&e| e == Estimate::Withheld(Withheld::UnreliableJudge)));
    }

    #[test]
    fn one_side_is_withheld_unless_the_pairs_were_imported() {
        assert_eq!(fitted(&judged(12, 40, |_, _, _| Verdict::A)).trust, Trust::OneSided);
        assert_eq!(fitted(&with(board(12, 5), ladder(0..12))).trust, Trust::Confirmed);
    }

    #[test]
    fn an_imported_ladder_of_near_neighbours_is_not_chance() {
        let rungs = (0..400).cartesian_product(1..=4).map(|(low, gap)| beats(low + gap, low));
        assert_eq!(fitted(&with(board(404, 5), rungs)).trust, Trust::Unconfirmed);
    }

    #[test]
    fn margins_show_an_order_behind_one_sided_verdicts() {
        let shown = judged(20, 100, |_, _, _| Verdict::A);
        let timid = shown.evidence.comparisons.iter().map(|c| {
            let margin = Some(1.0 + 0.02 * (c.a.0 as f32 - c.b.0 as f32));
            Fact::Compared(Comparison { margin, ..c.clone() })
        });
        let fit = fitted(&with(board(20, 5), timid));
        assert_eq!(fit.trust, Trust::Confirmed);
        let at = positions(&fit.estimates);
        let ranked = (0..20).sorted_by(|&a, &b| at[a].total_cmp(&at[b]));
        let slips: usize = ranked.enumerate().map(|(rank, text)| rank.abs_diff(text).pow(2)).sum();
        let spearman = 1.0 - 6.0 * slips as f64 / (20.0 * 399.0);
        assert!(spearman > 0.97);
    }
}
