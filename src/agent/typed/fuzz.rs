//! Real commands, cut up and spliced with awkward text. `PROPTEST_CASES` sets how many are tried.

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::agent::wording;
use crate::domain::{Action, Condition};

const AWKWARD: &str = "[-+0-9:;,.\"“”'<>=!≤≥#$%()×x@/\\\\ \n]{1,3}|\\PC{1,2}|1e999|NaN|99999999999|ß|İ| (and|or|not|where) ";

/// Each command that `help` shows, and some for suites.
fn commands() -> Vec<String> {
    let more = "generate 20 brief questions in English, Malay about refunds  reword q3: TEXT  \
                add rubric Tone (rude < warm): TEXT  export replies run 2 xlsx  run 1 accuracy: why q3";
    let all = format!("{}  {more}", wording::help().text).replace(['[', ']'], "");
    all.lines()
        .flat_map(|line| line.split("  "))
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

fn spliced(start: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let edits = prop::collection::vec((any::<Index>(), 0..4_usize, AWKWARD), 0..4);
    (start, edits).prop_map(|(command, edits)| {
        let mut letters: Vec<char> = command.chars().collect();
        for (at, cut, text) in edits {
            let at = at.index(letters.len() + 1);
            letters.splice(at..letters.len().min(at + cut), text.chars());
        }
        letters.into_iter().collect()
    })
}

fn read(message: &str) -> Option<Command> {
    parse(message, &Vocabulary { scale: &"1-4".parse().unwrap(), has_record: &|id| id == "12" })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_read_as_an_action_can_be_stored(message in spliced(prop::sample::select(commands()))) {
        let message = own_words(&message);
        suite::parse(&message, &[]);
        if let Some(Command::Propose(actions)) = read(&message) {
            let stored = serde_json::to_string(&actions).unwrap();
            let back: Result<Vec<Action>, _> = serde_json::from_str(&stored);
            prop_assert!(back.is_ok(), "{stored}");
        }
    }

    /// Buttons carry conditions as text.
    #[test]
    fn a_condition_reads_back_as_it_is_shown(
        typed in spliced(Just("Data Loss and not Outage or length <= 500 and text contains \"a b\"".to_owned())),
    ) {
        let condition = |text: &str| match read(&format!("list where {text}")) {
            Some(Command::Request(Request::ListRecords { condition, .. })) => condition,
            _ => None,
        };
        // There is no way to type a quotation mark inside a name or a value.
        let is_typable = |it: &Condition| !serde_json::to_string(it).unwrap().replace("\\\"", "“").contains(['“', '”']);
        if let Some(shown) = condition(&typed).filter(is_typable).map(|it| it.to_string()) {
            prop_assert_eq!(condition(&shown).map(|again| again.to_string()), Some(shown));
        }
    }
}
