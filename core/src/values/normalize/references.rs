//! An object that a value holds twice is stored once. If a rule masked that place, the other would be unguarded too.

use std::collections::BTreeSet;

use crate::base::error::{Error, ErrorKind, Result};
use crate::values::json::{self, Value, tag};

/// Objects are numbered for each type.
type Numbered<'a> = BTreeSet<(&'a str, u64)>;

pub fn check(value: &Value) -> Result<()> {
    let (mut stored, mut referred_to) = (Numbered::new(), Numbered::new());
    collect(value, &mut stored, &mut referred_to);
    match referred_to.difference(&stored).next() {
        Some((name, _)) => {
            Err(Error::new(ErrorKind::BadRule, format!("a rule masks a {name} that the value holds again elsewhere"))
                .hint("mask that place too, or mask only the fields of the object that vary"))
        }
        None => Ok(()),
    }
}

fn collect<'a>(value: &'a Value, stored: &mut Numbered<'a>, referred_to: &mut Numbered<'a>) {
    if let Some(name) = value[tag::TYPE].as_str() {
        stored.extend(value[tag::ID].as_u64().map(|number| (name, number)));
        let is_reference = json::children(value).count() == 2;
        referred_to.extend(value[tag::REFERENCE].as_u64().filter(|_| is_reference).map(|number| (name, number)));
    }
    json::children(value).for_each(|child| collect(child, stored, referred_to));
}
