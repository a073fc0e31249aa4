use proptest::prelude::*;
use serde_json::json;

use super::*;

fn read(message: &str) -> Option<Command> {
    let has_record = |id: &str| ["essay one.docx", "intro"].contains(&id);
    parse(
        &own_words(message),
        &Vocabulary { scale: &"1-4".parse().unwrap(), has_record: &has_record },
    )
}

#[track_caller]
fn check(message: &str, actions: serde_json::Value) {
    assert_eq!(
        read(message),
        Some(Command::Propose(serde_json::from_value(actions).unwrap())),
        "{message}"
    );
}

#[test]
fn actions_on_records() {
    check("pin 12 4", json!([{"action": "set_example", "records": ["12"], "score": 4}]));
    check(
        "Pin #12, 007 and intro to 4 only.",
        json!([{"action": "set_example", "records": ["12", "007", "intro"], "score": 4, "only": true}]),
    );
    check(
        "pin \"essay one.docx\" 2 similar",
        json!([{"action": "set_example", "records": ["essay one.docx"], "score": 2, "similar": true}]),
    );
    check(
        "bound 19:52 1-2",
        json!([{"action": "set_bounds", "records": ["19:52"], "min": 1, "max": 2}]),
    );
    check(
        "order 8 above 9; quota 4 at most 10",
        json!([
            {"action": "set_order", "higher": "8", "lower": "9"},
            {"action": "set_quota", "score": 4, "at_most": 10},
        ]),
    );
    check(
        "distribution 10% 40% 40% 10%",
        json!([{"action": "set_distribution", "shares": [0.1, 0.4, 0.4, 0.1]}]),
    );
}

#[test]
fn actions_with_conditions() {
    check(
        "max 2 where Billing Question and not Data Loss or length<500",
        json!([{"action": "set_bounds", "max": 2, "where": [
            [{"field": "Billing Question", "op": "=", "value": true}, {"field": "Data Loss", "op": "=", "value": false}],
            [{"field": "length", "op": "<", "value": 500}],
        ]}]),
    );
    check(
        "adjust -1 where text contains \"now or never\"",
        json!([{"action": "adjust", "points": -1, "where": [
            [{"field": "text", "op": "contains", "value": "now or never"}],
        ]}]),
    );
    check("rule 3 score 4", json!([{"action": "edit_rule", "rule": 3, "score": 4}]));
}

#[test]
fn actions_on_criteria() {
    check(
        "add criterion Tone 0-3: How angry it is; 3 is furious",
        json!([
            {"action": "add_criterion", "name": "Tone", "max": 3, "definition": "How angry it is; 3 is furious"},
        ]),
    );
    check(
        "redefine Data Loss true for 1 2 false for 3",
        json!([
            {"action": "redefine_criterion", "criterion": "Data Loss", "true_for": ["1", "2"], "false_for": ["3"]},
        ]),
    );
    check(
        "correct 5 Data Loss = no\nweigh Data Loss x2",
        json!([
            {"action": "correct_value", "record": "5", "criterion": "Data Loss", "value": false},
            {"action": "weigh_criterion", "criterion": "Data Loss", "factor": 2},
        ]),
    );
}

#[test]
fn approval_must_be_the_whole_message() {
    assert_eq!(read("OK!"), Some(Command::Decide(Decision::Yes)));
    assert_eq!(read("yes please"), Some(Command::Decide(Decision::Yes)));
    assert_eq!(read("approve plan 2"), Some(Command::Decide(Decision::Approve(Some(PlanNo(2))))));
    assert_eq!(read("don't approve yet"), Some(Command::Decide(Decision::NotYet)));
    for message in [
        "yes but keep 3 as it is",
        "approve?",
        "\"approve\"",
        "> approve",
        "```\napprove\n```",
        "approve of this",
    ] {
        assert!(!matches!(read(message), Some(Command::Decide(_))), "{message}");
    }
}

#[test]
fn sentences_are_left_for_the_model() {
    for message in [
        "why is 12 so low?",
        "pin the billing ones to 2",
        "top tickets should be outages",
        "order matters here",
        "list the angry ones",
    ] {
        assert_eq!(read(message), None, "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2_000, ..ProptestConfig::default() })]

    #[test]
    fn only_a_short_message_can_decide(parts in prop::collection::vec(prop_oneof![
        "(pin|bound|rule|where|and|or|not|quota|approve|step|plan|list|page|label|redefine|true for|add criterion|scale|cap) ",
        "[-0-9:;,\"“”<>=!≤#$% ]{1,3}",
        "\\PC{0,3}",
    ], 0..10)) {
        let message = parts.concat();
        if let Some(Command::Decide(_)) = read(&message) {
            prop_assert!(words::split(&own_words(&message)).len() <= 6);
        }
    }
}
