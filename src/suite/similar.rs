//! Questions that say nearly the same, by the runs of three letters they share. It needs no
//! model and works in any script, but it misses a paraphrase in other words.

use std::collections::HashMap;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// The cosine at which two questions are flagged.
const NEAR: f64 = 0.75;

/// For each of `new`, the closest earlier text if one is near: an index into `known`, then `new`.
pub fn near_duplicates(known: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let mut having: HashMap<(char, char, char), Vec<usize>> = HashMap::new();
    let (mut sizes, mut closest) = (Vec::new(), Vec::new());
    for (at, text) in known.iter().chain(new).enumerate() {
        let runs = format!(" {} ", plain(text)).chars().tuple_windows().unique().collect_vec();
        if at >= known.len() {
            let mut shared = vec![0_u32; at];
            for &other in runs.iter().filter_map(|run| having.get(run)).flatten() {
                shared[other] += 1;
            }
            let cosine = |(other, &shared): (usize, &u32)| {
                (other, f64::from(shared) / (sizes[other] as f64 * runs.len() as f64).sqrt())
            };
            let near = shared.iter().enumerate().map(cosine).filter(|&(_, it)| it >= NEAR);
            closest.push(near.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(other, _)| other));
        }
        sizes.push(runs.len());
        runs.into_iter().for_each(|run| having.entry(run).or_default().push(at));
    }
    closest
}

/// The words alone, in lower case.
pub(super) fn plain(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_is_flagged_and_another_subject_is_not() {
        let known = ["How do I reset my password?", "返品の送料はいくらですか？"];
        let new = [
            "how can i reset my password",
            "How do I return a tent?",
            "How do I clean a stove?",
            "返品の送料はいくらですかね",
            "HOW DO I RETURN A TENT",
            "?",
        ];
        assert_eq!(near_duplicates(&known, &new), [Some(0), None, None, Some(1), Some(3), None]);
    }
}
