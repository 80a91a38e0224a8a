//! Normalizes the captures of one test process into shard lines.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::Serialize;

use super::shard::{LENGTH_KEY, PAYLOAD_KEY};
use crate::base::api::capture::{self, Behavior, Normalized};
use crate::base::api::types::ConfigFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::base::limits;
use crate::base::store::Files;
use crate::evidence::committed::{attachments, too_many_behaviors};
use crate::settings::config::Config;
use crate::settings::policy::{CodeRule, Policy};
use crate::values::file;
use crate::values::json::{self, Value};
use crate::values::names;
use crate::values::normalize::times::Clock;
use crate::values::normalize::{CodeAction, Recipe, Setting, Tally};
use crate::values::rule::{MaskAs, Rule, is_false};
use crate::values::substitution::Substitution;

struct Registered {
    source: capture::CodeRule,
    label: String,
    action: CodeAction,
}

pub struct Recorder {
    policy: Policy,
    rules: Vec<Rule>,
    code: Vec<Registered>,
    probe: bool,
    store: Option<Files>,
    root: Option<String>,
    clock: Option<Clock>,
    /// The test and the attempt that took each name.
    taken: HashMap<String, (String, u32)>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "rule")]
struct RuleLine<'a> {
    file: &'a str,
    line: u32,
    rule: CodeRule,
}

/// All but the payload, which is JSON text already.
#[derive(Serialize)]
#[serde(tag = "type", rename = "capture")]
struct CaptureLine<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    alternatives: &'a [String],
    group: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    semantic: bool,
    scrub: bool,
    test: &'a str,
    attempt: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    fingerprint: String,
    masked: u32,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    masked_paths: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    hits: BTreeMap<String, u32>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    newly_kept: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmasked: Option<Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    contents: BTreeMap<&'a str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<Clock>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<&'a str>,
    #[serde(flatten)]
    call: Option<Call<'a>>,
}

#[derive(Serialize)]
struct Call<'a> {
    call: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<&'a [u32]>,
}

impl Recorder {
    pub fn open(config: Option<&ConfigFile>, probe: bool) -> Result<Self> {
        let policy = Config::read(config)?.policy;
        let (rules, taken) = (Rule::compile_all(&policy.rules)?, HashMap::default());
        Ok(Self { policy, rules, code: Vec::new(), probe, store: None, root: None, clock: None, taken })
    }

    pub fn with_store(self, files: Files) -> Self {
        Self { store: Some(files), ..self }
    }

    pub fn recorded_functions(&self) -> Vec<String> {
        self.policy.record.clone()
    }

    pub fn takes_snapshots(&self) -> bool {
        self.policy.snapshots
    }

    pub fn set_root(&mut self, path: String) {
        self.root = Some(path);
    }

    pub fn needs_clock(&self) -> bool {
        self.probe || self.rules.iter().any(|rule| rule.spec.mask_as == Some(MaskAs::Time))
    }

    pub fn set_clock(&mut self, seconds: f64, utc_offset: i32) {
        // No real clock is near these bounds, and within them no sum overflows.
        self.clock = Some(Clock { seconds: seconds.clamp(-1e12, 1e12) as i64, utc_offset });
    }

    pub fn add_rule(&mut self, source: capture::CodeRule) -> Result<String> {
        let (rule, action) = match (&source.action, &source.name) {
            (capture::CodeAction::Pattern((pattern, replacement)), name) => {
                let action = Substitution::compile(pattern, replacement).map(Box::new).map(CodeAction::Pattern);
                let replacement = replacement.clone();
                match name {
                    Some(name) => (CodeRule::Named { name: name.clone(), replacement }, action),
                    None => (CodeRule::Pattern { pattern: pattern.clone(), replacement }, action),
                }
            }
            (capture::CodeAction::Field((key, replacement)), _) => {
                let (value, _) = Recipe::default()
                    .apply(replacement)
                    .map_err(|error| error.about(&format!("the replacement for {key:?}")))?;
                (
                    CodeRule::Field { key: key.clone(), json: json::compact(&value) },
                    Ok(CodeAction::Field(key.clone(), value)),
                )
            }
            (capture::CodeAction::NoDefaults, _) => (CodeRule::NoDefaults, Ok(CodeAction::NoDefaults)),
        };
        let label = rule.label(&source.file);
        let action = action.map_err(|error| error.about(&label))?;
        let line = json::compact(&RuleLine { file: &source.file, line: source.line, rule }) + "\n";
        // A fixture registers its rule once for each test that uses it.
        if !self.code.iter().any(|known| known.source == source) {
            self.code.push(Registered { source, label, action });
        }
        Ok(line)
    }

    pub fn capture(&mut self, behavior: &Behavior) -> Result<String> {
        let Behavior { name, test, attempt, .. } = behavior;
        let unique = behavior.alternatives.last().unwrap_or(name);
        match self.taken.get(unique) {
            Some((first, earlier)) if first != test || earlier == attempt => return Err(duplicate(name, first, test)),
            None if self.taken.len() >= limits::BEHAVIORS => return Err(too_many_behaviors()),
            _ => {}
        }
        let line = self.line(behavior, None)?;
        self.taken.insert(unique.clone(), (test.clone(), *attempt));
        Ok(line)
    }

    pub fn capture_call(&self, behavior: &Behavior, lines: Option<&[u32]>) -> Result<String> {
        self.line(behavior, Some(Call { call: true, lines }))
    }

    fn line(&self, behavior: &Behavior, call: Option<Call>) -> Result<String> {
        let Behavior { name, test, attempt, .. } = behavior;
        let group = behavior.group.as_deref();
        names::check(name, group)?;
        let approved_image = |sha256: &str| attachments::approved_image(self.store.as_ref()?, name, sha256);
        let mut recipe = self.recipe(behavior.scrub, Some(&behavior.file));
        recipe.known_images = Some(&approved_image);
        recipe.keeps_times = call.is_some();
        recipe.rules = self.rules.iter().filter(|rule| rule.reaches(name, group)).collect();
        let about = |error: Error| error.about(&format!("behavior `{}`", crate::base::text::cut(name, 200)));
        let untouched = recipe.untouched(&behavior.value).filter(|_| !behavior.value.contains('\n'));
        let (fingerprint, payload, tally) = match untouched {
            Some(fingerprint) => (fingerprint, Cow::from(&behavior.value), Tally::default()),
            None => {
                let (payload, tally) = recipe.apply(&behavior.value).map_err(about)?;
                (json::fingerprint(&payload), json::compact(&payload).into(), tally)
            }
        };
        recipe.without_defaults = true;
        let line = CaptureLine {
            name,
            alternatives: &behavior.alternatives,
            group,
            semantic: behavior.semantic,
            scrub: behavior.scrub,
            test,
            attempt: *attempt,
            file: behavior.site.as_ref().map(|site| site.file.as_str()),
            line: behavior.site.as_ref().map(|site| site.line),
            fingerprint: fingerprint.to_string(),
            masked: tally.masked_values,
            masked_paths: tally.masked_paths,
            hits: tally.hits,
            newly_kept: tally.newly_kept,
            unmasked: if self.probe { recipe.apply(&behavior.value).ok().map(|(value, _)| value) } else { None },
            contents: file::to_base64(&tally.contents),
            clock: self.clock.filter(|_| self.probe),
            root: self.root.as_deref().filter(|root| self.probe || payload.contains(root)),
            call,
        };
        let line = json::compact(&line);
        Ok([&line[..line.len() - 1], LENGTH_KEY, &payload.len().to_string(), PAYLOAD_KEY, &payload, "}\n"].concat())
    }

    pub fn normalize(&self, value: &str, scrub: bool, file: Option<&str>) -> Result<Normalized> {
        let text = json::canonical(&self.recipe(scrub, file).apply(value)?.0);
        Ok(Normalized { fingerprint: Digest::of(&text).to_string(), text })
    }

    fn recipe(&self, scrub: bool, file: Option<&str>) -> Recipe<'_> {
        let code = self.code.iter().filter(|rule| file.is_none_or(|file| is_beside_or_below(file, &rule.source.file)));
        let setting = Setting { root: self.root.as_deref(), clock: self.clock, hides_distances: false };
        Recipe {
            scrub,
            code: code.map(|rule| (rule.label.as_str(), &rule.action)).collect(),
            setting,
            ..Recipe::default()
        }
    }
}

pub fn duplicate(name: &str, first: &str, second: &str) -> Error {
    let tests = if first == second { format!("twice by {first}") } else { format!("by both {first} and {second}") };
    Error::new(ErrorKind::DuplicateName, format!("behavior `{name}` is captured {tests}"))
        .hint("give each capture a name of its own")
}

/// Both paths are from the project root, and may start with `../`.
fn is_beside_or_below(file: &str, other: &str) -> bool {
    let folder = &other[..other.rfind('/').map_or(0, |slash| slash + 1)];
    if folder.trim_start_matches("../").is_empty() {
        !file.starts_with(&format!("{folder}../"))
    } else {
        file.starts_with(folder)
    }
}
