//! JSON and JSON Lines. Values are read raw, so that `1e5` and 20-digit ids stay as typed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{self, Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::error::{Fault, FileError, quoted};
use super::grid::{Grid, Line, too_wide};
use super::limits::MAX_COLUMNS;
use super::upload::{Content, Upload};
use crate::domain::Action;

/// Objects nested deeper than this stay as JSON in one cell.
const FLATTENED_DEPTH: usize = 2;
/// What a list of rows is usually called, in an object that wraps it.
const LISTS: &[&str] =
    &["records", "comparisons", "ratings", "labels", "scores", "data", "items", "rows"];

/// Reads a list of actions, one action, or a plan's body: `{"actions": […]}`.
pub fn read_actions(upload: &Upload) -> Result<Vec<Action>, FileError> {
    let read = || {
        let unfit =
            || Fault::invalid(r#"actions are a JSON list, as in [{"action": "calibrate"}]"#);
        let Content::Text(text) = upload.content()? else { return Err(unfit()) };
        let mut actions = Vec::new();
        each_item(within(unfenced(&text)).ok_or_else(unfit)?, &["actions"], |item| {
            // By way of a value, so that errors give no position within the item.
            let action = serde_json::from_str(item.get()).and_then(serde_json::from_value);
            let number = actions.len() + 1;
            actions
                .push(action.map_err(|error| Fault::invalid(format!("action {number}: {error}")))?);
            Ok(())
        })?;
        Ok(actions)
    };
    read().map_err(|fault| fault.of(&upload.name))
}

/// Text without the code fence that it was copied in.
pub(super) fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.and_then(|inside| inside.split_once(['\n', '\r'])).map_or(text, |(_, body)| body)
}

/// The text past any opening comments, if it is meant as JSON.
pub(super) fn within(mut text: &str) -> Option<&str> {
    while text.trim_start().starts_with("//") || text.trim_start().starts_with('#') {
        text = text.trim_start().split_once('\n')?.1;
    }
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    match (marks.next()?, marks.next()?) {
        ('{', _) | ('[', '{' | '[' | '"' | '\'' | ']') => Some(text),
        _ => None,
    }
}

/// The items' keys, and their values. There are no keys when the items are lists.
pub(super) fn read(text: &str) -> Result<(Vec<String>, Grid), Fault> {
    let (mut keys, mut grid, mut number) = (Keys::default(), Grid::default(), 0);
    if is_keyed(text) {
        return Err(Fault::unsupported(
            "this JSON is laid out by column or by key. Save it as a list with one object for each \
             row: in pandas, to_json(orient=\"records\")",
        ));
    }
    each_item(text, LISTS, |item| {
        number += 1;
        let mut line = Line { number, cells: Vec::new() };
        match item.get().as_bytes().first() {
            Some(b'{') => keys.spread(item, "", 0, &mut line)?,
            Some(b'[') => each_element(item, |value| line.set(line.cells.len(), &cell(value)?))?,
            _ => line.set(keys.column("text", number)?, &cell(item)?)?,
        }
        grid.push(line)
    })?;
    Ok((keys.names, grid))
}

/// Whether it is one object of lists and objects, none of them a list of rows. As a row, it would
/// run many records into one.
pub(super) fn is_keyed(text: &str) -> bool {
    let Ok(fields) = serde_json::from_str::<HashMap<String, &RawValue>>(text) else { return false };
    let is_rows = |key: &str, inside: &str| {
        inside.trim_start().starts_with('{')
            || LISTS.contains(&key) && !fields.contains_key("columns")
    };
    let is_part = |(key, value): (&String, &&RawValue)| match value.get().strip_prefix('[') {
        Some(inside) => !is_rows(key, inside),
        None => value.get().starts_with('{'),
    };
    !fields.is_empty() && fields.iter().all(is_part)
}

#[derive(Default)]
struct Keys {
    names: Vec<String>,
    columns: HashMap<String, usize>,
}

impl Keys {
    fn column(&mut self, key: &str, row: usize) -> Result<usize, Fault> {
        if let Some(&column) = self.columns.get(key) {
            return Ok(column);
        } else if self.names.len() == MAX_COLUMNS {
            return Err(too_wide(row));
        }
        self.columns.insert(key.to_owned(), self.names.len());
        self.names.push(key.to_owned());
        Ok(self.names.len() - 1)
    }

    fn spread(
        &mut self,
        object: &RawValue,
        path: &str,
        depth: usize,
        line: &mut Line,
    ) -> Result<(), Fault> {
        each_field(object, |key, value| {
            let key = [path, key.trim()].concat();
            if value.get().starts_with('{') && depth < FLATTENED_DEPTH {
                return self.spread(value, &(key + "."), depth + 1, line);
            }
            let column = self.column(&key, line.number)?;
            if !line.cell(column).is_empty() {
                let (row, key) = (line.number, quoted(&key));
                return Err(Fault::invalid(format!("row {row} has the key {key} twice. Keep one")));
            }
            line.set(column, &cell(value)?)
        })
    }
}

fn cell(value: &RawValue) -> Result<Cow<'_, str>, Fault> {
    Ok(match value.get() {
        "null" => "".into(),
        raw if raw.starts_with('"') => {
            serde_json::from_str::<String>(raw).map_err(malformed)?.into()
        }
        raw => raw.into(),
    })
}

/// Visits the items of a list, of lines, or of the list that a lone object wraps.
fn each_item(
    text: &str,
    lists: &[&str],
    mut visit: impl FnMut(&RawValue) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>().peekable();
    let Some(first) = values.next().transpose().map_err(malformed)? else { return Ok(()) };
    if values.peek().is_some() {
        visit(first)?;
        values.try_for_each(|value| visit(value.map_err(malformed)?))
    } else if first.get().starts_with('[') {
        each_element(first, visit)
    } else if let Some(list) = wrapped_list(first, lists)? {
        each_element(list, visit)
    } else {
        visit(first)
    }
}

/// An object's list of items: one with a usual name, or else its longest list of objects.
fn wrapped_list<'a>(object: &'a RawValue, lists: &[&str]) -> Result<Option<&'a RawValue>, Fault> {
    let (mut best, mut is_item) = (None, false);
    each_field(object, |key, value| {
        is_item |= ["text", "action"].contains(&key);
        if let Some(inside) = value.get().strip_prefix('[') {
            let place = lists.iter().rev().position(|name| *name == key);
            let merit = (place, inside.len());
            if (place.is_some() || inside.trim_start().starts_with('{'))
                && best.is_none_or(|(most, _)| merit > most)
            {
                best = Some((merit, value));
            }
        }
        Ok(())
    })?;
    Ok(best.filter(|_| !is_item).map(|(_, list)| list))
}

fn each_element<'a>(
    list: &'a RawValue,
    mut visit: impl FnMut(&'a RawValue) -> Result<(), Fault>,
) -> Result<(), Fault> {
    each_field(list, |_, value| visit(value))
}

/// Visits an object's or a list's values one at a time, so that a limit stops the reading.
fn each_field<'a>(
    parent: &'a RawValue,
    mut visit: impl FnMut(&str, &'a RawValue) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut fault = None;
    let walk =
        Walk(|key: &str, value| visit(key, value).map_err(|found| fault = Some(found)).is_ok());
    let walked = Deserializer::from_str(parent.get()).deserialize_any(walk);
    walked.map_err(|error| fault.unwrap_or_else(|| malformed(error)))
}

/// Hands each value to a function, until that returns false.
struct Walk<F>(F);

impl<'a, F: FnMut(&str, &'a RawValue) -> bool> Visitor<'a> for Walk<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(value) = list.next_element()? {
            self.0("", value).then_some(()).ok_or_else(|| de::Error::custom("stopped"))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry::<String, _>()? {
            self.0(&key, value).then_some(()).ok_or_else(|| de::Error::custom("stopped"))?;
        }
        Ok(())
    }
}

fn malformed(error: serde_json::Error) -> Fault {
    Fault::invalid(format!("this is not valid JSON: {error}"))
}
