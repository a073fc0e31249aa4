//! Checks on the names that a model gives its criteria.

use itertools::Itertools;

use crate::domain::{Columns, capitalised, same_name};

/// Conditions already give these names a meaning.
const FIELDS: [&str; 4] = ["text", "length", "words", "score"];
/// Words that add no feature to a name.
const FILLER: [&str; 14] = [
    "a", "degree", "general", "high", "higher", "is", "level", "low", "of", "overall", "rating",
    "record", "score", "the",
];
/// Enough to match "urgent" with "urgency".
const STEM: usize = 5;

/// Whether a name says no more than the task does, as "Overall Urgency" for "How urgent is it?".
pub(super) fn restates(task: &str, name: &str) -> bool {
    // Each item of "grammar, structure and style" is a fair criterion.
    let lists_parts = task.contains(',') || task.to_lowercase().contains(" and ");
    match &stems(name)[..] {
        [] => true,
        [only] => !lists_parts && stems(task).contains(only),
        _ => false,
    }
}

pub(super) fn share_a_word(a: &str, b: &str) -> bool {
    let known = stems(a);
    stems(b).iter().any(|stem| known.contains(stem))
}

/// The name in Title Case, changed if a condition could take it for a column or another field.
pub(in crate::judging) fn distinct(name: &str, columns: &Columns) -> String {
    let name = name.replace('_', " ").split_whitespace().map(capitalised).join(" ");
    let taken = columns.position(&name).is_some() || FIELDS.iter().any(|it| same_name(it, &name));
    if taken { format!("Judged {name}") } else { name }
}

fn stems(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let telling = words.filter(|word| !word.is_empty() && !FILLER.contains(word));
    telling.map(|word| word.chars().take(STEM).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_task_is_no_criterion() {
        assert!(restates("How urgent is this ticket?", "Overall Urgency Level"));
        assert!(restates("How urgent is this ticket?", "Score"));
        assert!(!restates("How urgent is this ticket?", "Urgent Deadline"));
        assert!(!restates("Mark for grammar and style", "Grammar"));
    }

    #[test]
    fn a_name_cannot_be_taken_for_a_column() {
        let columns = Columns { names: vec!["plan_tier".into()], ..Columns::default() };
        let names = ["plan tier", "length", "API_error"].map(|name| distinct(name, &columns));
        assert_eq!(names, ["Judged Plan Tier", "Judged Length", "API Error"]);
    }
}
