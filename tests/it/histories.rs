//! What holds after any sequence of plans, through the store and across a restart.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weighin::domain::Actor;

use crate::support::team::Team;

fn random_command(random: &mut ChaCha8Rng, ids: &[String]) -> String {
    let [id, other] = [(); 2].map(|()| &ids[random.random_range(0..ids.len())]);
    let (score, count) = (random.random_range(1..=4), random.random_range(2..ids.len()));
    match random.random_range(0..10) {
        0 | 1 => format!("pin {id} {score}"),
        2 => format!("pin {id} {score} only"),
        3 => format!("min {id} {score}"),
        4 => format!("max {score} where plan = free"),
        5 => format!("rule 1 score {score}"),
        6 => format!("distribution {}", ["uniform", "gaussian"][score % 2]),
        7 => format!("quota {score} at most {count}"),
        8 => format!("order {id} above {other}"),
        _ => "adjust +1 where plan = team".to_owned(),
    }
}

/// The scores that the waiting plan promises. `None` if the command was refused.
fn previewed(team: &Team) -> Option<BTreeMap<String, Option<f64>>> {
    let plan = team.boards().open_plans(&Actor::operator(), &team.board()).unwrap().pop()?;
    let mut scores = team.scores();
    for change in plan.effect.unwrap().changes {
        scores.insert(change.id.to_string(), change.to.and_then(|score| score.number()));
    }
    Some(scores)
}

async fn shown(team: &Team) -> [String; 2] {
    [team.say("ana", "actions").await, team.say("ana", "rules").await]
}

#[tokio::test(flavor = "multi_thread")]
async fn a_version_equals_its_preview_and_undo_restores_exactly() {
    let (mut moved, mut undone) = (0, 0);
    for seed in 0..3 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut team = Team::with_scored_tickets(16).await;
        let ids: Vec<String> = team.scores().into_keys().collect();
        for turn in 0..10 {
            let (before, shown_before) = (team.scores(), shown(&team).await);
            let command = random_command(&mut random, &ids);
            team.say("ana", &command).await;
            assert_eq!(team.scores(), before, "seed {seed}: {command} applied unapproved");
            let Some(promised) = previewed(&team) else { continue };
            team.say("ana", "approve").await;
            if turn == 5 {
                team = team.restart().await;
            }
            assert_eq!(team.scores(), promised, "seed {seed}: {command}");
            moved += u32::from(promised != before);
            if random.random_ratio(1, 3) {
                team.say("ana", "undo").await;
                if previewed(&team).is_some() {
                    team.say("ana", "approve").await;
                }
                assert_eq!(team.scores(), before, "seed {seed}: undoing {command}");
                assert_eq!(shown(&team).await, shown_before, "seed {seed}: undoing {command}");
                undone += 1;
            }
        }
    }
    assert!(moved >= 8 && undone >= 3, "{moved} plans moved a score, {undone} were undone");
}
