//! Reads JSON into values whose numbers are canonical and whose depth is bounded.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Object, Value, number};
use crate::base::limits;

#[derive(Debug, PartialEq)]
pub enum Problem {
    Malformed(String),
    NonFinite,
    TooDeep,
    DuplicateKey(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(cause) => write!(f, "is not valid JSON ({cause})"),
            Self::NonFinite => write!(f, "holds a number too large for a float"),
            Self::TooDeep => write!(f, "is nested deeper than the limit of {} levels", limits::DEPTH),
            Self::DuplicateKey(key) => write!(f, "has the key {key:?} twice in one object"),
        }
    }
}

/// Of two equal keys the last wins. There is room for a record around a value of the greatest depth.
pub fn parse(text: &str) -> Result<Value, Problem> {
    read(text, limits::DEPTH + 1, Strictness::Lenient).map(|parsed| parsed.value)
}

/// Refuses a repeated key, which would drop data.
pub fn parse_unique(text: &str) -> Result<Value, Problem> {
    read(text, limits::DEPTH, Strictness::UniqueKeys).map(|parsed| parsed.value)
}

pub struct Exact {
    pub value: Value,
    /// Some number became a decimal.
    pub has_decimals: bool,
}

/// Drops nothing: it refuses a repeated key, and a number that a float would round becomes a decimal.
pub fn parse_exact(text: &str, levels: usize) -> Result<Exact, Problem> {
    read(text, levels, Strictness::Exact)
}

#[derive(Clone, Copy, PartialEq)]
enum Strictness {
    Lenient,
    UniqueKeys,
    Exact,
}

fn read(text: &str, levels: usize, strictness: Strictness) -> Result<Exact, Problem> {
    let (problem, has_decimals) = (Cell::new(None), Cell::new(false));
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    ValueReader { text, levels, strictness, problem: &problem, has_decimals: &has_decimals }
        .deserialize(&mut deserializer)
        .and_then(|value| deserializer.end().map(|()| Exact { value, has_decimals: has_decimals.get() }))
        .map_err(|error| problem.take().unwrap_or_else(|| Problem::Malformed(error.to_string())))
}

#[derive(Clone, Copy)]
struct ValueReader<'a> {
    text: &'a str,
    levels: usize,
    strictness: Strictness,
    has_decimals: &'a Cell<bool>,
    problem: &'a Cell<Option<Problem>>,
}

impl ValueReader<'_> {
    fn refuse<E: de::Error>(self, problem: Problem) -> E {
        self.problem.set(Some(problem));
        E::custom("refused")
    }

    fn number<E: de::Error>(self, literal: String) -> Result<Value, E> {
        let number = number::from_literal(&literal).ok_or_else(|| self.refuse(Problem::NonFinite))?;
        if self.strictness != Strictness::Exact || number::holds_every_digit(&number, &literal) {
            return Ok(Value::Number(number));
        }
        self.has_decimals.set(true);
        self.deeper().map(|_| Value::from_iter([("!decimal", literal)]))
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        let levels = self.levels.checked_sub(1).ok_or_else(|| self.refuse(Problem::TooDeep))?;
        Ok(Self { levels, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueReader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut object = Object::new();
        while let Some(key) = access.next_key_seed(KeyReader(self.text))? {
            let Some(key) = key else {
                return self.number(access.next_value()?);
            };
            let value = access.next_value_seed(self.deeper()?)?;
            match object.entry(key) {
                serde_json::map::Entry::Vacant(slot) => drop(slot.insert(value)),
                serde_json::map::Entry::Occupied(slot) if self.strictness != Strictness::Lenient => {
                    return Err(self.refuse(Problem::DuplicateKey(slot.key().clone())));
                }
                serde_json::map::Entry::Occupied(mut slot) => drop(slot.insert(value)),
            }
        }
        self.deeper().map(|_| Value::Object(object))
    }
}

/// Gives None for the marker key under which serde_json delivers a number's text.
///
/// Data may spell that marker too, so it is told apart by not being part of the input.
struct KeyReader<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for KeyReader<'_> {
    type Value = Option<String>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for KeyReader<'_> {
    type Value = Option<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(self.0.as_bytes().as_ptr_range().contains(&key.as_ptr()).then(|| key.to_owned()))
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Some(key.to_owned()))
    }
}
