//! The names of scores whose order everybody knows.

/// Each from lowest to highest.
const LADDERS: [&[&str]; 9] = [
    &["fail", "pass", "merit", "distinction"],
    &["no", "maybe", "yes"],
    &["false", "true"],
    &["incorrect", "correct"],
    &["irrelevant", "relevant"],
    &["negative", "neutral", "positive"],
    &["low", "normal", "medium", "high", "urgent", "critical"],
    &["bad", "poor", "fair", "good", "great", "excellent"],
    &["f", "e", "d", "c", "b", "a"],
];

/// The names that a phrase in lower case stands for, lowest first.
pub(super) fn names_in(phrase: &str) -> Option<&'static [&'static str]> {
    Some(match phrase {
        "a-f" | "f-a" => &["F", "D", "C", "B", "A"],
        "a-e" | "e-a" => &["E", "D", "C", "B", "A"],
        "a-d" | "d-a" => &["D", "C", "B", "A"],
        "pass/fail" | "fail/pass" | "pass or fail" => &["fail", "pass"],
        "yes/no" | "no/yes" | "yes or no" => &["no", "yes"],
        _ => return None,
    })
}

/// Whether they start at the top, which would turn every score upside down.
pub(super) fn run_backwards(names: &[&str]) -> bool {
    let plain = |name: &&str| name.trim_end_matches(['+', '-', '*']).to_lowercase();
    let ends = names.first().map(plain).zip(names.last().map(plain));
    ends.is_some_and(|(first, last)| {
        LADDERS.iter().any(|ladder| {
            let rung = |name: &str| ladder.iter().position(|own| *own == name);
            rung(&first).zip(rung(&last)).is_some_and(|(first, last)| first > last)
        })
    })
}
