//! Setting a jury up: its rubric, its judges, its gate, and the earlier board it may rely on.

mod labels;
mod views;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boards::{Boards, Error, MAX_TASK_CHARS, NewBoard, Result};
use crate::domain::*;
use crate::judging::jury;
use crate::store::BoardState;

pub(super) use labels::heed_labels;
pub use views::*;

/// Fewer labels could pass no judge but by luck.
const LEAST_SAMPLE: u32 = 10;

/// What may be said of a new jury board, besides its task and scale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JurySetup {
    /// The configured models that judge. By default, up to three.
    pub judges: Vec<String>,
    /// What judges are told. By default, a preset's words or a model's expansion of the task.
    pub prompt: Option<String>,
    /// How many random records people label before the gate is first tried. By default, 20 to 40.
    pub sample: Option<u32>,
    pub gate: Option<Gate>,
}

impl Boards {
    /// Applies a set-up to a new jury board. A task that names a preset stands for that preset.
    /// A board that is `like` an earlier one relies on it.
    pub fn set_up_jury(
        &self,
        actor: &Actor,
        new: &mut NewBoard,
        setup: JurySetup,
        like: Option<&BoardId>,
    ) -> Result<()> {
        let brief = &mut new.brief;
        if brief.method != Method::Jury {
            let unused = setup != JurySetup::default() || !new.knowledge.is_empty();
            let refusal = "judges, a gate and a knowledge base are for the jury method. Choose it";
            return if unused { Err(Error::Invalid(refusal.to_owned())) } else { Ok(()) };
        }
        if let Ok(preset) = brief.task.parse::<Preset>() {
            (brief.task, brief.jury.preset) = (preset.criterion().to_owned(), Some(preset));
        } else if brief.jury.preset.is_some_and(|preset| preset.criterion() != brief.task) {
            brief.jury.preset = None;
        }
        if !setup.judges.is_empty() {
            brief.jury.models = setup.judges;
        }
        brief.jury.prompt = setup.prompt.or(brief.jury.prompt.take());
        brief.jury.sample = setup.sample.or(brief.jury.sample);
        brief.gate = setup.gate.unwrap_or(brief.gate);
        like.map_or(Ok(()), |earlier| {
            self.rely_on(&Actor { place: None, ..actor.clone() }, new, earlier)
        })
    }

    /// Lets a new board use the judges that passed on an earlier one, and its knowledge base if it
    /// has none. If the two turn out to differ, the new board says so and needs labels of its own.
    pub fn rely_on(&self, actor: &Actor, new: &mut NewBoard, earlier: &BoardId) -> Result<()> {
        let state = self.permitted(actor, earlier, Role::Read)?;
        let old = state.board().brief;
        if (&old.task, &old.scale) != (&new.brief.task, &new.brief.scale) {
            // A prompt that was handed on speaks of the old task.
            new.brief.jury.prompt.take_if(|prompt| Some(&*prompt) == old.jury.prompt.as_ref());
        }
        if new.knowledge.is_empty() && new.brief.jury.by_claims() {
            new.knowledge = state.board().evidence.jury.knowledge.clone();
        }
        new.brief.jury.precedent = Some(self.standings(&state));
        Ok(())
    }

    /// Fixes a new board's judges, so that a later change of configuration swaps none unseen.
    pub(in crate::boards) fn seat_jury(&self, new: &mut NewBoard) -> Result<()> {
        if new.brief.method != Method::Jury {
            return Ok(());
        }
        check_jury(&new.brief)?;
        let Jury { models, fingerprint, precedent, .. } = &mut new.brief.jury;
        let claimed = precedent.take();
        if new.offline {
            models.clear();
            return Ok(());
        }
        let name = |name: &String| self.models().named(name).map(|it| it.profile().name.clone());
        let named: Vec<_> =
            models.iter().map(name).try_collect().map_err(|it| Error::Invalid(format!("{it}")))?;
        *models = jury::models_for(&self.panel, named.into_iter().unique().collect());
        *fingerprint = Some(jury::fingerprint(&self.panel, models));
        if !new.knowledge.is_empty() && !new.brief.jury.by_claims() {
            let refusal =
                "only the accuracy rubric reads a knowledge base. Make the task \"accuracy\"";
            return Err(Error::Invalid(refusal.to_owned()));
        }
        keep_apart(&mut new.ratings, &new.brief.jury);
        claimed.map_or(Ok(()), |claimed| self.weigh_precedent(new, &claimed.board))
    }

    fn weigh_precedent(&self, new: &mut NewBoard, id: &BoardId) -> Result<()> {
        let Some(state) = self.state_if_kept(id)? else { return Ok(()) };
        let (earlier, precedent) = (state.board(), self.standings(&state));
        let (old, brief) = (&earlier.brief, &mut new.brief);
        let prompt = jury::judge_prompt(&self.panel, &earlier)?;
        let same_rubric = (&old.task, &old.scale, old.jury.preset)
            == (&brief.task, &brief.scale, brief.jury.preset)
            && brief.jury.prompt.as_ref().is_none_or(|own| *own == prompt);
        let obstacles = [
            (!same_rubric, "its rubric differs"),
            (old.jury.fingerprint != brief.jury.fingerprint, "its models or prompts differ"),
            (old.gate != brief.gate, "its gate differs"),
            (precedent.voters.is_empty(), "no judge that can be asked has passed there"),
        ];
        new.intake += &match obstacles.into_iter().find(|&(holds, _)| holds) {
            Some((_, why)) => format!(" Board {id} cannot vouch for the judges, as {why}."),
            None => {
                (brief.jury.prompt, brief.jury.precedent) = (Some(prompt), Some(precedent));
                format!(" It relies on the judges that passed on board {id}.")
            }
        };
        Ok(())
    }

    /// How a board's own judges stand. Imported ones cannot be asked about other records.
    fn standings(&self, state: &BoardState) -> Precedent {
        let (board, seats) = (state.board(), state.board().brief.jury.seats());
        let all = state.current.iter().flat_map(|current| &current.outcome.fit.judges);
        let seated = all.filter(|judge| seats.iter().any(|seat| seat.judge == judge.name));
        let fit = Fit { judges: seated.cloned().collect(), ..Fit::default() };
        let voters = jury::cheapest_set(&self.panel, &board, &fit);
        let sifted = board.evidence.jury.sifted();
        Precedent { board: state.head.id.clone(), judges: fit.judges, voters, sifted }
    }
}

/// Ratings made elsewhere say nothing of how the same model does under this board's prompt.
pub(in crate::boards) fn keep_apart(imported: &mut [Rating], jury: &Jury) {
    let seats = jury.seats();
    for rating in imported.iter_mut().filter(|it| seats.iter().any(|seat| seat.judge == it.judge)) {
        rating.judge = format!("{} (imported)", rating.judge).into();
    }
}

fn check_jury(brief: &Brief) -> Result<()> {
    let Brief { gate, jury, .. } = brief;
    let length = jury.prompt.as_ref().map(|prompt| prompt.trim().chars().count());
    let faults = [
        (!(0.0..1.0).contains(&gate.macro_f1), "the gate's macro F1 is from 0 to below 1".into()),
        (
            gate.kappa.is_some_and(|kappa| !(-1.0..1.0).contains(&kappa)),
            "the gate's kappa is from -1 to below 1".into(),
        ),
        (
            !(0.5..1.0).contains(&gate.confidence),
            "the gate's confidence is from 0.5 to below 1".into(),
        ),
        (
            jury.sample.is_some_and(|size| size < LEAST_SAMPLE),
            format!("a sample has at least {LEAST_SAMPLE} records"),
        ),
        (
            length.is_some_and(|length| !(1..=MAX_TASK_CHARS).contains(&length)),
            format!("a judge prompt has from 1 to {MAX_TASK_CHARS} characters"),
        ),
    ];
    faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(Error::Invalid(why)))
}

/// Brings a jury's part of `brief` into line with an edit, made after any to its task and scale.
pub(in crate::boards) fn edit_jury(
    before: &Brief,
    brief: &mut Brief,
    edit: &EditTask,
) -> Result<()> {
    if brief.method != Method::Jury {
        let unused = edit.judge_prompt.is_some() || edit.min_kappa.is_some();
        let refusal = "only a jury board has a judge prompt and a gate";
        return if unused { Err(Error::Invalid(refusal.to_owned())) } else { Ok(()) };
    }
    if edit.task.is_some() && brief.task != before.task {
        (brief.jury.preset, brief.jury.prompt) = (None, None);
    } else if edit.scale.is_some() && brief.scale != before.scale {
        brief.jury.prompt = None;
    }
    brief.jury.prompt = edit.judge_prompt.clone().or(brief.jury.prompt.take());
    brief.gate.kappa = edit.min_kappa.or(brief.gate.kappa);
    if brief != before {
        brief.jury.precedent = None;
    }
    check_jury(brief)
}

/// Drops what judges said under another prompt than `brief` gives them. Imported ratings stay.
pub(in crate::boards) fn drop_outdated(facts: &mut Vec<Fact>, before: &Brief, brief: &Brief) {
    let (same, seats) = (before.jury.prompt == brief.jury.prompt, before.jury.seats());
    facts.retain(|fact| match fact {
        Fact::Rated(rating) => same || seats.iter().all(|seat| seat.judge != rating.judge),
        Fact::Jury(fact) => same || matches!(fact, JuryFact::Known(_)),
        _ => true,
    });
}
