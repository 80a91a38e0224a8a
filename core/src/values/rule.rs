//! The rules of `[[tool.nightward.rule]]`: what they select and what they ask for.

use foldhash::HashMap;
use nightward_text::NameGlob;
use serde::{Deserialize, Serialize};
use serde_json_path::JsonPath;

use crate::base::error::{Error, ErrorKind, Result};
use crate::values::json::{self, Value};
use crate::values::names;
use crate::values::substitution::Substitution;

const MASKED: &str = "<MASKED>";

/// Selectors, all of which must match, and at least one action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "rule"))]
#[serde(default, deny_unknown_fields)]
pub struct RuleSpec {
    /// Selects names, by a glob or a list of globs. Only * and ? are special.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behaviors: Option<Globs>,
    /// Selects one group, or "(ungrouped)".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Selects parts of the value, by RFC 9535 JSONPath.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(pattern(r"^\s*\$"), extend("default" = "$")))]
    pub path: Option<String>,
    /// Replaces what is selected by `<MASKED>`, or by this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Mask>,
    /// Masks only what varies: a time becomes its distance from now, a token its length and alphabet, any value its type,
    /// and the path of the checkout `<ROOT>`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask_as: Option<MaskAs>,
    /// Times that `mask_as = "time"` leaves as they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// Narrows `mask` or `mask_as` to the parts of text that match. A regular expression in Python's syntax.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// Replaces each distinct id by `<ID 1>`, `<ID 2>` and so on.
    #[serde(skip_serializing_if = "is_false")]
    pub number: bool,
    /// Exempts what is selected from the default masks.
    #[serde(skip_serializing_if = "is_false")]
    pub keep: bool,
    /// Sorts the selected list before it is stored.
    #[serde(skip_serializing_if = "is_false")]
    pub unordered: bool,
    /// The field by which the diff pairs the items of the selected list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
}

pub fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "a glob or a list of globs")]
pub enum Globs {
    One(String),
    Many(Vec<String>),
}

impl Globs {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(glob) => std::slice::from_ref(glob),
            Self::Many(globs) => globs,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "true, or the text to put in the value's place")]
pub enum Mask {
    On(bool),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum MaskAs {
    Time,
    Token,
    Type,
    Checkout,
}

impl MaskAs {
    pub fn name(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Token => "token",
            Self::Type => "type",
            Self::Checkout => "checkout",
        }
    }
}

/// A number within `abs` or `rel` of the approved one is the same, and so is an image within both `color` and `pixels`.
/// With no bound, it must be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(default, deny_unknown_fields)]
pub struct Tolerance {
    /// A distance.
    #[cfg_attr(test, schemars(range(min = 0)))]
    pub abs: f64,
    /// A share of the approved value.
    #[cfg_attr(test, schemars(range(min = 0)))]
    pub rel: f64,
    /// By how much a pixel may differ in red, green, blue or opacity, of 255.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<u8>,
    /// How many pixels of an image may differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixels: Option<u32>,
}

impl Tolerance {
    pub fn of_numbers(abs: f64, rel: f64) -> Self {
        Self { abs, rel, ..Self::default() }
    }

    fn words(self) -> String {
        let numbers = format!("abs {} or rel {}", json::float_text(self.abs), json::float_text(self.rel));
        if self.color.is_none() && self.pixels.is_none() {
            return format!("tolerate {numbers}");
        }
        let pixels = self.pixels.map_or("any number of".into(), |pixels| format!("up to {pixels}"));
        let color = self.color.map_or("any amount".into(), |color| format!("up to {color} of 255"));
        let also = if self.abs > 0.0 || self.rel > 0.0 { format!(", and {numbers}") } else { String::new() };
        format!("tolerate {pixels} pixels that differ by {color}{also}")
    }
}

impl RuleSpec {
    pub fn mask_text(&self) -> Option<&str> {
        match self.mask.as_ref()? {
            Mask::On(on) => on.then_some(MASKED),
            Mask::Text(text) => Some(text),
        }
    }

    /// The rule in words. It also identifies the rule in shards and reports.
    pub fn label(&self) -> String {
        let part = self.pattern.as_ref().map(|pattern| format!(" /{pattern}/")).unwrap_or_default();
        let mask = self
            .mask_text()
            .map(|text| if text == MASKED { format!("mask{part}") } else { format!("mask{part} as {text:?}") });
        let tolerance = self.tolerance.map(Tolerance::words);
        let mut actions = Vec::from_iter(mask);
        let except = if self.except.is_empty() { String::new() } else { format!(" except {}", self.except.join(", ")) };
        actions.extend(self.mask_as.map(|kind| format!("mask{part} as a {}{except}", kind.name())));
        for (is_on, words) in
            [(self.number, "number ids"), (self.keep, "keep from the default masks"), (self.unordered, "ignore order")]
        {
            if is_on {
                actions.push(words.into());
            }
        }
        actions.extend(self.key.as_ref().map(|key| format!("match items by {key:?}")));
        actions.extend(tolerance);
        let behaviors = self.behaviors.as_ref().map_or("every behavior".into(), |globs| globs.as_slice().join(", "));
        let group = self.group.as_ref().map(|group| format!(" of group {group}")).unwrap_or_default();
        format!("{} at {} in {behaviors}{group}", actions.join(", "), self.path.as_deref().unwrap_or("$"))
    }
}

pub struct Rule {
    pub spec: RuleSpec,
    pub label: String,
    pub substitution: Option<Substitution>,
    globs: Option<Vec<NameGlob>>,
    path: JsonPath,
}

impl Rule {
    pub fn compile(spec: &RuleSpec) -> Result<Self> {
        let refuse = |problem: String| Error::new(ErrorKind::BadConfig, problem);
        let acts = spec.mask_text().is_some()
            || spec.mask_as.is_some()
            || spec.number
            || spec.keep
            || spec.unordered
            || spec.key.is_some()
            || spec.tolerance.is_some();
        if !acts {
            return Err(refuse("it does nothing".into())
                .hint("give it `mask`, `mask_as`, `number`, `keep`, `unordered`, `key` or `tolerance`"));
        }
        if spec
            .tolerance
            .is_some_and(|Tolerance { abs, rel, .. }| !(abs >= 0.0 && rel >= 0.0 && (abs + rel).is_finite()))
        {
            return Err(refuse("a tolerance must be finite and not negative".into())
                .hint("for example: tolerance = { rel = 1e-9 }"));
        }
        if spec.mask_as.is_some() && spec.mask_text().is_some() {
            return Err(refuse("it has both `mask` and `mask_as`".into()).hint("keep one of them"));
        }
        if !spec.except.is_empty() && spec.mask_as != Some(MaskAs::Time) {
            return Err(refuse("`except` only lists times".into()).hint("add mask_as = \"time\""));
        }
        let path = spec.path.as_deref().unwrap_or("$").trim();
        let path = JsonPath::parse(path).map_err(|error| {
            refuse(format!("{path} is not a JSONPath ({error})")).hint("paths look like $.rows[*].id or $..created_at")
        })?;
        let substitution = match (&spec.pattern, spec.mask_text()) {
            (Some(pattern), Some(text)) => Some(Substitution::compile(pattern, text)?),
            (Some(pattern), None) if spec.mask_as.is_some() => Some(Substitution::compile(pattern, "")?),
            (Some(_), None) => return Err(refuse("`pattern` only narrows `mask`".into()).hint("add mask = true")),
            (None, _) => None,
        };
        let globs =
            spec.behaviors.as_ref().map(|globs| globs.as_slice().iter().map(|glob| NameGlob::plain(glob)).collect());
        Ok(Self { label: spec.label(), spec: spec.clone(), substitution, globs, path })
    }

    pub fn compile_all(specs: &[RuleSpec]) -> Result<Vec<Self>> {
        specs.iter().map(Self::compile).collect()
    }

    pub fn reaches(&self, name: &str, group: Option<&str>) -> bool {
        self.globs.as_ref().is_none_or(|globs| globs.iter().any(|glob| glob.matches(name)))
            && self.spec.group.as_ref().is_none_or(|wanted| wanted == names::label(group))
    }

    /// Whether what it selects depends on values, which masks may change.
    pub fn has_filter(&self) -> bool {
        self.spec.path.as_ref().is_some_and(|path| path.contains('?'))
    }

    /// What it selects, as JSON Pointers.
    pub fn locate(&self, value: &Value) -> Vec<String> {
        self.path.query_located(value).locations().map(|location| location.to_json_pointer()).collect()
    }

    pub fn select<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        self.path.query(value).all()
    }
}

/// Which rules select which nodes of one value.
///
/// Nodes are known by their address, so a node must be looked up before it is moved.
#[derive(Default)]
pub struct Selected<'r>(HashMap<usize, Vec<&'r Rule>>);

impl<'r> Selected<'r> {
    pub fn new(rules: impl IntoIterator<Item = &'r Rule>, value: &Value) -> Self {
        Self::of(rules.into_iter().map(|rule| (rule, rule.select(value))))
    }

    pub fn of<'v>(selections: impl IntoIterator<Item = (&'r Rule, Vec<&'v Value>)>) -> Self {
        let mut nodes: HashMap<usize, Vec<&Rule>> = HashMap::default();
        for (rule, selected) in selections {
            for node in selected {
                nodes.entry(std::ptr::from_ref(node).addr()).or_default().push(rule);
            }
        }
        Self(nodes)
    }

    pub fn at(&self, node: &Value) -> &[&'r Rule] {
        self.0.get(&std::ptr::from_ref(node).addr()).map_or(&[], Vec::as_slice)
    }

    /// The field by which the items of this list are matched.
    pub fn key_at(&self, node: &Value) -> Option<&'r str> {
        self.at(node).iter().find_map(|rule| rule.spec.key.as_deref())
    }

    pub fn is_unordered(&self, node: &Value) -> bool {
        self.at(node).iter().any(|rule| rule.spec.unordered)
    }
}
