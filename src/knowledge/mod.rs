//! A knowledge base: documents cut into passages, and the passages that bear on a question.

mod passages;
mod search;

use std::sync::OnceLock;

pub use self::passages::{passages, read};
use self::search::Index;
use crate::domain::Passage;
use crate::model::generous_tokens;

/// The fence and the heading around a quoted passage.
const AROUND_PASSAGE: u64 = 12;

/// Passages in the order of their documents. It is indexed when it is first searched.
pub struct KnowledgeBase {
    passages: Vec<Passage>,
    tokens: Vec<u64>,
    index: OnceLock<Index>,
}

impl KnowledgeBase {
    pub fn new(passages: Vec<Passage>) -> Self {
        let tokens = |passage: &Passage| {
            generous_tokens(&passage.source) + generous_tokens(&passage.text) + AROUND_PASSAGE
        };
        Self { tokens: passages.iter().map(tokens).collect(), passages, index: OnceLock::new() }
    }

    pub fn passages(&self) -> &[Passage] {
        &self.passages
    }

    /// Whether all of it takes no more than `budget` tokens in a prompt.
    pub fn fits(&self, budget: u64) -> bool {
        self.tokens.iter().sum::<u64>() <= budget
    }

    /// All of it if that fits in `budget` tokens, and otherwise the passages that best match
    /// `query`. They come in the order of their documents.
    pub fn relevant(&self, query: &str, budget: u64) -> Vec<&Passage> {
        if self.fits(budget) {
            return self.passages.iter().collect();
        }
        self.within(self.index.get_or_init(|| Index::new(&self.passages)).ranked(query), budget)
    }

    /// Neighbouring passages within `budget` tokens, from the start of one of `parts` even parts.
    /// Taking each part in turn draws on all of the documents.
    pub fn stretch(&self, part: usize, parts: usize, budget: u64) -> Vec<&Passage> {
        let count = self.passages.len();
        let start = part * count / parts.max(1);
        self.within((0..count).map(|step| (start + step) % count), budget)
    }

    fn within(&self, wanted: impl IntoIterator<Item = usize>, budget: u64) -> Vec<&Passage> {
        let mut spent = 0;
        let affordable = |&at: &usize| {
            spent += self.tokens[at];
            spent <= budget
        };
        let mut taken: Vec<usize> = wanted.into_iter().take_while(affordable).collect();
        taken.sort_unstable();
        taken.into_iter().map(|at| &self.passages[at]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handbook() -> KnowledgeBase {
        let filler = (0..200).map(|n| format!("# Shop {n}\n\nThe shop opens at nine every day."));
        let facts = ["# Refunds\n\nWe refund orders within 30 days.", "# 配送\n\n送料は無料です。"];
        let sections: Vec<String> = filler.chain(facts.map(str::to_owned)).collect();
        KnowledgeBase::new(passages("handbook.md", &sections.join("\n\n")))
    }

    #[test]
    fn the_matching_passage_is_found_in_any_script() {
        let base = handbook();
        for (query, wanted) in [("Is the order refunded?", "30 days"), ("送料はいくら", "無料")]
        {
            let found = base.relevant(query, 60);
            assert!(found.len() == 1 && found[0].text.contains(wanted), "{found:?}");
        }
        assert!(base.relevant("zebra", 500).is_empty());
    }

    #[test]
    fn a_base_that_fits_is_given_whole() {
        assert_eq!(handbook().relevant("zebra", 100_000).len(), 202);
    }

    #[test]
    fn stretches_start_all_along_the_documents() {
        let base = handbook();
        let first = |part| base.stretch(part, 2, 100)[0].text.clone();
        assert!(first(0).contains("Shop 0") && first(1).contains("Shop 101"));
        assert!(KnowledgeBase::new(Vec::new()).stretch(0, 1, 100).is_empty());
    }
}
