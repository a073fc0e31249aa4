//! Puts the rubric to the judge in other ways, to see how far the scores depend on its form.

use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::Job;
use super::compile::Compilation;
use crate::domain::{
    Board, Brief, Evidence, Fact, Forecast, Level, Rating, Rubric, RubricFact, TextNo, Variant,
};
use crate::judging::desk::Desk;
use crate::judging::round::{Questions, choice, cost_of};
use crate::judging::{Goal, JudgingError, Panel, Question, Round};
use crate::model::{Answer, Model, ModelError, Request, Want, estimate_tokens};

const RECOMPILED: [Variant; 2] = [Variant::Reversed, Variant::Paraphrased];

pub(in crate::judging) fn next_audit_round(
    panel: &Panel,
    board: &Board,
    texts: &[TextNo],
) -> Result<Option<Round>, JudgingError> {
    let Some(rubric) = board.rubric()? else { return Ok(None) };
    let desk = Desk::new(panel, board);
    let texts = desk.texts(Some(texts));
    let scope = desk.scope(&texts, "audit");
    let stages =
        ["Scoring by the rubric's text alone", "Rewording the rubric", "Compiling it afresh"];
    for (stage, questions) in stages.into_iter().zip(preparations(&desk, rubric, &texts, None)?) {
        if let Some(name) = desk.open_round(&scope, stage).filter(|_| !questions.is_empty()) {
            return Ok(Some(Round { name, stage, questions }));
        }
    }
    let goal = Goal::Score { among: Some(texts) };
    for variant in RECOMPILED {
        let Some(mut varied) = board.under(variant) else { continue };
        // The runner closes every round in the board's own evidence.
        Arc::make_mut(&mut varied.evidence).closed_rounds.clone_from(&board.evidence.closed_rounds);
        if let Some(round) = super::next_round(&Desk::new(panel, &varied), &goal)? {
            return Ok(Some(Round { questions: under(variant, round.questions), ..round }));
        }
    }
    Ok(None)
}

pub(in crate::judging) fn forecast_audit(
    panel: &Panel,
    board: &Board,
    texts: &[TextNo],
) -> Result<Forecast, JudgingError> {
    let Some(rubric) = board.rubric()? else { return Ok(Forecast::default()) };
    let desk = Desk::new(panel, board);
    let prepared = preparations(&desk, rubric, texts, Some(rubric.to_string()))?;
    let mut rounds: Vec<_> = prepared.iter().map(|it| cost_of(it, it.len())).try_collect()?;
    for variant in RECOMPILED {
        // A variant not yet compiled is taken to be as long as the rubric itself.
        let varied = board.under(variant).unwrap_or_else(|| Board {
            evidence: Evidence::default().into(),
            brief: Brief { rubric: None, ..Brief::clone(&board.brief) }.into(),
            ..board.clone()
        });
        let desk = Desk::new(panel, &varied);
        let job = Job::on(&desk, varied.rubric()?.unwrap_or(rubric), texts.to_vec());
        rounds.extend(job.costs(&job.unread())?);
    }
    Ok(desk.forecast(rounds, Vec::new()))
}

/// The three rounds that come before the variants' checklists. `foreseen` stands in for a paraphrase.
fn preparations(
    desk: &Desk,
    rubric: &Rubric,
    texts: &[TextNo],
    foreseen: Option<String>,
) -> Result<[Questions; 3], JudgingError> {
    let findings = &desk.board.evidence.findings;
    let reworded = findings.reworded.is_none().then(|| paraphrase(desk, rubric)).transpose()?;
    let sources =
        [Some(rubric.clone().reversed().to_string()), findings.reworded.clone().or(foreseen)];
    let mut compilations = Questions::new();
    for (variant, source) in RECOMPILED.into_iter().zip(sources) {
        let Some(source) = source.filter(|_| !findings.variants.contains_key(&variant)) else {
            continue;
        };
        let compilation = Compilation::new(desk, &source, &rubric.scale, false)?;
        let (form, shown) = (compilation.form.clone(), compilation.shown.clone());
        let read = move |answer: &Answer| {
            Ok(vec![Fact::Rubric(RubricFact::Locked(compilation.read(answer)?.into()))])
        };
        compilations.extend(under(variant, vec![form.question(Vec::new(), shown, read)]));
    }
    Ok([unlocked(desk, rubric, texts)?, reworded.into_iter().collect(), compilations])
}

fn paraphrase(desk: &Desk, rubric: &Rubric) -> Result<Box<dyn Question>, JudgingError> {
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Rewritten {
        lines: Vec<String>,
    }
    let source = rubric.to_string();
    let (templates, length) = (["rubric/paraphrase", "rubric/source"], estimate_tokens(&source));
    let form = desk.form(templates, json!({}), Want::json::<Rewritten>(), length as u32)?;
    let shown = json!({"source": source, "examples": []});
    Ok(form.question(Vec::new(), shown, move |answer: &Answer| {
        let text = answer.parse::<Rewritten>()?.lines.join("\n");
        if 2 * text.len() < source.len() || text.split_whitespace().eq(source.split_whitespace()) {
            return Err("it must give every line, in other words".to_owned());
        }
        Ok(vec![Fact::Rubric(RubricFact::Reworded(text))])
    }))
}

fn unlocked(desk: &Desk, rubric: &Rubric, texts: &[TextNo]) -> Result<Questions, JudgingError> {
    let scale = desk.board.scale();
    let source = if rubric.source.is_empty() { rubric.to_string() } else { rubric.source.clone() };
    let want = Want::choice(scale.levels().map(|level| scale.score(level).to_string()));
    let form =
        desk.form(["rubric/unlocked", "criteria/record"], json!({"source": source}), want, 4)?;
    let done = desk.board.evidence.findings.variants.get(&Variant::Unlocked);
    let is_rated = |text| done.is_some_and(|done| done.ratings.iter().any(|it| it.text == text));
    let question = |&text: &TextNo| {
        let (judge, width) = (desk.model.profile().name.clone(), scale.width());
        let shown = json!({"record": desk.show(text).filter(|_| !is_rated(text))?});
        Some(form.question(vec![text], shown, move |answer: &Answer| {
            let level = choice(answer, width)?;
            Ok(vec![Fact::Rated(Rating::new(text, judge.as_str().into(), Level::at(level)))])
        }))
    };
    Ok(under(Variant::Unlocked, texts.iter().filter_map(question).collect()))
}

fn under(variant: Variant, questions: Questions) -> Questions {
    questions.into_iter().map(|question| Box::new(Under { variant, question }) as _).collect()
}

/// A question whose facts are filed under a variant.
struct Under {
    variant: Variant,
    question: Box<dyn Question>,
}

impl Question for Under {
    fn model(&self) -> &Model {
        self.question.model()
    }

    fn request(&self) -> Result<Request, ModelError> {
        self.question.request()
    }

    fn about(&self) -> Vec<TextNo> {
        self.question.about()
    }

    fn read(&self, answer: &Answer) -> Result<Vec<Fact>, String> {
        let filed = |fact| Fact::Rubric(RubricFact::Under(self.variant, Box::new(fact)));
        Ok(self.question.read(answer)?.into_iter().map(filed).collect())
    }

    fn answer_tokens(&self) -> u32 {
        self.question.answer_tokens()
    }
}
