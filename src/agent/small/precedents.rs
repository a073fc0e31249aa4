//! The worked examples, and so the tools, that are most like a sentence.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::mentions::{number, stem};
use crate::model::{Example, Tool};

const MOST_TOOLS: usize = 6;
const MOST_EXAMPLES_EACH: usize = 3;

/// The examples end with the nearest, which a small model heeds most.
pub fn nearest(
    sentence: &str,
    mut tools: Vec<Tool>,
    examples: &[Example],
) -> (Vec<Tool>, Vec<Example>) {
    // A tool's description stands for it too, so that one with no example can be chosen.
    let described = tools.iter().map(|tool| (tool, None, terms(&tool.description)));
    let shown = examples.iter().filter_map(|example| {
        let tool = tools.iter().find(|tool| fits(example, tool))?;
        Some((tool, Some(example), terms(&example.request)))
    });
    let candidates = shown.chain(described).collect_vec();
    let counts: HashMap<_, _> = candidates.iter().flat_map(|(.., terms)| terms).counts();
    let weight = |term: &String| (candidates.len() as f64 / counts[term] as f64).ln().powi(2);
    let said = terms(sentence);
    let likeness = |terms: &BTreeSet<String>| {
        terms.intersection(&said).map(weight).sum::<f64>()
            / terms.iter().map(weight).sum::<f64>().sqrt()
    };
    let ranked =
        candidates.iter().sorted_by(|a, b| likeness(&b.2).total_cmp(&likeness(&a.2))).collect_vec();
    let kept =
        ranked.iter().map(|(tool, ..)| tool.name.clone()).unique().take(MOST_TOOLS).collect_vec();
    let mut used = HashMap::new();
    let examples = ranked.iter().filter_map(|&&(tool, example, _)| {
        let example = example.filter(|_| kept.contains(&tool.name))?;
        let times = used.entry(&tool.name).and_modify(|times| *times += 1).or_insert(1);
        (*times <= MOST_EXAMPLES_EACH).then(|| example.clone())
    });
    let examples = examples.collect_vec().into_iter().rev().collect();
    tools.retain(|tool| kept.contains(&tool.name));
    (tools, examples)
}

/// Whether the example calls the tool with no field that its narrowed schema lacks.
fn fits(example: &Example, tool: &Tool) -> bool {
    let mut given =
        example.arguments.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys());
    example.tool.as_ref() == Some(&tool.name)
        && given.all(|key| tool.parameters.fields().any(|(name, ..)| name == key))
}

/// Word stems and pairs of them, with all numbers alike.
fn terms(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stems =
        words.map(|word| number(word).map_or_else(|| stem(word), |_| "0".to_owned())).collect_vec();
    let pairs = stems.iter().tuple_windows().map(|(first, second)| format!("{first} {second}"));
    pairs.chain(stems.iter().cloned()).chain(text.contains('?').then(|| "?".to_owned())).collect()
}
