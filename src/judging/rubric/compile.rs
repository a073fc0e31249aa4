//! From a rubric's text to traits, anchors and a checklist, in one call.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::domain::{
    Anchor, Board, Bundle, ChecklistItem, Columns, Digest, EvidenceType, MAX_CUES,
    MAX_RUBRIC_LINE_CHARS, MAX_RUBRIC_NAME_CHARS, MAX_TRAITS, QuoteRules, Rubric, Scale, Score,
    Text, Trait, same_name,
};
use crate::judging::criteria::distinct;
use crate::judging::desk::Desk;
use crate::judging::round::{Form, tidy};
use crate::judging::{JudgingError, OneOff, Panel};
use crate::model::{Answer, Schema, Want, estimate_tokens};
use crate::scoring::quotes::share_a_passage;

const MOST_EXAMPLES: usize = 12;
const EXAMPLE_CHARS: usize = 1_200;
/// A run of this many words from an example is a quote of it.
const QUOTED_WORDS: usize = 6;
/// Without limits the embedded model writes until its context is full.
const SMALL_TRAITS: usize = 5;
const SMALL_ITEMS: usize = 4;
const ITEM_NAME_WORDS: usize = 4;
const SMALL_NAME_CHARS: usize = 40;
const SMALL_LINE_CHARS: usize = 200;

/// The board's labelled records are shown as examples, as far as there is room.
pub fn compile_rubric(
    panel: &Panel,
    board: &Board,
    source: &str,
) -> Result<OneOff<Bundle>, JudgingError> {
    let desk = Desk::new(panel, board);
    let compilation = Compilation::new(&desk, source, board.scale(), true)?;
    let request = compilation.form.request(&compilation.shown)?;
    let read = Box::new(move |answer: &Answer| compilation.read(answer));
    Ok(OneOff { model: desk.model.clone(), request, read })
}

pub(super) struct Compilation {
    pub form: Arc<Form>,
    pub shown: Shown,
    scale: Scale,
    columns: Columns,
}

#[derive(Clone, Serialize)]
pub(super) struct Shown {
    source: String,
    examples: Vec<Example>,
}

#[derive(Clone, Serialize)]
struct Example {
    score: Score,
    text: String,
    is_excerpt: bool,
    #[serde(skip)]
    digest: Digest,
}

#[derive(Deserialize)]
struct Draft {
    traits: Vec<DraftTrait>,
}

#[derive(Deserialize)]
struct DraftTrait {
    name: String,
    weight: Option<f64>,
    #[serde(default)]
    anchors: Vec<Anchor>,
    /// The embedded model is not asked for one, since it lists faults as merits.
    checklist: Option<Vec<DraftItem>>,
}

#[derive(Default, Deserialize)]
struct DraftItem {
    name: String,
    definition: String,
    #[serde(default)]
    evidence: EvidenceType,
    #[serde(default)]
    cues_for: Vec<String>,
    #[serde(default)]
    cues_against: Vec<String>,
}

impl Compilation {
    pub fn new(
        desk: &Desk,
        source: &str,
        scale: &Scale,
        with_examples: bool,
    ) -> Result<Self, JudgingError> {
        let (profile, length) = (desk.model.profile(), estimate_tokens(source));
        let answer_tokens =
            if desk.is_small() { 300 + length } else { 600 + 2 * length.min(2_000) };
        let needed = 600 + length + answer_tokens;
        let Some(spare) = u64::from(profile.context_tokens).checked_sub(needed) else {
            let (model, context) = (profile.name.clone(), profile.context_tokens);
            return Err(JudgingError::RubricTooLong { model, context });
        };
        let count = (spare as usize / EXAMPLE_CHARS).min(MOST_EXAMPLES);
        // The embedded model takes examples for more of the rubric.
        let count = if with_examples && !desk.is_small() { count } else { 0 };
        let ends = [scale.levels().next(), Some(scale.top())];
        let ends = ends.map(|level| level.map(|level| scale.score(level).to_string()));
        Ok(Self {
            form: desk.form(
                ["rubric/compile", "rubric/source"],
                json!({"small": desk.is_small(), "ends": ends}),
                Want::Json(schema(scale, source, desk.is_small())),
                answer_tokens as u32,
            )?,
            shown: Shown { source: source.to_owned(), examples: examples(desk.board, count) },
            scale: scale.clone(),
            columns: desk.board.records.columns().clone(),
        })
    }

    pub fn read(&self, answer: &Answer) -> Result<Bundle, String> {
        let Draft { traits } = answer.parse()?;
        let traits = traits.into_iter().unique_by(|it| self.name(&it.name)).collect_vec();
        let mut names = traits.iter().map(|it| self.name(&it.name)).collect_vec();
        let traits = traits.into_iter().map(|it| self.tidy_trait(it, &mut names)).collect();
        let rubric = Rubric {
            scale: self.scale.clone(),
            traits,
            quotes: QuoteRules::default(),
            source: self.shown.source.clone(),
            examples: self.shown.examples.iter().map(|example| example.digest).collect(),
        };
        // Writers see the rubric in their comments, and must see nothing of each other's work.
        if self.quotes_an_example(&rubric.to_string()) {
            return Err("it must not quote the example records".to_owned());
        }
        Bundle::lock(rubric).map_err(|error| error.to_string())
    }

    /// `names` has those that are taken.
    fn tidy_trait(&self, draft: DraftTrait, names: &mut Vec<String>) -> Trait {
        let name = self.name(&draft.name);
        let anchors = draft.anchors.into_iter().filter_map(|anchor| {
            let level = self.scale.level(&anchor.score).ok()?;
            Some((level, line(&anchor.description)?))
        });
        let anchors = anchors.unique_by(|(level, _)| *level).sorted_by_key(|it| Reverse(it.0));
        let highest = anchors.as_slice().first().map_or("", |(_, description)| description);
        let checklist = draft.checklist.unwrap_or_else(|| merits_in(highest));
        let anchor =
            |(level, description)| Anchor { score: self.scale.score(level).clone(), description };
        let cues = |cues: &[String]| {
            let own = cues.iter().filter(|cue| !self.quotes_an_example(cue));
            own.filter_map(|cue| line(cue)).take(MAX_CUES).collect()
        };
        let item = |item: &DraftItem| {
            let (own, definition) = (self.name(&item.name), line(&item.definition)?);
            let numbered = (1..).map(|number| format!("{own} {number}"));
            let is_free = |it: &String| !names.iter().any(|taken| same_name(taken, it));
            let name = [own.clone()].into_iter().chain(numbered.skip(1)).find(is_free)?;
            names.push(name.clone());
            let (cues_for, cues_against) = (cues(&item.cues_for), cues(&item.cues_against));
            Some(ChecklistItem {
                name,
                definition,
                evidence: item.evidence,
                cues_for,
                cues_against,
            })
        };
        Trait {
            name,
            weight: draft.weight.unwrap_or(1.0),
            anchors: anchors.map(anchor).collect(),
            checklist: checklist.iter().unique_by(|it| &it.definition).filter_map(item).collect(),
        }
    }

    fn name(&self, name: &str) -> String {
        distinct(&tidy(name, MAX_RUBRIC_NAME_CHARS - 20), &self.columns)
    }

    fn quotes_an_example(&self, words: &str) -> bool {
        let Shown { source, examples } = &self.shown;
        examples.iter().any(|example| share_a_passage(words, &example.text, source, QUOTED_WORDS))
    }
}

/// One item for each clause of a trait's highest anchor.
fn merits_in(anchor: &str) -> Vec<DraftItem> {
    let clauses = anchor
        .trim_end_matches('.')
        .split([',', ';'])
        .map(|it| it.trim().trim_start_matches("and "));
    // A word or two is part of a list, as in "clear, exact and lively".
    let is_split = clauses.clone().all(|it| it.split(' ').count() > 2)
        && clauses.clone().count() <= SMALL_ITEMS;
    let item = |clause: &str| DraftItem {
        name: clause.split(' ').take(ITEM_NAME_WORDS).join(" "),
        definition: clause.to_owned(),
        ..DraftItem::default()
    };
    if is_split { clauses.map(item).collect() } else { vec![item(anchor)] }
}

/// How many lines describe the top score, which is once for each trait.
fn traits_laid_out(source: &str, scale: &Scale) -> usize {
    let top = scale.score(scale.top()).to_string();
    let lines = source.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphanumeric()));
    lines
        .filter_map(|line| line.strip_prefix(&top))
        .filter(|rest| rest.starts_with([':', ' ']))
        .count()
}

fn line(words: &str) -> Option<String> {
    Some(tidy(words, MAX_RUBRIC_LINE_CHARS - 10)).filter(|it| it.contains(char::is_alphanumeric))
}

/// Labelled texts, taken from each score in turn. At most a quarter of the labels are used, so that
/// the rest can test the result. A label from the file's own column never reaches a model.
fn examples(board: &Board, count: usize) -> Vec<Example> {
    let (records, labels) = (&board.records, board.consensus());
    let count = count.min(labels.len().div_ceil(4).max(board.scale().width()));
    let column = records.columns().label;
    let shown = labels.iter().filter(|label| {
        column.is_none_or(|column| records.get(label.row).cell(column).trim().is_empty())
    });
    let texts = shown.filter_map(|label| Some((label.level, records.text_of(label.row)?)));
    let texts = texts.sorted_by_key(|(level, text)| (*level, text.digest)).collect_vec();
    let turns = texts.chunk_by(|a, b| a.0 == b.0).flat_map(|level| level.iter().enumerate());
    let chosen = turns.sorted_by_key(|(turn, _)| *turn).take(count);
    let example = |(_, (level, text)): (_, &(_, &Text))| {
        let opening: String = text.body.chars().take(EXAMPLE_CHARS).collect();
        Example {
            score: board.scale().score(*level).clone(),
            is_excerpt: opening.len() < text.body.len(),
            text: opening,
            digest: text.digest,
        }
    };
    chosen.map(example).collect()
}

fn schema(scale: &Scale, source: &str, small: bool) -> Schema {
    let text = |most: usize| match small {
        true => json!({"type": "string", "maxLength": most}),
        false => json!({"type": "string"}),
    };
    let (name, words) = (text(SMALL_NAME_CHARS), text(SMALL_LINE_CHARS));
    let object = |fields: Value| json!({"type": "object", "properties": fields});
    let list = |items: Value, least: usize, most: usize| match small {
        true => json!({"type": "array", "items": items, "minItems": least, "maxItems": most}),
        false => json!({"type": "array", "items": items}),
    };
    let scores = scale.levels().rev().map(|level| scale.score(level).to_string()).collect_vec();
    let anchor = json!({"score": {"type": "string", "enum": scores}, "description": words});
    let anchors = list(object(anchor), 2, scale.width().min(6));
    let fields = if small {
        json!({"name": name, "anchors": anchors})
    } else {
        let cues = json!({"type": "array", "items": words});
        let item = object(json!({
            "name": name,
            "definition": words,
            "evidence": {"type": "string", "enum": EvidenceType::ALL},
            "cues_for": cues,
            "cues_against": cues,
        }));
        let checklist = json!({"type": "array", "items": item});
        json!({"name": name, "weight": {"type": "number"}, "anchors": anchors, "checklist": checklist})
    };
    // Left to itself, the embedded model stops after the first trait.
    let (fewest, most) = match traits_laid_out(source, scale) {
        0 => (1, SMALL_TRAITS),
        count => (count.min(MAX_TRAITS), count.min(MAX_TRAITS)),
    };
    Schema::new(object(json!({"traits": list(object(fields), fewest, most)})))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_embedded_model_is_held_to_every_trait_and_to_merits() {
        let source = include_str!("../../../examples/essay-rubric.md");
        assert_eq!(traits_laid_out(source, &"1-4".parse().unwrap()), 3);
        let merits = |anchor| merits_in(anchor).into_iter().map(|it| it.definition).collect_vec();
        assert_eq!(
            merits("Takes a position, and answers an objection."),
            ["Takes a position", "answers an objection"]
        );
        assert_eq!(merits("Is clear, exact and lively.").len(), 1);
    }
}
