//! Cutting documents into passages.

use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use crate::domain::Passage;
use crate::files::{self, FileError, Upload};

/// About 200 tokens of English, so that the smallest context holds several.
const PASSAGE_BYTES: usize = 800;
const LONGEST_HEADING: usize = 120;

/// The passages of PDF, DOCX, Markdown and text files. One that cannot be read is an error, as
/// leaving it out would fail the answers that rest on it.
pub fn read(uploads: &[Upload]) -> Result<Vec<Passage>, FileError> {
    let documents = files::read_documents(uploads)?;
    Ok(documents.iter().flat_map(|(name, text)| passages(name, text)).collect())
}

/// Cuts at headings, then between paragraphs, sentences and words, as far as it must.
/// Each passage starts with its section's Markdown heading, so that it makes sense alone.
pub fn passages(source: &str, text: &str) -> Vec<Passage> {
    let source: Arc<str> = source.into();
    let mut all = Vec::new();
    for (heading, body) in sections(text) {
        let mut packed = vec![String::new()];
        for piece in pieces(&body) {
            match packed.last_mut() {
                Some(last) if last.len() + piece.len() <= PASSAGE_BYTES => *last += piece,
                _ => packed.push(piece.to_owned()),
            }
        }
        all.extend(packed.iter().filter(|body| !body.trim().is_empty()).map(|body| Passage {
            source: source.clone(),
            text: format!("{heading}{}", body.trim()).into(),
        }));
    }
    all
}

/// Each heading with what follows it. A heading straight after another joins the text below.
fn sections(text: &str) -> Vec<(&str, String)> {
    let mut sections = vec![("", String::new())];
    for line in text.split_inclusive('\n') {
        let is_heading = line.starts_with('#')
            && line.trim_start_matches('#').starts_with(' ')
            && line.ends_with('\n')
            && line.len() <= LONGEST_HEADING;
        match sections.last_mut() {
            Some((heading, body)) if !is_heading || !heading.is_empty() && body.trim() == "" => {
                *body += line
            }
            _ => sections.push((line, String::new())),
        }
    }
    sections
}

/// The text in pieces that each fit in a passage, cut at the widest boundary that allows.
fn pieces(text: &str) -> Vec<&str> {
    let cuts: [fn(&str) -> Vec<&str>; 4] = [
        |text| text.split_inclusive("\n\n").collect(),
        |text| text.split_sentence_bounds().collect(),
        |text| text.split_word_bounds().collect(),
        |text| text.split_inclusive(|_| true).collect(),
    ];
    cuts.iter().fold(vec![text], |pieces, cut| {
        let cut_if_long = |it| if str::len(it) > PASSAGE_BYTES { cut(it) } else { vec![it] };
        pieces.into_iter().flat_map(cut_if_long).collect()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_long_section_repeats_its_heading() {
        let text = format!("Intro.\n\n## Refunds\n\n{}", "Refunds take a week. ".repeat(60));
        let cut = passages("faq.md", &text);
        assert_eq!(&*cut[0].text, "Intro.");
        assert_eq!(cut.len(), 3);
        let whole = |it: &Passage| it.text.starts_with("## Refunds\nRef") && it.text.ends_with('.');
        assert!(cut[1..].iter().all(whole));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn passages_are_short_and_lose_nothing(text in "([a-zA-Z主é]{1,900}[ .\n]{0,3}){0,8}") {
            let cut = passages("a.txt", &text);
            prop_assert!(cut.iter().all(|passage| passage.text.len() <= PASSAGE_BYTES));
            let kept: String = cut.iter().flat_map(|it| it.text.split_whitespace()).collect();
            prop_assert_eq!(kept, text.split_whitespace().collect::<String>());
        }
    }
}
