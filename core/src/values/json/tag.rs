//! Values of types that JSON lacks. `docs/formats.md` lists their forms.

use super::Value;

pub const SET: &str = "!set";
pub const MAP: &str = "!map";
pub const TYPE: &str = "!type";
/// Numbers an object that the value holds more than once, and refers to it.
pub const ID: &str = "!id";
pub const REFERENCE: &str = "!ref";
pub const UNSUPPORTED: &str = "!unsupported";
/// Stands where a host has masked a credential.
pub const SECRET: &str = "!secret";
/// The `TYPE` of a file.
pub const FILE: &str = "file";

const SCALARS: [&str; 12] = [
    "bytes", "complex", "date", "datetime", "decimal", "duration", "enum", "float", "fraction", "path", "time", "uuid",
];

/// The number under such a key names an object, and is no quantity.
pub fn is_numbering(key: &str) -> bool {
    key == ID || key == REFERENCE
}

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

pub enum FileKind<'a> {
    Text(&'a str),
    Binary { sha256: &'a str },
    Image { pixels: &'a str, width: u64, height: u64 },
}

/// None for a value that is not tagged as a file.
pub fn file_extension(value: &Value) -> Option<&str> {
    let fields = value.as_object().filter(|fields| fields.get(TYPE).is_some_and(|name| name == FILE))?;
    fields.get("extension")?.as_str()
}

/// A file in the form that is compared.
pub fn file(value: &Value) -> Option<FileKind<'_>> {
    file_extension(value)?;
    let (text, number) = (|key| value.get(key).and_then(Value::as_str), |key| value.get(key).and_then(Value::as_u64));
    match value.as_object()?.len() {
        3 => text("text").map(FileKind::Text).or(text("sha256").map(|sha256| FileKind::Binary { sha256 })),
        5 => Some(FileKind::Image { pixels: text("pixels")?, width: number("width")?, height: number("height")? }),
        _ => None,
    }
}

/// Whether it is an object that people read as one value: a typed scalar, or a file that is not text.
pub fn is_opaque(value: &Value) -> bool {
    scalar(value).is_some() || matches!(file(value), Some(FileKind::Binary { .. } | FileKind::Image { .. }))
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
