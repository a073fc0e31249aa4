//! JSON schemas in the strict subset that OpenAI enforces.

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// Every object is closed and requires all its fields; an optional field may be null instead.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Schema(Arc<Value>);

impl Schema {
    /// `T` must be a struct that holds no maps, tuples or recursion.
    pub fn of<T: JsonSchema>() -> Self {
        Self::described::<T>().1
    }

    /// Makes an object's schema strict. An object with no `required` list requires every field.
    pub fn new(mut schema: Value) -> Self {
        make_strict(&mut schema, true);
        Self(Arc::new(schema))
    }

    pub fn value(&self) -> &Value {
        &self.0
    }

    /// Each field's name and schema, and whether it may be null.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value, bool)> {
        let fields = self.0["properties"].as_object().into_iter().flatten();
        fields.map(|(name, field)| (name.as_str(), field, allows_null(field)))
    }

    /// The shape as a person would sketch it, in far fewer tokens than the schema.
    pub fn sketch(&self) -> String {
        sketch(&self.0)
    }

    pub(super) fn described<T: JsonSchema>() -> (String, Self) {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        let description = schema.remove("description");
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default();
        let mut schema = schema.to_value();
        make_strict(&mut schema, false);
        (description.to_owned(), Self(Arc::new(schema)))
    }
}

fn make_strict(schema: &mut Value, required_by_default: bool) {
    let Some(schema) = schema.as_object_mut() else { return };
    for keyword in ["$schema", "title", "format", "default", "examples"] {
        schema.shift_remove(keyword);
    }
    if let Some(choices) = schema.shift_remove("oneOf") {
        schema.insert("anyOf".into(), choices);
    }
    if let Some(only) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.iter_mut().for_each(|choice| make_strict(choice, required_by_default));
    }
    if let Some(items) = schema.get_mut("items") {
        make_strict(items, required_by_default);
    }
    if schema.get("type").is_some_and(|kind| names_type(kind, "object")) {
        close(schema, required_by_default);
    }
}

fn close(object: &mut Map<String, Value>, required_by_default: bool) {
    let required = object.shift_remove("required");
    let is_required = |name: &str| match required.as_ref().and_then(Value::as_array) {
        Some(names) => names.iter().any(|listed| listed == name),
        None => required_by_default,
    };
    let mut names = Vec::new();
    let fields = object.entry("properties").or_insert(json!({}));
    for (name, field) in fields.as_object_mut().into_iter().flatten() {
        make_strict(field, required_by_default);
        if !is_required(name) && !allows_null(field) {
            let description = field.as_object_mut().and_then(|it| it.shift_remove("description"));
            *field = json!({"anyOf": [field.take(), {"type": "null"}]});
            if let Some(description) = description {
                field["description"] = description;
            }
        }
        names.push(name.clone());
    }
    object.insert("required".into(), names.into());
    object.insert("additionalProperties".into(), false.into());
}

fn names_type(kind: &Value, name: &str) -> bool {
    kind == name || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == name))
}

fn allows_null(schema: &Value) -> bool {
    names_type(&schema["type"], "null")
        || schema["anyOf"].as_array().is_some_and(|choices| choices.iter().any(allows_null))
}

fn sketch(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        return values.iter().join("|");
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(sketch).join("|");
    }
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().map(|kind| sketch_as(schema, kind)).join("|"),
        kind => sketch_as(schema, kind),
    }
}

fn sketch_as(schema: &Value, kind: &Value) -> String {
    match (kind.as_str().unwrap_or("any"), schema.get("minimum"), schema.get("maximum")) {
        ("object", ..) => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            let mut fields = fields.map(|(name, field)| {
                let note = field["description"].as_str().map(|note| format!(" /* {note} */"));
                format!("{}: {}{}", json!(name), sketch(field), note.unwrap_or_default())
            });
            format!("{{{}}}", fields.join(", "))
        }
        ("array", ..) => format!("[{}]", sketch(&schema["items"])),
        (kind @ ("integer" | "number"), Some(min), Some(max)) => format!("{kind} {min}..{max}"),
        (kind, ..) => kind.to_owned(),
    }
}
