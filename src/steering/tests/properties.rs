//! What holds after any sequence of actions.

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::*;

/// One approved plan of one action in a random history.
struct Turn<'a> {
    tickets: &'a [Ticket],
    action: &'a Json,
    before: &'a Desk,
    after: &'a Desk,
    solved: &'a Solved,
}

impl Turn<'_> {
    fn in_force(&self, kind: fn(&Action) -> bool) -> bool {
        self.after.outcome.steps.iter().any(|step| kind(&step.action))
    }

    fn has_quota_or_order(&self) -> bool {
        self.in_force(|action| matches!(action, Action::SetQuota(_) | Action::SetOrder(_)))
    }

    fn pinned(&self) -> Option<usize> {
        let id =
            self.action["records"][0].as_u64().filter(|_| self.action["action"] == "set_example");
        id.map(|id| id as usize)
    }
}

fn random_action(random: &mut Random, records: usize) -> Json {
    let [id, other] = [(); 2].map(|()| random.random_range(0..records));
    let (score, count) = (random.random_range(1..=4), random.random_range(0..=records));
    let conditions =
        [test("Service Down", "=", true), test("Users", "<=", 1), test("plan", "=", "pro")];
    let condition = conditions.choose(random).unwrap();
    let shape = ["uniform", "gaussian", "left_skew", "right_skew"].choose(random);
    match random.random_range(0..20) {
        0..6 => pin(id, score),
        6..8 => json!({"action": "set_example", "records": [id], "score": score, "only": true}),
        8 => json!({"action": "set_bounds", "records": [id, other], "min": score}),
        9 => json!({"action": "set_bounds", "where": condition, "max": score}),
        10 => json!({"action": "edit_rule", "where": condition, "score": score}),
        11 => json!({"action": "set_distribution", "shape": shape}),
        12 => json!({"action": "set_quota", "score": score, "at_most": count}),
        13 => json!({"action": "set_quota", "score": score, "at_least": count}),
        14 => json!({"action": "set_order", "higher": id, "lower": other}),
        15 => json!({"action": "adjust", "where": condition, "points": f64::from(score) - 2.5}),
        16 => {
            json!({"action": "weigh_criterion", "criterion": "Users", "factor": f64::from(score) / 2.0})
        }
        17 => {
            json!({"action": "correct_value", "record": id, "criterion": "Users", "value": score - 1})
        }
        18 => json!({"action": "remove_criterion", "criterion": "Polite"}),
        _ => json!({"action": "finalize"}),
    }
}

/// Plays seeded histories on two boards with the same records in different orders, which must agree.
fn for_each_turn(objective: Objective, seeds: std::ops::Range<u64>, mut check: impl FnMut(&Turn)) {
    for seed in seeds {
        let mut random = Random::seed_from_u64(seed);
        let records = if seed % 2 == 0 { 5 } else { 24 };
        let ticket = |id| Ticket { id, merit: f32::from(random.random_range(0..=40_u8)) / 40.0 };
        let mut tickets = (0..records).map(ticket).collect_vec();
        let mut desk = Desk::new(&tickets, objective);
        tickets.shuffle(&mut random);
        let mut shuffled = Desk::new(&tickets, objective);
        for _ in 0..8 {
            let (action, before) = (random_action(&mut random, records), desk.clone());
            match desk.plan(action.clone()) {
                Ok(solved) => {
                    desk.outcome = solved.outcome.clone();
                    shuffled.approve(action.clone());
                    assert_eq!(desk.scores(), shuffled.scores(), "seed {seed}");
                    println!("seed {seed}: {} {}", desk.scores(), solved.actions[0]);
                    check(&Turn {
                        tickets: &tickets,
                        action: &action,
                        before: &before,
                        after: &desk,
                        solved: &solved,
                    });
                }
                Err(refusal) => {
                    assert!(!matches!(refusal, Refusal::Solver(_)), "{refusal}");
                    assert_eq!(shuffled.plan(action).err(), Some(refusal));
                }
            }
        }
    }
}

fn hard_constraints_hold(Turn { after: desk, solved, .. }: &Turn) {
    let Desk { board, outcome } = desk;
    let level = |score: &crate::domain::Score| board.scale().level(score).unwrap();
    let score = |id| outcome.score(board.records.find(id).unwrap());
    for step in &outcome.steps {
        match &step.action {
            Action::SetOrder(order) => assert!(score(&order.higher) >= score(&order.lower)),
            Action::SetQuota(quota) => {
                let reached = outcome.scores.iter().filter(|&&at| at >= Some(level(&quota.score)));
                let allowed = quota.at_least.unwrap_or(0)..=quota.at_most.unwrap_or(u32::MAX);
                assert!(allowed.contains(&(reached.count() as u32)));
            }
            _ => {}
        }
    }
    // Each record's ranges hold, from the newest back, but for those that would leave it nothing.
    let view = View::new(board, outcome);
    for (row, _) in board.records.live() {
        let steps = view.binding_steps(row).into_iter().rev();
        let chooses = |step: &&Step| {
            let named = |(ids, condition): (&[_], Option<_>)| {
                condition.is_some() || ids.contains(&board.records.get(row).id)
            };
            step.action.selection().is_some_and(named)
        };
        let ranges = steps
            .filter(chooses)
            .filter_map(|step| limits::allowed(&step.action, board.scale()).unwrap());
        let range = ranges.reduce(|later, earlier| later.overlap(earlier).unwrap_or(later));
        assert!(range.is_none_or(|range| range.contains(outcome.score(row).unwrap())));
        assert_eq!(Some(view.rules()[view.rule_of(row).unwrap()].level), outcome.score(row));
    }
    assert_eq!(view.rules(), solved.outcome.summary.rules);
}

fn dropping_restores(Turn { before, after, .. }: &Turn) {
    let dropped = after.plan(drop_action(before.outcome.summary.next_step.0)).unwrap();
    assert_eq!(dropped.outcome.scores, before.outcome.scores);
}

fn quiet_pins_move_no_other(turn: &Turn) {
    let Some(id) = turn.pinned() else { return };
    let quiet = turn.action["only"] == true
        || turn.in_force(|action| matches!(action, Action::Finalize(_)));
    if turn.before.score(id) == turn.after.score(id) {
        assert_eq!(turn.solved.changes, []);
    } else if quiet && !turn.has_quota_or_order() {
        assert_eq!(turn.solved.changes.len(), 1);
    }
}

fn twins_share_a_score(turn: &Turn) {
    let steps = &turn.after.outcome.steps;
    let named = steps
        .iter()
        .filter_map(|step| step.action.selection())
        .flat_map(|(ids, _)| ids)
        .collect_vec();
    let unnamed =
        turn.tickets.iter().filter(|ticket| !named.contains(&&ticket.id.to_string().into()));
    for (a, b) in unnamed.tuple_combinations().filter(|(a, b)| a.merit == b.merit) {
        assert_eq!(turn.after.score(a.id), turn.after.score(b.id), "{a:?} {b:?}");
    }
}

fn what_always_holds(turn: &Turn) {
    hard_constraints_hold(turn);
    dropping_restores(turn);
    quiet_pins_move_no_other(turn);
    twins_share_a_score(turn);
}

#[test]
fn any_history_keeps_its_promises_under_calibrated() {
    for_each_turn(Objective::Calibrated, 0..100, what_always_holds);
}

#[test]
fn any_history_keeps_its_promises_under_agreement() {
    for_each_turn(Objective::Agreement, 100..112, what_always_holds);
}

#[test]
fn a_pin_moves_no_record_the_other_way_unless_forced() {
    let mut followers = 0;
    for_each_turn(Objective::Calibrated, 200..400, |turn| {
        let forced = turn.has_quota_or_order()
            || turn.in_force(|action| matches!(action, Action::SetDistribution(_)));
        if let Some(id) = turn.pinned().filter(|_| !forced) {
            let way = turn.after.score(id).cmp(&turn.before.score(id));
            assert!(turn.solved.changes.iter().all(|change| change.to.cmp(&change.from) == way));
            followers += turn.solved.changes.len().saturating_sub(1);
        }
    });
    assert!(followers > 0);
}
