//! Values of types that JSON lacks. `docs/shards.md` lists their forms.

use super::Value;

pub const SET: &str = "!set";
pub const MAP: &str = "!map";
pub const TYPE: &str = "!type";
pub const UNSUPPORTED: &str = "!unsupported";

const SCALARS: [&str; 12] = [
    "bytes", "complex", "date", "datetime", "decimal", "duration", "enum", "float", "fraction", "path", "time", "uuid",
];

/// The only key of an object that has just one, and its value.
pub fn sole(value: &Value) -> Option<(&str, &Value)> {
    let object = value.as_object().filter(|object| object.len() == 1)?;
    object.iter().next().map(|(key, inner)| (key.as_str(), inner))
}

/// The type and the text of a typed scalar.
pub fn scalar(value: &Value) -> Option<(&str, &str)> {
    let (key, inner) = sole(value)?;
    Some((key.strip_prefix('!').filter(|name| SCALARS.contains(name))?, inner.as_str()?))
}

/// The text of a string or of a typed scalar.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().or(scalar(value).map(|(_, text)| text))
}

/// A word for the type, as a person would name it.
pub fn type_name(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if super::is_integer(number) => "integer",
        Value::Number(_) => "float",
        Value::String(_) => "text",
        Value::Array(_) => "list",
        Value::Object(_) => scalar(value).map_or("object", |(name, _)| name),
    }
}

/// The magnitude of a number or a decimal, if a float can hold it.
pub fn magnitude(value: &Value) -> Option<f64> {
    match (value, scalar(value)) {
        (Value::Number(number), _) => super::as_float(number),
        (_, Some(("decimal", text))) if text.bytes().filter(u8::is_ascii_digit).count() <= 15 => {
            text.parse().ok().filter(|float: &f64| float.is_finite())
        }
        _ => None,
    }
}
