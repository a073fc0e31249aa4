//! Each action on a small board of tickets.

use super::*;

const UNSTEERED: &str = "11112222223333334444";

fn uniform() -> Json {
    json!({"action": "set_distribution", "shape": "uniform"})
}

fn notes(solved: &Solved) -> String {
    solved.notes.iter().join("\n")
}

#[track_caller]
fn check_scores(actions: Json, expected: &str) {
    let mut desk = Desk::standard();
    desk.approve(actions);
    assert_eq!(desk.scores(), expected);
}

#[track_caller]
fn check_refusal(actions: Json, expected: &str) {
    let refusal = Desk::standard().plan(actions).unwrap_err().to_string();
    assert!(refusal.contains(expected), "{refusal}");
}

#[test]
fn an_empty_board_scores_its_arrivals_and_covers_them_by_rules() {
    let mut desk = Desk::new(&[], Objective::Calibrated);
    desk.approve(
        json!([uniform(), {"action": "set_bounds", "where": test("Users", "=", 0), "min": 2}]),
    );
    desk.arrive(0, 0.0);
    desk.arrive(1, 1.0);
    assert_eq!(desk.scores(), "24");
    let view = View::new(&desk.board, &desk.outcome);
    assert_eq!(view.rules()[view.rule_of(Row(1)).unwrap()].level, Level(3));
    assert!(Desk::new(&[], Objective::Agreement).outcome.scores.is_empty());
}

#[test]
fn conditions_read_criteria_columns_and_text() {
    let desk = Desk::standard();
    assert_eq!(desk.scores(), UNSTEERED);
    let ids = |condition: Json| {
        let rows =
            matching(&desk.board, &desk.outcome, &serde_json::from_value(condition).unwrap());
        rows.unwrap().iter().join(" ")
    };
    assert_eq!(ids(test("seats", ">", "16,5")), "17 18 19");
    assert_eq!(ids(test("Seats", "<", 2)), "0 1");
    assert_eq!(ids(test("plan", "=", "FREE")), "0 3 6 9 12 15 18");
    assert_eq!(ids(test("plan", "!=", "free")), "1 4 7 10 13 16 19");
    assert_eq!(ids(test("text", "contains", "outage")), "18 19");
    assert_eq!(ids(test("length", ">", 21)), "18 19");
    assert_eq!(ids(test("words", ">=", 7)), "18 19");
    assert_eq!(ids(test("users", "=", false)), "0 1 2 3 4");
    assert_eq!(ids(test("score", ">=", 4)), "16 17 18 19");
    assert_eq!(ids(test("service_down", "=", "yes")).split(' ').count(), 10);
}

#[test]
fn refusals_name_the_cause_and_the_choices() {
    let bound = |condition| json!({"action": "set_bounds", "where": condition, "max": 2});
    check_refusal(bound(test("Servce Down", "=", true)), "Did you mean \"Service Down\"?");
    check_refusal(bound(test("Users", "contains", 2)), "not text");
    check_refusal(bound(json!([[]])), "needs a test");
    check_refusal(bound(json!(vec![&test("Users", "=", 1)[0]; 51])), "at most 50");
    check_refusal(
        json!({"action": "set_example", "records": ["#12"], "score": 4}),
        "Did you mean \"12\"?",
    );
    check_refusal(pin(3, 9), "not a score on the scale 1-4");
    check_refusal(json!({"action": "set_distribution", "shares": [0.5, 0.5]}), "needs 4 shares");
    check_refusal(
        json!({"action": "add_criterion", "name": "plan", "definition": "x"}),
        "already names",
    );
    check_refusal(json!({"action": "edit_rule", "rule": 0, "score": 1}), "there is no rule 0");
    check_refusal(json!({"action": "calibrate"}), "no labels");
    check_refusal(drop_action(1), "not in force");
}

#[test]
fn distributions_quotas_orders_and_adjustments_hold() {
    check_scores(uniform(), "11111222223333344444");
    check_scores(
        json!({"action": "set_distribution", "shares": [50, 0, 40, 10]}),
        "11111111113333333344",
    );
    check_scores(
        json!({"action": "set_distribution", "shape": "left_skew"}),
        "22223333333444444444",
    );
    check_scores(json!({"action": "set_quota", "score": 3, "at_most": 5}), "11112222222222234444");
    check_scores(json!({"action": "set_order", "higher": 9, "lower": 11}), "11112222233333334444");
    check_scores(
        json!({"action": "adjust", "where": test("Users", "=", 3), "points": -1}),
        "11112222223333323333",
    );
    check_scores(
        json!({"action": "set_bounds", "where": test("score", "=", 1), "min": 2}),
        "22222222223333334444",
    );
}

#[test]
fn a_later_range_replaces_only_the_one_it_clashes_with() {
    let mut desk = Desk::standard();
    desk.approve(json!([{"action": "set_bounds", "records": [19], "max": 3}, pin(19, 1)]));
    let solved = desk.approve(json!({"action": "set_bounds", "records": [19], "min": 2}));
    assert_eq!(desk.score(19), 3);
    let replaced =
        "For 1 record, \"At least 2 for record 19\" replaces action 2, \"Score 1 for record 19\".";
    assert_eq!(notes(&solved), replaced);
}

#[test]
fn a_correction_draws_like_records_and_shares_the_fit() {
    let mut desk = Desk::standard();
    let fit = desk.outcome.fit.clone();
    let solved = desk.approve(pin(7, 4));
    let causes = solved.changes.iter().map(|change| (change.row.0, change.cause)).collect_vec();
    let followed = |row| (row, Cause::Followed);
    assert_eq!(causes, [followed(3), (7, Cause::Named), followed(8), followed(9)]);
    assert!(Arc::ptr_eq(&fit, &desk.outcome.fit));
    assert!(notes(&solved).contains("like 7"), "{}", notes(&solved));
    desk.approve(pin(0, 2));
    assert!(notes(&desk.approve(pin(12, 4))).contains("last 3 corrections all raised"));
}

#[test]
fn similar_becomes_a_condition_on_every_criterion() {
    let mut desk = Desk::standard();
    let alike = View::new(&desk.board, &desk.outcome).similar(Row(7));
    let solved =
        desk.approve(json!({"action": "set_example", "records": [7], "score": 4, "similar": true}));
    assert!(solved.actions[0].to_string().contains("where not Service Down and Users = 1"));
    assert!(!alike.is_empty() && alike.iter().all(|row| desk.score(row.index()) == 4));
    assert_eq!(solved.changes.len(), alike.len() + 1);
}

#[test]
fn only_finalize_and_confirming_move_no_other_record_under_a_distribution() {
    let mut desk = Desk::standard();
    desk.approve(uniform());
    let displaced = desk.plan(pin(0, 4)).unwrap().changes;
    assert_eq!(displaced.iter().filter(|change| change.cause == Cause::Displaced).count(), 3);
    assert_eq!(desk.approve(pin(5, 2)).changes, []);
    desk.approve(json!({"action": "set_example", "records": [0], "score": 4, "only": true}));
    desk.approve(json!([{"action": "finalize"}, pin(1, 3)]));
    assert_eq!(desk.scores(), "43111222223333344444");
    desk.approve(json!({"action": "set_quota", "score": 4, "at_most": 5}));
    assert_eq!(desk.scores(), "43111222223333334444");
}

#[test]
fn twins_follow_a_correction_unless_told_apart() {
    let tickets =
        [0.0, 0.3, 0.3, 0.3, 1.0].into_iter().enumerate().map(|(id, merit)| Ticket { id, merit });
    let mut desk = Desk::new(&tickets.collect_vec(), Objective::Calibrated);
    let mut capped = desk.clone();
    desk.approve(pin(1, 4));
    desk.arrive(5, 0.3);
    assert_eq!(desk.scores(), "144444");
    desk.approve(json!({"action": "set_example", "records": [2], "score": 1, "only": true}));
    assert_eq!(desk.scores(), "141444");
    capped.approve(json!([{"action": "set_quota", "score": 4, "at_most": 2}, pin(1, 4)]));
    assert_eq!(capped.scores(), "14224");
}

#[test]
fn editing_a_rule_without_tests_moves_only_its_own_records() {
    let mut desk = Desk::standard();
    Arc::make_mut(&mut desk.board.evidence).add(Fact::Discovered(Vec::new()));
    desk.outcome = first(&desk.board);
    desk.approve(json!({"action": "edit_rule", "rule": 2, "score": 1}));
    assert_eq!(desk.scores(), "11112222221111114444");
    check_scores(json!({"action": "edit_rule", "rule": 1, "score": 1}), "11112222223333311111");
}

#[test]
fn calibrate_freezes_the_labels_of_its_moment() {
    let mut desk = Desk::standard();
    [(2, 2), (8, 3), (13, 4), (19, 3)].into_iter().for_each(|(id, score)| desk.label(id, score));
    desk.approve(json!({"action": "calibrate"}));
    assert_eq!([2, 8, 13, 19].map(|id| desk.score(id)), [2, 3, 4, 3]);
    let calibrated = desk.scores();
    desk.label(0, 4);
    desk.approve(json!({"action": "refit"}));
    assert_eq!(desk.scores(), calibrated);
    desk.approve(drop_action(1));
    assert_eq!(desk.scores(), UNSTEERED);
}

#[test]
fn a_pin_scores_a_withheld_record_and_a_bound_does_not() {
    let mut desk = Desk::standard();
    let record = NewRecord { id: "20".into(), cells: vec!["20".into(), "never judged".into()] };
    Arc::make_mut(&mut desk.board.records).add(record);
    desk.approve(json!({"action": "set_bounds", "records": [20], "min": 2}));
    assert!(desk.scores().ends_with('-'));
    desk.approve(pin(20, 3));
    assert_eq!(desk.score(20), 3);
}

#[test]
fn a_corrected_value_moves_only_its_record() {
    let mut desk = Desk::standard();
    desk.approve(
        json!([{"action": "edit_rule", "where": test("Users", "=", 3), "score": 4}, uniform()]),
    );
    let fix = |id, value| json!({"action": "correct_value", "record": id, "criterion": "users", "value": value});
    let solved = desk.approve(fix(2, 3));
    assert_eq!(
        solved.changes.iter().map(|change| (change.row, change.cause)).collect_vec(),
        [(Row(2), Cause::Named)]
    );
    assert_eq!(View::new(&desk.board, &desk.outcome).value("Users", Row(2)), Some(3));
    check_refusal(fix(2, 7), "a whole number from 0 to 3");
}

#[test]
fn weighing_a_criterion_parts_the_records_that_have_it_from_the_rest() {
    let desk = Desk::standard();
    let view = View::new(&desk.board, &desk.outcome);
    for (criterion, factor) in [("Service Down", 2.0), ("Polite", 3.0), ("Service Down", 0.5)] {
        let weigh = json!({"action": "weigh_criterion", "criterion": criterion, "factor": factor});
        let changes = desk.plan(weigh).unwrap().changes;
        let with_value = |change: &Change| {
            (change.to > change.from) == (view.value(criterion, change.row) == Some(1))
        };
        assert!(
            !changes.is_empty() && changes.iter().map(with_value).all_equal(),
            "{criterion} {factor}"
        );
        assert!(criterion == "Polite" || with_value(&changes[0]) == (factor > 1.0));
    }
}

#[test]
fn a_removed_criterion_leaves_its_actions_idle_until_it_returns() {
    let mut desk = Desk::standard();
    desk.approve(json!({"action": "edit_rule", "where": test("Users", "=", 0), "score": 4}));
    let steered = desk.scores();
    let solved = desk.approve(json!({"action": "remove_criterion", "criterion": "users"}));
    assert!(notes(&solved).contains("Action 1, \"Score 4 where Users = 0\", uses Users"));
    assert_eq!(desk.scores(), UNSTEERED);
    desk.approve(drop_action(2));
    assert_eq!(desk.scores(), steered);
}

#[test]
fn an_added_criterion_is_measured_first_and_moves_only_what_a_condition_names() {
    let mut desk = Desk::standard();
    let plan = json!([
        {"action": "add_criterion", "name": "Data Loss", "definition": "Data is gone."},
        {"action": "edit_rule", "where": test("data loss", "=", true), "score": 4},
    ]);
    let actions: Vec<Action> = serde_json::from_value(plan.clone()).unwrap();
    let criterion = criteria_after(&desk.outcome, &desk.board, &actions).unwrap()[3].key();
    let text = desk.board.records.get(Row(1)).text.unwrap();
    Arc::make_mut(&mut desk.board.evidence).add(Fact::Measured { text, criterion, value: 1 });
    let fit = desk.outcome.fit.clone();
    assert_eq!(desk.approve(plan).changes.len(), 1);
    assert!(Arc::ptr_eq(&fit, &desk.outcome.fit));
}

#[test]
fn an_impossible_plan_names_only_the_steps_at_fault() {
    let mut desk = Desk::standard();
    desk.approve(json!([pin(0, 4), pin(5, 2), uniform(), pin(1, 4), pin(9, 1)]));
    let at_fault = |actions| match desk.plan(actions) {
        Err(Refusal::Impossible { steps, .. }) => steps.iter().map(|step| step.number).join(" "),
        other => panic!("{other:?}"),
    };
    assert_eq!(at_fault(json!({"action": "set_quota", "score": 4, "at_most": 1})), "1 4 6");
    assert_eq!(at_fault(json!({"action": "set_order", "higher": 9, "lower": 5})), "2 5 6");
    assert_eq!(at_fault(json!({"action": "set_quota", "score": 2, "at_least": 21})), "6");
}

#[test]
fn arrivals_and_departures_move_nobody_until_a_refit() {
    let mut desk = Desk::standard();
    desk.approve(json!([uniform(), {"action": "set_quota", "score": 4, "at_most": 5}]));
    (20..24).for_each(|id| desk.arrive(id, 0.97 + id as f32 / 1000.0));
    assert_eq!(desk.scores(), "111112222233333444444444");
    assert_eq!(needs_rebalance(&desk.board, &desk.outcome).unwrap().broken, [StepNo(2), StepNo(1)]);
    (0..4).for_each(|row| Arc::make_mut(&mut desk.board.records).archive(Row(row)));
    assert_eq!(
        desk.approve(json!({"action": "set_bounds", "records": [23], "max": 3})).changes.len(),
        1
    );
    desk.approve(json!({"action": "refit"}));
    assert_eq!(desk.scores(), "11111222223333444443");
    assert_eq!(needs_rebalance(&desk.board, &desk.outcome), None);
}

#[test]
fn a_new_scale_drops_the_steps_that_speak_of_scores() {
    let mut desk = Desk::standard();
    desk.approve(json!([pin(0, 4), uniform()]));
    Arc::make_mut(&mut desk.board.brief).scale = "1-5".parse().unwrap();
    let solved = desk.approve(json!({"action": "edit_task", "scale": "1-5"}));
    assert!(notes(&solved).starts_with("Action 1, \"Score 4 for record 0\", does not fit"));
    assert_eq!(desk.scores(), "11112222333344445555");
}
