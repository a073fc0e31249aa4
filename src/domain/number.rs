//! Numbers as people type them.

/// Reads a number typed with a decimal point or a decimal comma.
///
/// A comma before exactly three digits may separate thousands, so it is not guessed at.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    let ambiguous = text.split_once(',').is_some_and(|(_, decimals)| decimals.len() == 3);
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite() && !ambiguous)
}

/// Also reads a number as a spreadsheet formats it: `$1,200`, `1.234,5`, `1 234`, `45%`.
pub fn parse_amount(text: &str) -> Option<f64> {
    let bare = without_unit(text);
    parse_number(bare).or_else(|| {
        let mark = bare.chars().find(|&c| matches!(c, ',' | '.' | '\'') || c.is_whitespace())?;
        let groups = bare.split(mark).skip(1);
        let lone_comma = mark == ',' && groups.clone().count() == 1 && !bare.contains('.');
        let in_threes = groups
            .into_iter()
            .all(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3);
        // Dollars and pounds are written with a decimal point.
        let sure = in_threes && (!lone_comma || text.contains(['$', '£']));
        parse_number(&bare.replace(mark, "")).filter(|_| sure)
    })
}

/// Whether it is a number like `1,200`, whose comma may mark thousands or decimals.
pub fn is_ambiguous_amount(text: &str) -> bool {
    text.contains(',')
        && parse_amount(text).is_none()
        && parse_number(&without_unit(text).replace(',', ".")).is_some()
}

fn without_unit(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '$' | '€' | '£' | '¥' | '%'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_only_where_they_are_plain() {
        for (typed, amount) in [
            ("$1,200", 1200.0),
            ("1,200.5", 1200.5),
            ("1.200,5 €", 1200.5),
            ("1\u{a0}200", 1200.0),
            ("-1,200,000", -1_200_000.0),
            ("4,5%", 4.5),
        ] {
            assert_eq!((parse_amount(typed), is_ambiguous_amount(typed)), (Some(amount), false));
        }
        for (typed, ambiguous) in [
            ("1,200", true),
            ("1,200 €", true),
            ("01.02.2026", false),
            ("1 2", false),
            ("a,b", false),
        ] {
            assert_eq!((parse_amount(typed), is_ambiguous_amount(typed)), (None, ambiguous));
        }
    }
}
