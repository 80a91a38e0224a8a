//! Reads `[tool.nightward]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::api::inspect::{Depth, Settings};
use crate::api::types::ConfigFile;
use crate::error::{Error, ErrorKind, Result};
use crate::judge;
use crate::policy::Policy;
use crate::rule::{Rule, RuleSpec};
use crate::text::{visible, without_bom};

const KEYS: [&str; 7] = ["judge", "path", "domain", "review", "rule", "watch", "unwatch"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    nightward: Section,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    judge: Option<String>,
    path: Option<String>,
    domain: Option<toml::Value>,
    review: Review,
    rule: Vec<RuleSpec>,
    watch: Vec<String>,
    unwatch: Vec<String>,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Review {
    default: Option<String>,
    groups: BTreeMap<String, String>,
}

pub struct Config {
    /// The part that defines "the same". Rules registered in code join it after a run.
    pub policy: Policy,
    settings: Settings,
    default_depth: Depth,
    depths: BTreeMap<String, Depth>,
}

pub fn read_settings(file: Option<&ConfigFile>) -> Result<Settings> {
    Ok(Config::read(file)?.settings)
}

impl Config {
    pub fn read(file: Option<&ConfigFile>) -> Result<Self> {
        let (path, text) = file.map_or(("", ""), |file| (&file.path, without_bom(&file.text)));
        Self::parse(path, text).map_err(|error| Error { kind: ErrorKind::BadConfig, ..error.about(path) })
    }

    fn parse(path: &str, text: &str) -> Result<Self> {
        let document: Document = toml::from_str(text).map_err(|error| {
            let line =
                error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
            Error::new(ErrorKind::BadConfig, format!("line {line}: {}", error.message().trim()))
                .hint("correct that line")
        })?;
        let section = document.tool.nightward;
        if section.path.as_ref().is_some_and(|path| path.trim().is_empty()) {
            return Err(
                Error::new(ErrorKind::BadConfig, "`path` is blank").hint("name the tests' folder, or remove the key")
            );
        }
        section.judge.as_deref().map(judge::Judge::parse).transpose()?;
        for (index, spec) in section.rule.iter().enumerate() {
            Rule::compile(spec).map_err(|error| error.about(&format!("rule {}", index + 1)))?;
        }
        for glob in section.watch.iter().chain(&section.unwatch) {
            fast_glob::validate(glob).map_err(|error| {
                Error::new(ErrorKind::BadConfig, format!("{glob} is not a glob ({error})"))
                    .hint("globs look like data/**/*.csv")
            })?;
        }
        let domain = section.domain.as_ref().and_then(toml::Value::as_str).filter(|folder| !folder.trim().is_empty());
        let warnings = section.unknown.keys().map(|key| {
            visible(&format!("{path}: [tool.nightward] has no key `{key}`; its keys are {}", KEYS.join(", ")))
        });
        Ok(Self {
            settings: Settings {
                test_path: section.path,
                domain_folder: domain.unwrap_or("docs/nightward-domain").into(),
                warnings: warnings.collect(),
            },
            default_depth: section.review.default.as_deref().map_or(Ok(Depth::Standard), parse_depth)?,
            depths: section
                .review
                .groups
                .into_iter()
                .map(|(label, depth)| Ok((label, parse_depth(&depth)?)))
                .collect::<Result<_>>()?,
            policy: Policy::configured(section.judge, section.rule, section.watch, section.unwatch),
        })
    }

    pub fn depth_of(&self, label: &str) -> Depth {
        self.depths.get(label).copied().unwrap_or(self.default_depth)
    }
}

const DEPTHS: [Depth; 5] = [Depth::Brief, Depth::Light, Depth::Standard, Depth::Detailed, Depth::Exhaustive];

pub fn depth_name(depth: Depth) -> &'static str {
    match depth {
        Depth::Brief => "brief",
        Depth::Light => "light",
        Depth::Standard => "standard",
        Depth::Detailed => "detailed",
        Depth::Exhaustive => "exhaustive",
    }
}

fn parse_depth(name: &str) -> Result<Depth> {
    DEPTHS.into_iter().find(|&depth| depth_name(depth).eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        Error::new(ErrorKind::BadConfig, format!("{name:?} is not a review depth"))
            .hint(format!("use one of {}", DEPTHS.map(depth_name).join(", ")))
    })
}
