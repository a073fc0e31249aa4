//! The scale that a rubric's text is written on.

use itertools::Itertools;

use crate::domain::{Scale, parse_number};

/// Words that may stand before a score, at the start of a line or a table's cell.
const BEFORE: [&str; 5] = ["score", "level", "band", "mark", "rating"];
/// What may follow one. A full stop or a lone bracket numbers a list instead.
const AFTER: [&str; 8] = [":", "=", "-", "–", "—", "(", "point", "pt"];

/// Read from the scores that the rubric describes or else from a phrase such as "from 1 to 4".
/// `None` if neither is plain.
pub fn scale_of_rubric(text: &str) -> Option<Scale> {
    let text = text.to_lowercase();
    let cells = text.lines().flat_map(|line| line.split('|'));
    let headings = text.lines().find(|line| line.contains('|')).unwrap_or_default().split('|');
    let marks = cells.filter_map(mark).chain(headings.filter_map(heading));
    let marks = marks.sorted_by(f64::total_cmp).dedup().collect_vec();
    let halves = marks.iter().any(|mark| mark.fract() != 0.0)
        || ["half point", "half-point", "half mark", "steps of 0.5"]
            .iter()
            .any(|words| text.contains(words));
    let unbroken = marks.len() > 1 && marks.windows(2).all(|pair| pair[1] - pair[0] <= 1.0);
    let described = unbroken.then(|| (marks[0], marks[marks.len() - 1]));
    let described = described.filter(|&ends| !may_go_further(&text, ends));
    let (min, max) = match (described, stated(&text)) {
        // A rubric may describe only some scores of the scale that it states.
        (Some(some), Some(all)) if all.0 <= some.0 && some.1 <= all.1 && all.1 <= 10.0 => all,
        (described, stated) => described.or(stated)?,
    };
    Scale::range(min, max, if halves { 0.5 } else { 1.0 }).ok()
}

/// The score that a line or a cell describes, as in "- 4: ...", "Level 3" or "Good (3): ...".
fn mark(cell: &str) -> Option<f64> {
    let cell = cell.replace(['*', '_', '#'], "");
    let cell = cell.trim().trim_start_matches(['-', '•', ' ']);
    if let Some((name, rest)) = cell.split_once('(').filter(|(name, _)| name.len() < 25)
        && !name.contains(|c: char| c.is_ascii_digit())
    {
        let (number, unit) = leading_number(rest.split_once(')')?.0)?;
        return (unit.is_empty() || unit.starts_with('p')).then_some(number);
    }
    let bare = BEFORE.iter().find_map(|word| cell.strip_prefix(word)).unwrap_or(cell);
    let (number, rest) =
        leading_number(bare.trim_start_matches([':', ' ']).trim_start_matches("of "))?;
    let is_range = rest.trim_start_matches(['-', '–']).starts_with(|c: char| c.is_ascii_digit());
    (!is_range && (rest.is_empty() || AFTER.iter().any(|sign| rest.starts_with(sign))))
        .then_some(number)
}

/// The score that heads a table's column, as in "4 Excellent".
fn heading(cell: &str) -> Option<f64> {
    let (number, name) = leading_number(cell.trim_matches(['*', ' ']))?;
    (name.starts_with(char::is_alphabetic) && name.split(' ').count() <= 3).then_some(number)
}

/// A table in a PDF loses its cells, so its first score may run into the corner's, as "Trait 4".
fn may_go_further(text: &str, (min, max): (f64, f64)) -> bool {
    let before = text.lines().take_while(|line| mark(line).is_none());
    let corners = before.filter(|line| line.len() < 30 && !line.contains('|'));
    let mut numbers = corners.flat_map(str::split_whitespace).filter_map(leading_number);
    text.lines().any(|line| mark(line).is_some())
        && numbers.any(|(number, _)| number == max + 1.0 || number == min - 1.0)
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let end =
        digits + if [".5", ".0"].iter().any(|it| text[digits..].starts_with(it)) { 2 } else { 0 };
    Some((parse_number(&text[..end])?, text[end..].trim_start()))
}

/// The one range that the text gives in a sentence about scores.
fn stated(text: &str) -> Option<(f64, f64)> {
    let about_scores =
        |line: &&str| ["scor", "scale", "rate", "mark"].iter().any(|word| line.contains(word));
    let ranges = text.lines().filter(about_scores).flat_map(|line| {
        let line = line.replace(" to ", "-").replace('–', "-");
        let range = |word: &str| {
            let (min, max) = word.trim_matches(|c: char| !c.is_ascii_digit()).split_once('-')?;
            parse_number(min).filter(|&min| min <= 1.0).zip(parse_number(max))
        };
        line.split_whitespace().filter_map(range).collect_vec()
    });
    ranges.dedup().exactly_one().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_is_read_only_where_it_is_plain() {
        for (text, scale) in [
            (include_str!("../../../examples/essay-rubric.md"), Some("1-4")),
            ("| Trait | 0 | 1 | 2 |\n| Tone | rude | flat | warm |", Some("0-2")),
            ("Trait: Tone\nExcellent (3): warm\nFair (2 pts): flat\nPoor (1): rude", Some("1-3")),
            ("**Score of 2:** all\n**Score of 1:** some\n**Score of 0:** none", Some("0-2")),
            ("Rate from 1 to 5, in half points.\n5: best\n3: fair", Some("1-5 by 0.5")),
            ("Scores run 0-4.\n4: best\n3: good\n2: fair\n1: weak", Some("0-4")),
            ("For grades 6-8.\n1. Argument\n2. Evidence\n3. Writing", None),
            (
                "Trait | 3 Very good | 2 Fair | 1 Poor\nSources | 5 books | 4 books | none",
                Some("1-3"),
            ),
            ("Trait 4\n\nExcellent\n\n3\nGood\n\n2\nFair\n\n1\nPoor", None),
            ("Score ideas 1-5 and spelling 1-3.", None),
        ] {
            let found = scale_of_rubric(text).map(|scale| scale.to_string());
            assert_eq!(found.as_deref(), scale, "{text}");
        }
    }
}
