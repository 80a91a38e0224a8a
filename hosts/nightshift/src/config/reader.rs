//! Reads YAML as the schema of [`File`] says. It goes on after a mistake, so that one run lists them all.

use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::File;
use super::yaml::{Content, Section};

/// The most choices that a message lists in full.
const FEW_CHOICES: usize = 4;

pub fn schema() -> schemars::Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<File>()
}

/// A key that is refused keeps its default.
pub fn read(top: &Section) -> File {
    File::deserialize(mapping(top, schema().as_value())).unwrap_or_else(|problem| {
        top.refuse("", format!("cannot be read: {problem}"));
        File::default()
    })
}

/// The schema of an `Option` has a list of types, with "null" last.
fn type_of(schema: &Value) -> Option<&str> {
    schema["type"].as_str().or(schema["type"][0].as_str())
}

fn mapping(section: &Section, schema: &Value) -> Value {
    if !matches!(section.content(), Content::Map(_) | Content::Null) {
        section.refuse("", "must be a mapping of keys to values");
    }
    let stage_type = Value::from(section.text("type"));
    let applies = |key: &Value| key["x-stage-types"].as_array().is_none_or(|types| types.contains(&stage_type));
    let known: Vec<_> =
        schema["properties"].as_object().into_iter().flatten().filter(|(_, key)| applies(key)).collect();
    let mut values = Map::new();
    for key in section.keys() {
        let of_known_key = known.iter().find(|(name, _)| *name == key).map(|(_, schema)| *schema);
        match of_known_key.or(schema.get("additionalProperties")) {
            Some(schema) => values.extend(value(section, key, schema).map(|value| (key.to_owned(), value))),
            None => section.ignore(key, nearest(key, known.iter().map(|(name, _)| name.as_str()))),
        }
    }
    for key in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        section.require(key);
    }
    values.into()
}

fn value(section: &Section, key: &str, schema: &Value) -> Option<Value> {
    let place = section.section(key);
    match (type_of(schema), type_of(&schema["items"])) {
        (Some("object"), _) => Some(mapping(&place, schema)),
        (_, Some("object")) => Some(place.items().iter().map(|item| mapping(item, &schema["items"])).collect()),
        (Some("array"), _) => {
            // One text counts as a list of one.
            let items = if matches!(place.content(), Content::List(_)) { place.items() } else { vec![place] };
            Some(items.iter().filter_map(|item| text(section, key, item)).collect())
        }
        _ => {
            let text = Some(text(section, key, &place)?.trim()).filter(|text| !text.is_empty())?;
            scalar(key, text, schema).map_err(|problem| section.refuse(key, problem)).ok()
        }
    }
}

fn text<'a>(section: &Section, key: &str, place: &Section<'a>) -> Option<&'a str> {
    match place.content() {
        Content::Text(text) if !text.is_empty() => return Some(text),
        Content::Text(_) | Content::Null => {}
        Content::List(_) | Content::Map(_) => {
            section.refuse(key, "must be text; quote it if it holds `: ` or brackets")
        }
    }
    None
}

fn scalar(key: &str, text: &str, schema: &Value) -> Result<Value, String> {
    match (type_of(schema), schema["enum"].as_array()) {
        (_, Some(choices)) => choice(key, text, &choices.iter().filter_map(Value::as_str).collect::<Vec<_>>()),
        (Some("boolean"), _) => match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true.into()),
            "false" | "no" | "off" => Ok(false.into()),
            other => Err(format!("must be true or false, not `{other}`")),
        },
        (Some("integer" | "number"), _) => number(text, schema),
        _ => Ok(text.into()),
    }
}

fn choice(key: &str, text: &str, choices: &[&str]) -> Result<Value, String> {
    match choices {
        _ if choices.contains(&text) => Ok(text.into()),
        [others @ .., last] if choices.len() <= FEW_CHOICES => {
            Err(format!("is `{text}`; use {} or {last}", others.join(", ")))
        }
        _ => Err(format!("is `{text}`; the nearest {key} is `{}`", nearest(text, choices.iter().copied()))),
    }
}

fn number(text: &str, schema: &Value) -> Result<Value, String> {
    let digits = text.replace('_', "");
    let number = match schema["format"].as_str() {
        // JSON has no infinity, and the greatest float is as good a limit.
        Some("double") => digits.parse::<f64>().ok().map(|number| Value::from(number.clamp(f64::MIN, f64::MAX))),
        Some("uint32") => digits.parse::<u32>().ok().map(Value::from),
        Some("int64") => digits.parse::<i64>().ok().map(Value::from),
        _ => digits.parse::<u64>().ok().map(Value::from),
    };
    let (least, most) = (&schema["minimum"], &schema["maximum"]);
    let range = least.as_f64().unwrap_or(f64::MIN)..=most.as_f64().unwrap_or(f64::MAX);
    number.filter(|number| number.as_f64().is_some_and(|number| range.contains(&number))).ok_or_else(|| {
        let end = if most.is_null() { "up".to_owned() } else { format!("to {most}") };
        format!("must be a number from {least} {end}, not `{text}`")
    })
}

fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> &'k str {
    known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(&word.to_lowercase(), known)).unwrap_or_default()
}
