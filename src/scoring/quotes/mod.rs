//! Numbers a record's sentences and paragraphs, and checks a judge's quotes against them.

mod tokens;

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use self::tokens::{Token, stands_alone, tokens};
use crate::domain::{
    Citation, CriterionKey, EvidenceType, Finding, Presence, Quote, QuoteFault, QuoteRules, TextNo,
};

/// One passage may be the evidence for this many items, unless a record has too few sentences.
const MOST_USES: usize = 3;
/// A quote with no word this long is all particles.
const TELLING_LETTERS: usize = 4;
/// So many characters of a refused quote are kept.
const LONGEST_REFUSED: usize = 300;

/// A text's paragraphs and sentences, as ranges of its bytes. People number both from 1.
pub struct Outline {
    pub paragraphs: Vec<Range<usize>>,
    pub sentences: Vec<Range<usize>>,
}

/// Checks the evidence for the items of one record, remembering the passages already used.
pub struct Verifier {
    outline: Outline,
    tokens: Vec<Token>,
    rules: QuoteRules,
    most_uses: usize,
    used: Vec<Range<usize>>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let paragraphs = paragraphs(text);
        let sentences = paragraphs.iter().flat_map(|paragraph| {
            // Within a paragraph a line break is only wrapping, and not every writer uses capitals.
            let unwrapped = text[paragraph.clone()].replace(['\n', '\r'], " ").to_ascii_uppercase();
            let bounds = unwrapped.split_sentence_bound_indices();
            let range =
                |(at, it): (usize, &str)| paragraph.start + at..paragraph.start + at + it.len();
            bounds.filter_map(|sentence| trimmed(text, range(sentence))).collect_vec()
        });
        Self { sentences: sentences.collect(), paragraphs }
    }

    /// The text with `[P1]` before each paragraph and `[S1]` before each sentence.
    pub fn numbered(&self, text: &str) -> String {
        let mut sentences = self.sentences.iter().zip(1..).peekable();
        let paragraph = |(paragraph, number): (&Range<usize>, u32)| {
            let own = sentences.peeking_take_while(|(it, _)| it.end <= paragraph.end);
            let own = own.map(|(it, number)| format!("[S{number}] {}", &text[it.clone()]));
            format!("[P{number}] {}", own.format(" "))
        };
        self.paragraphs.iter().zip(1..).map(paragraph).join("\n")
    }

    /// The part that a citation names. A bare number is of the kind that the evidence calls for.
    fn unit(&self, at: &str, evidence: EvidenceType) -> Option<&Range<usize>> {
        let at = at.trim().trim_matches(['[', ']']).to_lowercase();
        let (kind, number) = at.split_at(at.find(|c: char| c.is_ascii_digit())?);
        let is_paragraph =
            kind.starts_with('p') || (kind.is_empty() && evidence == EvidenceType::SpanLevel);
        let units = match (is_paragraph, evidence) {
            (true, EvidenceType::LocalQuote) => return None,
            (true, _) => &self.paragraphs,
            (false, _) => &self.sentences,
        };
        units.get(number.parse::<usize>().ok()?.checked_sub(1)?)
    }
}

impl Verifier {
    /// `items` is the length of the checklist.
    pub fn new(text: &str, rules: QuoteRules, items: usize) -> Self {
        let outline = Outline::of(text);
        let most_uses = (2 * items).div_ceil(outline.sentences.len().max(1)).max(MOST_USES);
        Self { outline, tokens: tokens(text), rules, most_uses, used: Vec::new() }
    }

    /// How many quotes an item needs. A text of one sentence cannot give two.
    pub fn needed(&self, evidence: EvidenceType) -> usize {
        match evidence {
            EvidenceType::WeaklyGroundable => 0,
            EvidenceType::LocalQuote | EvidenceType::SpanLevel => 1,
            EvidenceType::GlobalDiagnostic => self.outline.sentences.len().clamp(1, 2),
        }
    }

    /// Counts the passages that these quotes show as used.
    pub fn spend(&mut self, quotes: &[Quote]) {
        self.used.extend(verified(quotes).cloned());
    }

    /// `own` has the quotes given so far for the same item.
    pub fn check(&self, citation: &Citation, evidence: EvidenceType, own: &[Quote]) -> Quote {
        let fresh = |found: Range<usize>| {
            let overlaps = |it: &Range<usize>| it.start < found.end && found.start < it.end;
            let mostly_shared = |it: &&Range<usize>| {
                2 * it.end.min(found.end).saturating_sub(it.start.max(found.start)) > found.len()
            };
            let worn = self.used.iter().filter(mostly_shared).count() >= self.most_uses;
            if worn || verified(own).any(overlaps) { Err(QuoteFault::Repeated) } else { Ok(found) }
        };
        match self.locate(citation, evidence).and_then(fresh) {
            Ok(bytes) => Quote::Verified(bytes),
            Err(fault) => Quote::Refused {
                words: citation.words.chars().take(LONGEST_REFUSED).collect(),
                fault,
            },
        }
    }

    /// The judge's answer on one item, with its decision cut down to what the quotes support.
    pub fn finding(
        &self,
        text: TextNo,
        item: CriterionKey,
        evidence: EvidenceType,
        claimed: Presence,
        quotes: Vec<Quote>,
        note: String,
    ) -> Finding {
        let decision = self.supported(claimed, evidence, &quotes, &note);
        let review = decision < claimed || evidence == EvidenceType::WeaklyGroundable;
        Finding { text, item, claimed, decision, quotes, note, review }
    }

    /// What the evidence bears out: nothing without a verified quote, and no more than part when
    /// it falls short of its type's rule.
    fn supported(
        &self,
        claimed: Presence,
        evidence: EvidenceType,
        quotes: &[Quote],
        diagnosis: &str,
    ) -> Presence {
        let (shown, needed) = (verified(quotes).count(), self.needed(evidence));
        let undiagnosed = evidence == EvidenceType::GlobalDiagnostic && diagnosis.trim().is_empty();
        match shown {
            _ if shown >= needed && !undiagnosed => claimed,
            0 => Presence::Absent,
            _ => claimed.min(Presence::Partial),
        }
    }

    fn locate(
        &self,
        citation: &Citation,
        evidence: EvidenceType,
    ) -> Result<Range<usize>, QuoteFault> {
        let wanted = tokens(&unnumbered(&citation.words));
        // Quotation marks, an ellipsis or a full stop at either end are the judge's own.
        let (first, last) = wanted
            .iter()
            .positions(Token::is_word)
            .minmax()
            .into_option()
            .ok_or(QuoteFault::Trivial)?;
        let wanted = &wanted[first..=last];
        let same = |run: &&[Token]| run.iter().zip(wanted).all(|(a, b)| a.folded == b.folded);
        let mut runs = self.tokens.windows(wanted.len()).filter(same).peekable();
        runs.peek().ok_or(QuoteFault::Invented)?;
        let unit = self.outline.unit(&citation.at, evidence).ok_or(QuoteFault::Misplaced)?;
        let run = runs.find(|run| holds(unit, &bytes_of(run))).ok_or(QuoteFault::Misplaced)?;
        if self.is_trivial(run) {
            return Err(QuoteFault::Trivial);
        }
        let mut weight = 0;
        let within = run.iter().take_while(|token| {
            weight += token.half_words();
            weight <= 2 * self.rules.max_words as usize
        });
        Ok(bytes_of(&run[..within.count().max(1)]))
    }

    fn is_trivial(&self, run: &[Token]) -> bool {
        let size = |tokens: &mut dyn Iterator<Item = &Token>| tokens.map(Token::half_words).sum();
        let own: usize = size(&mut run.iter());
        let sentence = self.outline.sentences.iter().find(|it| holds(it, &bytes_of(run)));
        let whole_sentence = sentence.is_some_and(|sentence| {
            own == size(&mut self.tokens.iter().filter(|token| holds(sentence, &token.bytes)))
        });
        if own == size(&mut self.tokens.iter()) || (whole_sentence && own > 2) {
            return false;
        }
        let telling = |token: &Token| {
            token.folded.chars().count() >= TELLING_LETTERS
                || token.folded.starts_with(|c: char| c.is_numeric() || stands_alone(c))
        };
        own < 2 * self.rules.min_words as usize || !run.iter().any(telling)
    }
}

pub fn verified(quotes: &[Quote]) -> impl Iterator<Item = &Range<usize>> {
    quotes.iter().filter_map(|quote| match quote {
        Quote::Verified(bytes) => Some(bytes),
        Quote::Refused { .. } => None,
    })
}

/// Whether `a` and `b` have a run of this many words in common that `unless_in` lacks.
pub fn share_a_passage(a: &str, b: &str, unless_in: &str, length: usize) -> bool {
    let words = [a, b, unless_in].map(|text| {
        tokens(text).into_iter().filter(Token::is_word).map(|token| token.folded).collect_vec()
    });
    let [a, b, known] = words.each_ref().map(|words| words.windows(length).collect::<HashSet<_>>());
    a.intersection(&b).any(|run| !known.contains(run))
}

/// Without the numbers that the prompt puts before sentences and paragraphs.
fn unnumbered(words: &str) -> String {
    let is_number = |word: &str| {
        let number = word.strip_prefix("[S").or(word.strip_prefix("[P"));
        number.and_then(|it| it.strip_suffix(']')).is_some_and(|it| it.parse::<u32>().is_ok())
    };
    words.split_whitespace().filter(|word| !is_number(word)).join(" ")
}

/// Split at blank lines or, in a text with none, at each line that does not carry on a sentence.
fn paragraphs(text: &str) -> Vec<Range<usize>> {
    let spaced = text.trim().lines().any(|line| line.trim().is_empty());
    let (mut starts, mut at) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        if words.is_empty() || (!spaced && !words.starts_with(char::is_lowercase)) {
            starts.push(at);
        }
        at += line.len();
    }
    let ranges = starts.into_iter().chain([text.len()]).tuple_windows();
    ranges.filter_map(|(start, end)| trimmed(text, start..end)).collect()
}

fn trimmed(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let part = &text[range.clone()];
    let start = range.end - part.trim_start().len();
    Some(start..start + part.trim().len()).filter(|it| !it.is_empty())
}

fn bytes_of(run: &[Token]) -> Range<usize> {
    run[0].bytes.start..run[run.len() - 1].bytes.end
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

#[cfg(test)]
mod tests;
