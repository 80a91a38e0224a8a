//! Turns a captured value into the payload that is compared: mask, then sort, then number.
//!
//! The stages are fixed, so the order in which rules are written never matters.

mod arrange;
mod defaults;
mod masks;
mod meaning;
mod references;
#[cfg(test)]
mod tests;
pub mod times;

use std::collections::{BTreeMap, BTreeSet};

pub use defaults::{TIMESTAMP, UUID, default_masks};
pub use meaning::Setting;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::base::limits;
use crate::values::file::{self, Contents, KnownImages};
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::{self, Exact, Problem, Value, tag};
use crate::values::rule::{MaskAs, Rule, Selected};
use crate::values::substitution::Substitution;

/// What a rule registered in code does.
pub enum CodeAction {
    Pattern(Box<Substitution>),
    Field(String, Value),
    NoDefaults,
}

/// The rules that reach one capture.
#[derive(Default)]
pub struct Recipe<'a> {
    /// False turns every mask off. Sorting still applies.
    pub scrub: bool,
    pub without_defaults: bool,
    /// For a recorded call. One that follows the clock is left out, so the default mask would hide only fixed times.
    pub keeps_times: bool,
    pub rules: Vec<&'a Rule>,
    /// With their labels, in the order of registration.
    pub code: Vec<(&'a str, &'a CodeAction)>,
    pub setting: Setting<'a>,
    pub known_images: Option<KnownImages<'a>>,
}

/// What normalizing took out of the gate's sight.
#[derive(Default)]
pub struct Tally {
    pub masked_values: u32,
    /// Path patterns.
    pub masked_paths: BTreeSet<String>,
    /// Matches by rule label.
    pub hits: BTreeMap<String, u32>,
    /// State in the value that release 0.4.0 dropped. Each completes "nightward now also stores ...".
    pub newly_kept: BTreeSet<String>,
    /// The bytes of the files that the payload holds only a digest of.
    pub contents: Contents,
}

impl Tally {
    fn hit(&mut self, label: &str, count: usize) {
        match self.hits.get_mut(label) {
            Some(total) => *total += count as u32,
            None if count > 0 => drop(self.hits.insert(label.to_owned(), count as u32)),
            None => {}
        }
    }

    fn masked(&mut self, trail: &Trail, count: usize) {
        const MOST_PATHS: usize = 50;
        self.masked_values += count as u32;
        if count > 0 && self.masked_paths.len() < MOST_PATHS {
            self.masked_paths.insert(trail.pattern());
        }
    }
}

impl Recipe<'_> {
    /// The fingerprint of a value that this recipe would leave as it is, where that is quick to tell.
    pub fn untouched(&self, text: &str) -> Option<Digest> {
        let is_plain = self.rules.is_empty() && self.code.is_empty() && text.len() <= limits::VALUE_BYTES;
        let stays = |text: &str| !text.starts_with('!') && (!self.scrub || default_masks(text).is_none());
        if is_plain { json::tidy_fingerprint(text, &stays) } else { None }
    }

    pub fn apply(&self, text: &str) -> Result<(Value, Tally)> {
        let Exact { mut value, has_decimals } = parse_capture(text)?;
        let mut tally = Tally::default();
        if has_decimals {
            tally.newly_kept.insert("the digits of a number that a float cannot hold".into());
        }
        // Tags are rare, and looking for them in the text is cheaper than walking the value.
        let holds = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        let may_have_tags = holds("\"!") || holds("\\u0021");
        if may_have_tags {
            file::take_in(&mut value, &mut tally.contents, self.known_images)?;
        }
        if self.scrub
            && self.setting.clock.is_none()
            && self.rules.iter().any(|it| it.spec.mask_as == Some(MaskAs::Time))
        {
            return Err(Error::new(
                ErrorKind::BadValue,
                "a rule masks times, and the capture does not say when it was made",
            )
            .hint("update the package that captures it, or give its record a `clock`"));
        }
        for rule in &self.rules {
            tally.hit(&rule.label, rule.select(&value).into_iter().filter(|node| self.acts_on(rule, node)).count());
        }
        // A filter must see the value as it was captured, and not what the masks leave of it.
        let located: Vec<_> =
            self.rules.iter().map(|rule| if rule.has_filter() { Some(rule.locate(&value)) } else { None }).collect();
        if self.scrub {
            masks::apply(self, &mut value, &mut tally)?;
            self.substitute(&mut value, &mut tally)?;
        }
        if may_have_tags {
            look_at_tags(&value, &mut tally)?;
            if text.contains(tag::REFERENCE) {
                references::check(&value)?;
            }
        }
        if may_have_tags || self.rules.iter().any(|rule| rule.spec.unordered || rule.spec.number) {
            let follow =
                |pointer: &String| value.pointer(pointer).or_else(|| value.pointer(&default_masks(pointer)?.0));
            let selections = self.rules.iter().zip(&located).map(|(&rule, located)| {
                (
                    rule,
                    located
                        .as_ref()
                        .map_or_else(|| rule.select(&value), |pointers| pointers.iter().filter_map(follow).collect()),
                )
            });
            let selected = Selected::of(selections);
            arrange::apply(selected, self.scrub, &mut value);
        }
        Ok((value, tally))
    }

    /// Whether selecting `node` counts as a match. Masks count their own replacements.
    fn acts_on(&self, rule: &Rule, node: &Value) -> bool {
        let spec = &rule.spec;
        let has_key = |key: &String| json::children(node).any(|item| item.get(key).is_some());
        spec.tolerance.is_some()
            || (self.scrub && (spec.number || spec.keep))
            || (node.is_array() && (spec.unordered || spec.key.as_ref().is_some_and(has_key)))
    }

    /// Pattern rules from code see the indented text, as they did in 0.3.4.
    fn substitute(&self, value: &mut Value, tally: &mut Tally) -> Result<()> {
        let mut text = None;
        let mut fired = Vec::new();
        for (label, action) in &self.code {
            let CodeAction::Pattern(substitution) = action else { continue };
            let text = text.get_or_insert_with(|| json::canonical(value));
            if let Some((replaced, count)) = substitution.apply(text).map_err(|error| error.about(label))? {
                *text = replaced;
                tally.hit(label, count);
                tally.masked_values += count as u32;
                fired.push(*label);
            }
        }
        let Some(text) = text.filter(|_| !fired.is_empty()) else { return Ok(()) };
        let mut scrubbed = json::parse_unique(&text).map_err(|problem| {
            Error::new(ErrorKind::BadRule, format!("after {}, the value {problem}", fired.join(" and ")))
                .hint("a pattern sees JSON text: keep its quotes balanced and its keys distinct, or use register_field")
        })?;
        if !file::restore_digests(value, &mut scrubbed)? {
            return Err(Error::new(
                ErrorKind::BadRule,
                format!("after {}, a file of the value is gone", fired.join(" and ")),
            )
            .hint("narrow the pattern, or mask the file with a rule that names its path"));
        }
        note_rewritten(value, &scrubbed, &Trail::Root, tally);
        *value = scrubbed;
        Ok(())
    }
}

fn note_rewritten(before: &Value, after: &Value, trail: &Trail, tally: &mut Tally) {
    match (before, after) {
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            for (index, (before, after)) in before.iter().zip(after).enumerate() {
                note_rewritten(before, after, &Trail::Index(trail, index), tally);
            }
        }
        (Value::Object(before), Value::Object(after)) if before.keys().eq(after.keys()) => {
            for ((key, before), after) in before.iter().zip(after.values()) {
                note_rewritten(before, after, &Trail::Key(trail, key), tally);
            }
        }
        _ if before != after => drop(tally.masked_paths.insert(trail.pattern())),
        _ => {}
    }
}

fn parse_capture(text: &str) -> Result<Exact> {
    let too_large = |problem: String| {
        Error::new(ErrorKind::OverLimit, format!("the value {problem}"))
            .hint("capture it in parts, or capture a summary of it")
    };
    if text.len() > limits::VALUE_BYTES {
        return Err(too_large(format!("is over the limit of {} MiB of JSON", limits::VALUE_BYTES >> 20)));
    }
    let parsed =
        json::parse_exact(crate::base::text::without_bom(text), limits::DEPTH).map_err(|problem| match problem {
            Problem::TooDeep => too_large(problem.to_string()),
            _ => Error::new(ErrorKind::BadValue, format!("the value {problem}"))
                .hint("capture well-formed JSON with finite numbers and whole characters"),
        })?;
    if text.len() > limits::TEXT_BYTES / (2 * limits::DEPTH)
        && json::canonical_len(&parsed.value, 1) > limits::TEXT_BYTES as u64
    {
        return Err(too_large(format!("is over the limit of {} MiB once it is indented", limits::TEXT_BYTES >> 20)));
    }
    Ok(parsed)
}

/// Counts the secrets that the host has masked, and refuses what it could not encode.
fn look_at_tags(value: &Value, tally: &mut Tally) -> Result<()> {
    let mut first = None;
    each_leaf(value, &Trail::Root, &mut |trail, leaf| match (trail, leaf) {
        (Trail::Key(parent, tag::UNSUPPORTED), Value::String(why)) => {
            first.get_or_insert_with(|| format!("cannot capture {}: {why}", parent.exact()));
        }
        (Trail::Key(_, tag::SECRET), Value::String(_)) => tally.masked(trail, 1),
        _ => {}
    });
    first.map_or(Ok(()), |message| Err(Error::new(ErrorKind::BadValue, message)))
}
