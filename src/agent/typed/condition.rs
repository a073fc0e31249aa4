//! Conditions as people type them: `Billing and not Data Loss or length < 500`.

use super::words::Words;
use crate::domain::{Condition, Op, Test, Value, parse_number};

const OPERATORS: [(&str, Op); 8] = [
    ("<=|≤|=<", Op::AtMost),
    (">=|≥|=>", Op::AtLeast),
    ("<", Op::Less),
    (">", Op::Greater),
    ("!=|<>|is not", Op::NotEqual),
    ("=|==|is", Op::Equal),
    ("lacks|does not contain", Op::Lacks),
    ("contains", Op::Contains),
];

pub fn parse(words: Words) -> Option<Condition> {
    words
        .parts("or")
        .map(|all| all.parts("and").map(test).collect())
        .collect::<Option<_>>()
        .map(Condition)
}

pub fn value(words: Words) -> Option<Value> {
    let text = words.text()?;
    Some(match parse_number(text) {
        _ if words.is("true|yes") => Value::Truth(true),
        _ if words.is("false|no") => Value::Truth(false),
        // `007` is an id, not a number.
        Some(number) if !words.list[0].quoted && (!text.starts_with('0') || number < 1.0) => {
            Value::Number(number)
        }
        _ => Value::Text(text.to_owned()),
    })
}

fn test(words: Words) -> Option<Test> {
    let compared = OPERATORS.iter().find_map(|(spellings, op)| {
        Some((words.around(spellings).filter(|(field, _)| !field.is_empty())?, *op))
    });
    let (field, op, value) = match (compared, words.after("not")) {
        (Some(((field, given), op @ (Op::Contains | Op::Lacks))), _) => {
            (field, op, Value::Text(given.text()?.to_owned()))
        }
        (Some(((field, given), op)), _) => (field, op, value(given)?),
        (None, Some(field)) => (field, Op::Equal, Value::Truth(false)),
        (None, None) => (words, Op::Equal, Value::Truth(true)),
    };
    Some(Test { field: field.text()?.to_owned(), op, value })
}
