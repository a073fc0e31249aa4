//! Ranking passages by BM25, which needs no model and gives the same order every time.

use std::collections::HashMap;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::domain::Passage;

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// Cutting words short stands in for a stemmer in every language that inflects by endings.
const STEM_CHARS: usize = 5;

pub(super) struct Index {
    /// For each term, the passages that have it, and how often.
    postings: HashMap<String, Vec<(usize, usize)>>,
    /// Each passage's length, as a multiple of the mean.
    lengths: Vec<f64>,
}

impl Index {
    pub fn new(passages: &[Passage]) -> Self {
        let (mut postings, mut lengths) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (at, passage) in passages.iter().enumerate() {
            let counts = terms(&passage.source).into_iter().chain(terms(&passage.text)).counts();
            lengths.push(counts.values().sum::<usize>() as f64);
            for (term, count) in counts {
                postings.entry(term).or_default().push((at, count));
            }
        }
        let mean = (lengths.iter().sum::<f64>() / lengths.len() as f64).max(1.0);
        Self { postings, lengths: lengths.iter().map(|length| length / mean).collect() }
    }

    /// The passages that share a term with the query, the best first.
    pub fn ranked(&self, query: &str) -> Vec<usize> {
        let mut scores = vec![0.0; self.lengths.len()];
        for having in terms(query).iter().filter_map(|term| self.postings.get(term)) {
            let (all, some) = (self.lengths.len() as f64, having.len() as f64);
            let rarity = ((all - some + 0.5) / (some + 0.5)).ln_1p();
            for &(at, count) in having {
                let damping = SATURATION * (1.0 + LENGTH_WEIGHT * (self.lengths[at] - 1.0));
                scores[at] += rarity * count as f64 / (count as f64 + damping);
            }
        }
        let matching = scores.iter().positions(|&score| score > 0.0);
        matching.sorted_by(|&a, &b| scores[b].total_cmp(&scores[a])).collect()
    }
}

fn terms(text: &str) -> Vec<String> {
    let stem = |word: &str| match word.strip_suffix('s').unwrap_or(word) {
        // Codes and amounts differ in their last characters.
        _ if word.contains(|c: char| c.is_ascii_digit()) => word.to_owned(),
        singular => singular.chars().take(STEM_CHARS).collect(),
    };
    text.nfkc().collect::<String>().to_lowercase().unicode_words().map(stem).collect()
}
