//! The random records on which judges are tried, and when.
//!
//! Trying the gate after every label would give a poor judge forty chances to be lucky. So it is
//! tried when the sample is complete, and then at long steps.

use std::collections::HashSet;

use super::jury::{FEWEST_LABELS, random_labels};
use crate::domain::{Board, TextNo};

const USUAL_SAMPLE: usize = 40;

/// The texts that every judge rates: those with a random label, and enough others to fill the
/// sample. A board that relies on an earlier one needs no sample of its own.
pub fn gate_sample(board: &Board) -> HashSet<TextNo> {
    let mut sample: HashSet<TextNo> = random_labels(board).iter().map(|&(text, _)| text).collect();
    if board.brief.jury.precedent.is_none() {
        // The canonical order is by hash, so its first texts are a random sample.
        let texts = board.records.canonical_texts();
        let size = first_size(board, texts.len());
        for text in texts {
            if sample.len() < size {
                sample.insert(text);
            }
        }
    }
    sample
}

/// How many texts have a random label, and how many must have one when the gate is next tried.
pub fn labels_at_next_trial(board: &Board) -> (usize, usize) {
    let given = random_labels(board).iter().map(|&(text, _)| text).collect::<HashSet<_>>().len();
    let texts = board.records.canonical_texts().len();
    let mut trials = (first_size(board, texts)..).step_by(FEWEST_LABELS);
    (given, trials.find(|&size| size > given).unwrap_or(texts).min(texts))
}

fn first_size(board: &Board, texts: usize) -> usize {
    let usual = (texts / 2).clamp(FEWEST_LABELS, USUAL_SAMPLE);
    board.brief.jury.sample.map_or(usual, |size| size as usize).min(texts)
}
