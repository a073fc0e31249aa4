//! A stand-in judge that marks essays by the words in them, and the essays that it marks.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::support::fake_judge::{FakeJudge, fenced};
use crate::support::fake_model::{Call, Reply};

pub const RUBRIC: &str = "Score each trait from 1 to 4.\n\nArgument\n- 4: Takes a position and \
    answers an objection.\n- 1: Has no position.\n\nEvidence\n- 4: Gives figures and an \
    example.\n- 1: Gives no support.";

/// Each item, a word that shows it, and a sentence with that word.
const MERITS: [(&str, &str, &str); 4] = [
    ("Position", "should", "School should start later, and I’m “sure” of it."),
    ("Objection", "however", "Sport would suffer, however we could move it."),
    ("Figures", "survey", "Our survey found that 84 students sleep badly."),
    ("Example", "cousin", "My cousin fell asleep in a test."),
];

/// How the judge cites a merit that an essay has.
#[derive(Clone, Copy, PartialEq)]
pub enum Citing {
    Truly,
    /// It claims every merit, and makes up quotes for those that are lacking.
    Generously,
    /// It gets the words wrong until it is told so.
    Sloppily,
}

/// Essay `number` has the merits whose bits are set in it.
pub fn essay(number: usize) -> String {
    let merits = MERITS.iter().enumerate().filter(|(bit, _)| number >> bit & 1 == 1);
    format!("This is essay {number}. {}", merits.map(|(_, merit)| merit.2).join(" "))
}

pub fn essays_csv(numbers: impl IntoIterator<Item = usize>) -> String {
    let rows = numbers.into_iter().map(|number| format!("{number},\"{}\"", essay(number)));
    format!("id,essay\n{}\n", rows.format("\n"))
}

pub fn is_checklist(call: &Call) -> bool {
    call.system().starts_with("Check one record")
}

pub fn is_compilation(call: &Call) -> bool {
    call.system().starts_with("Turn a scoring rubric")
}

/// It also serves the `compare` method.
pub fn marker(citing: Citing) -> impl Fn(&Call) -> Reply + Send + Sync + 'static {
    FakeJudge::new().or(move |call| {
        if is_compilation(call) {
            Reply::json(compiled(call))
        } else if is_checklist(call) {
            Reply::json(checked(call, citing))
        } else if call.system().starts_with("Rewrite a scoring rubric") {
            let lines = fenced(call.user(), "rubric")[0].lines();
            Reply::json(
                json!({"lines": lines.map(|line| line.replace("Has", "Shows")).collect_vec()}),
            )
        } else if let Some(scores) = call.options() {
            // With no checklist, it goes by length.
            Reply::json(json!({"answer": scores[(call.user().len() / 60).min(scores.len() - 1)]}))
        } else {
            Reply::refusal()
        }
    })
}

fn compiled(call: &Call) -> Value {
    let scores = &call.schema()["properties"]["traits"]["items"]["properties"]["anchors"]["items"]
        ["properties"]["score"]["enum"];
    let (top, bottom) = (&scores[0], scores.as_array().unwrap().last());
    let item = |(name, word, _): &(&str, &str, &str)| {
        let evidence = if *name == "Example" { "span_level" } else { "local_quote" };
        json!({"name": name, "definition": format!("Has the word {word}"), "evidence": evidence,
            "cues_for": [word], "cues_against": []})
    };
    let traits = ["Argument", "Evidence"].into_iter().zip(MERITS.chunks(2)).map(|(name, merits)| {
        json!({"name": name, "weight": 1, "checklist": merits.iter().map(item).collect_vec(),
            "anchors": [{"score": bottom, "description": "Has none."}, {"score": top, "description": "Has all."}]})
    });
    json!({"traits": traits.collect_vec()})
}

fn checked(call: &Call, citing: Citing) -> Value {
    let record = fenced(call.user(), "record")[0];
    let sentences = record.split("[S").skip(1).filter_map(|it| it.split_once("] ")).collect_vec();
    let item = |name: &String| {
        // An item's line in the checklist ends in the word that shows it.
        let line = call.system().lines().find(|line| line.starts_with(&format!("- {name} (")));
        let (line, word) = line.unwrap().rsplit_once(' ').unwrap();
        let found = sentences.iter().find(|(_, sentence)| sentence.contains(word));
        let citation = match (found, citing) {
            (None, Citing::Generously) => json!({"at": "S1", "words": "a thing it never said"}),
            (None, _) => return json!({"evidence": [], "note": "It is not there.", "decision": 0}),
            (Some(_), Citing::Sloppily) if !call.user().contains("did not hold") => {
                json!({"at": "S1", "words": "roughly what it said"})
            }
            (Some((number, sentence)), _) => json!({
                "at": if line.contains("span_level") { "P1".to_owned() } else { format!("S{number}") },
                "words": sentence.replace('’', "'").replace(['“', '”'], "\"").replace(' ', "  "),
            }),
        };
        json!({"evidence": [citation], "note": "It is there.", "decision": 2})
    };
    let names = call.schema()["properties"].as_object().unwrap().keys();
    names.map(|name| (name.clone(), item(name))).collect::<Map<_, _>>().into()
}
