use proptest::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::*;
use crate::domain::EvidenceType::*;
use crate::domain::QuoteFault::*;

const ESSAY: &str = "Our school should start later. Students can’t  learn — they are “worn out”.\n\n\
    We asked 120 of\nthem at the café. It is so. Yes. 学校应该晚一点开始上课。";

fn cite(at: &str, words: &str) -> Citation {
    Citation { at: at.into(), words: words.into() }
}

fn check(evidence: EvidenceType, at: &str, words: &str) -> Result<&'static str, QuoteFault> {
    match Verifier::new(ESSAY, QuoteRules::default(), 4).check(&cite(at, words), evidence, &[]) {
        Quote::Verified(bytes) => Ok(&ESSAY[bytes]),
        Quote::Refused { fault, .. } => Err(fault),
    }
}

#[test]
fn sentences_and_paragraphs_are_numbered_through_the_text() {
    let numbered = |text| Outline::of(text).numbered(text);
    assert_eq!(
        numbered("One. Two\nwraps.\r\n\r\nThree!"),
        "[P1] [S1] One. [S2] Two\nwraps.\n[P2] [S3] Three!"
    );
    assert_eq!(numbered("im tired. its 7.45 now"), "[P1] [S1] im tired. [S2] its 7.45 now");
    assert_eq!(numbered("Title\nIt goes\non."), "[P1] [S1] Title\n[P2] [S2] It goes\non.");
}

#[test]
fn typography_does_not_fail_a_true_quote() {
    let typed = "\"students can't learn -- they are \"worn out\"...\"";
    assert_eq!(check(LocalQuote, "S2", typed), Ok("Students can’t  learn — they are “worn out"));
    assert_eq!(check(LocalQuote, "3", "of them at the cafe\u{301}."), Ok("of\nthem at the café"));
    assert_eq!(check(LocalQuote, "[S6]", "晚一点开始上课"), Ok("晚一点开始上课"));
    assert!(check(SpanLevel, "P1", "start later. [S2] Students").is_ok());
}

#[test]
fn each_kind_of_false_quote_is_named() {
    for (evidence, at, words, fault) in [
        (LocalQuote, "S1", "school should start earlier", Invented),
        (LocalQuote, "S1", "our school ... start later", Invented),
        (LocalQuote, "S1", "chool should start", Invented),
        (LocalQuote, "S2", "school should start later", Misplaced),
        (LocalQuote, "S99", "school should start later", Misplaced),
        (LocalQuote, "P1", "school should start later", Misplaced),
        (SpanLevel, "P2", "school should start later", Misplaced),
        (LocalQuote, "S1", "school should", Trivial),
        (LocalQuote, "S5", "Yes.", Trivial),
        (LocalQuote, "S1", " . ", Trivial),
    ] {
        assert_eq!(check(evidence, at, words), Err(fault), "{words}");
    }
    assert_eq!(check(LocalQuote, "S4", "It is so."), Ok("It is so"));
}

#[test]
fn a_long_quote_is_checked_whole_and_shown_in_part() {
    let verifier = Verifier::new(ESSAY, QuoteRules { min_words: 1, max_words: 2 }, 1);
    let check = |words| verifier.check(&cite("S1", words), LocalQuote, &[]);
    assert_eq!(check("Our school should start"), Quote::Verified(0..10));
    assert!(matches!(check("Our school should close"), Quote::Refused { fault: Invented, .. }));
}

#[test]
fn a_passage_counts_once_for_an_item_and_for_few_items() {
    let mut verifier = Verifier::new(ESSAY, QuoteRules::default(), 4);
    let thesis = cite("S1", "school should start later");
    let first = [verifier.check(&thesis, GlobalDiagnostic, &[])];
    let repeated = |quote| matches!(quote, Quote::Refused { fault: Repeated, .. });
    assert!(repeated(verifier.check(&cite("S1", "Our school should"), GlobalDiagnostic, &first)));
    for _ in 0..MOST_USES {
        assert!(!repeated(verifier.check(&thesis, LocalQuote, &[])));
        verifier.spend(&first);
    }
    assert!(repeated(verifier.check(&thesis, LocalQuote, &[])));
}

#[test]
fn each_type_of_evidence_has_its_own_rule() {
    use Presence::*;
    let verifier = Verifier::new(ESSAY, QuoteRules::default(), 4);
    let quotes = [Quote::Verified(0..10), Quote::Verified(40..50)];
    for (evidence, count, diagnosis, supported) in [
        (LocalQuote, 0, "why", Absent),
        (LocalQuote, 1, "", Clear),
        (SpanLevel, 0, "why", Absent),
        (GlobalDiagnostic, 1, "why", Partial),
        (GlobalDiagnostic, 2, "", Partial),
        (GlobalDiagnostic, 2, "why", Clear),
        (WeaklyGroundable, 0, "", Clear),
    ] {
        assert_eq!(verifier.supported(Clear, evidence, &quotes[..count], diagnosis), supported);
    }
}

/// Its letters and digits, by a route that shares nothing with the verifier.
fn letters(text: &str) -> String {
    let plain = text.nfkd().flat_map(char::to_lowercase);
    plain.filter(|&letter| letter.is_alphanumeric() && letter != 'ʼ').collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_quote_absent_from_the_record_is_verified(
        words in prop::collection::vec("(bell|rang|late|Rang|é|学|ﬁne|not)[ ,.\n“’]{1,2}", 1..30),
        noise in "\\PC{0,12}",
        (start, length, changed) in (0..30usize, 1..8usize, prop::option::of((0..8usize, "(bell|not|école|) "))),
        at in "[SP][1-3]",
    ) {
        let text = words.concat() + &noise;
        let mut quoted = words.iter().skip(start % words.len()).take(length).cloned().collect_vec();
        if let Some((place, word)) = changed {
            let place = place % quoted.len();
            quoted[place] = word;
        }
        let verifier = Verifier::new(&text, QuoteRules { min_words: 1, max_words: 99 }, 1);
        for claim in [quoted.concat(), noise] {
            if let Quote::Verified(bytes) = verifier.check(&cite(&at, &claim), SpanLevel, &[]) {
                prop_assert!(letters(&text[bytes.clone()]).contains(&letters(&claim)));
                prop_assert!(holds(verifier.outline.unit(&at, SpanLevel).unwrap(), &bytes));
            }
        }
    }

    #[test]
    fn every_word_is_numbered_and_every_sentence_can_be_quoted(text in "([A-Za-zé学]{4,7}[ .?\n’]{1,3}){1,25}") {
        let verifier = Verifier::new(&text, QuoteRules { min_words: 1, max_words: 99 }, 1);
        let sentences = verifier.outline.sentences.iter().map(|it| &text[it.clone()]).collect_vec();
        prop_assert_eq!(letters(&sentences.concat()), letters(&text));
        for (sentence, number) in sentences.iter().zip(1..) {
            let retyped = sentence.replace('’', "'").split_whitespace().join("  ");
            let quote = verifier.check(&cite(&format!("S{number}"), &retyped), LocalQuote, &[]);
            let failed = matches!(quote, Quote::Refused { fault: Invented | Misplaced, .. });
            prop_assert!(!failed, "{sentence:?}");
        }
    }
}
