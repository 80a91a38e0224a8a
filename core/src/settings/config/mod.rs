//! Reads `[tool.nightward]` of `pyproject.toml`, or the same keys in `nightward.toml`.

#[cfg(test)]
mod schema;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::api::inspect::{Depth, Settings, Suite};
use crate::base::api::types::ConfigFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{visible, without_bom};
use crate::settings::judge_spec;
use crate::settings::policy::Policy;
use crate::values::rule::{Rule, RuleSpec};

const DOMAIN_FOLDER: &str = "docs/nightward-domain";
const KEYS: [&str; 11] =
    ["judge", "path", "domain", "review", "rule", "suite", "watch", "unwatch", "require_reach", "record", "snapshots"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    tool: Tools,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    nightward: Section,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl Document {
    /// Our table, and the names of others that were meant to be it.
    fn split(self) -> (Section, Vec<String>) {
        let names = self.others.into_keys().chain(self.tool.others.into_keys().map(|name| format!("tool.{name}")));
        (self.tool.nightward, names.filter(|name| name.to_lowercase().contains("nightward")).collect())
    }
}

/// nightward.toml, or the table `[tool.nightward]` of pyproject.toml.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "nightward's configuration", deny_unknown_fields))]
#[serde(default)]
struct Section {
    /// What `run` hands to pytest, relative to this file. Default: the project root.
    #[cfg_attr(test, schemars(pattern(r"\S")))]
    path: Option<String>,
    /// Test commands, in place of pytest.
    suite: Vec<SuiteSpec>,
    /// Masks, ids, order and tolerances. A change needs approval.
    rule: Vec<RuleSpec>,
    /// The judge of semantic behaviors, such as persona:editor or local:default. A change needs approval.
    #[cfg_attr(
        test,
        schemars(pattern(r"^(persona:(strict|editor|lenient)$|(local|anthropic|openai|ollama|command):\s*\S)"))
    )]
    judge: Option<String>,
    /// Globs of more files whose change makes the verdict stale.
    watch: Vec<String>,
    /// Globs of files whose change does not make the verdict stale.
    unwatch: Vec<String>,
    /// Functions, modules or globs. Each call of them that a pytest test makes is a behavior. A change needs approval.
    record: Vec<String>,
    /// Each syrupy assertion captures a behavior, in place of comparing with its snapshot. A change needs approval.
    snapshots: bool,
    /// Keep the gate closed unless a capturing test ran every changed line. A change needs approval.
    require_reach: bool,
    review: Review,
    /// The folder of domain maps.
    #[cfg_attr(test, schemars(with = "Option<String>", extend("default" = DOMAIN_FOLDER)))]
    domain: Option<toml::Value>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: BTreeMap<String, IgnoredAny>,
}

/// How much of a change is shown, and when a person is asked.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline, deny_unknown_fields))]
#[serde(default)]
struct Review {
    /// For groups that are not listed.
    #[cfg_attr(test, schemars(with = "Option<schema::Depth>", extend("default" = "standard")))]
    default: Option<String>,
    /// A depth for each group.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, schema::Depth>"))]
    groups: BTreeMap<String, String>,
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "suite"))]
#[serde(deny_unknown_fields)]
struct SuiteSpec {
    /// Unique, in any letter case.
    #[cfg_attr(test, schemars(pattern(r"^[A-Za-z0-9_-]{1,100}$")))]
    name: String,
    /// A program and its arguments. It runs in the project root, with no shell.
    #[cfg_attr(test, schemars(length(min = 1)))]
    command: Vec<String>,
}

pub struct Config {
    /// The header of a rule in this kind of file.
    pub rule_header: &'static str,
    /// The part that defines "the same". Rules registered in code join it after a run.
    pub policy: Policy,
    settings: Settings,
    default_depth: Depth,
    depths: BTreeMap<String, Depth>,
}

fn starts_pytest(command: &[String]) -> bool {
    let Some((program, arguments)) = command.split_first() else { return false };
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe");
    match (name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'), arguments) {
        ("pytest", _) => true,
        ("python", [flag, module, ..]) => flag == "-m" && module == "pytest",
        ("uv" | "poetry", [action, rest @ ..]) => action == "run" && starts_pytest(rest),
        _ => false,
    }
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
        let is_our_own = path.rsplit('/').next() == Some("nightward.toml");
        let section = if is_our_own {
            toml::from_str(text).map(|section| (section, Vec::new()))
        } else {
            toml::from_str(text).map(Document::split)
        };
        let (section, misnamed) = section
            .map_err(|error| Error::new(ErrorKind::BadConfig, toml_problem(text, &error)).hint("correct that line"))?;
        if is_our_own && section.unknown.contains_key("tool") {
            return Err(Error::new(ErrorKind::BadConfig, "its keys go at the top level")
                .hint("leave out `tool.nightward`, as in [[rule]]"));
        }
        check_suites(&section.suite)?;
        if section.path.as_ref().is_some_and(|path| path.trim().is_empty()) {
            return Err(
                Error::new(ErrorKind::BadConfig, "`path` is blank").hint("name the tests' folder, or remove the key")
            );
        }
        section.judge.as_deref().map(judge_spec::parse).transpose()?;
        for (index, spec) in section.rule.iter().enumerate() {
            Rule::compile(spec).map_err(|error| error.about(&format!("rule {}", index + 1)))?;
        }
        for glob in section.watch.iter().chain(&section.unwatch) {
            // It would match every other path, so one exception would unwatch the whole project.
            if glob.trim().trim_start_matches(['.', '/']).starts_with('!') {
                return Err(Error::new(ErrorKind::BadConfig, format!("{glob} is a negated glob"))
                    .hint("list only what is meant; write \\! for a name that starts with !"));
            }
            nightward_text::check_path_glob(glob).map_err(|error| {
                Error::new(ErrorKind::BadConfig, format!("{glob} is not a glob ({error})"))
                    .hint("globs look like data/**/*.csv")
            })?;
        }
        let record: BTreeSet<_> = section.record.iter().map(|entry| entry.trim().to_owned()).collect();
        if let Some(entry) = record.iter().find(|entry| entry.is_empty() || entry.contains([' ', '/', '(', ':'])) {
            return Err(Error::new(ErrorKind::BadConfig, format!("`record` has {entry:?}, which names no function"))
                .hint("write it as it is imported, such as shop.cart.total, shop.cart or shop.*"));
        }
        let domain = section.domain.as_ref().and_then(toml::Value::as_str).filter(|folder| !folder.trim().is_empty());
        let no_key = |key| format!("nightward has no key `{key}`; its keys are {}", KEYS.join(", "));
        let no_review_key = |key| format!("`review` has no key `{key}`; its keys are default, groups");
        let warnings = (section.unknown.keys().map(no_key))
            .chain(section.review.unknown.keys().map(no_review_key))
            .chain(misnamed.iter().map(|name| format!("[{name}] is not read; the table is [tool.nightward]")))
            .map(|problem| visible(&format!("{path}: {problem}")));
        Ok(Self {
            rule_header: if is_our_own { "[[rule]]" } else { "[[tool.nightward.rule]]" },
            settings: Settings {
                suites: section.suite.into_iter().map(|SuiteSpec { name, command }| Suite { name, command }).collect(),
                test_path: section.path,
                domain_folder: domain.unwrap_or(DOMAIN_FOLDER).into(),
                warnings: warnings.collect(),
            },
            default_depth: section.review.default.as_deref().map_or(Ok(Depth::Standard), parse_depth)?,
            depths: section
                .review
                .groups
                .into_iter()
                .map(|(label, depth)| Ok((label, parse_depth(&depth)?)))
                .collect::<Result<_>>()?,
            policy: Policy {
                require_reach: section.require_reach,
                record: record.into_iter().collect(),
                snapshots: section.snapshots,
                ..Policy::configured(section.judge, section.rule, section.watch, section.unwatch)
            },
        })
    }

    pub fn suite_names(&self) -> Vec<String> {
        self.settings.suites.iter().map(|suite| suite.name.clone()).collect()
    }

    /// The suites whose command does more than start pytest.
    pub fn wrapped_suites(&self) -> BTreeSet<String> {
        let wrapped = self.settings.suites.iter().filter(|suite| !starts_pytest(&suite.command));
        wrapped.map(|suite| suite.name.clone()).collect()
    }

    pub fn uses_depth(&self, depth: Depth) -> bool {
        self.default_depth == depth || self.depths.values().any(|&other| other == depth)
    }

    pub fn depth_of(&self, label: &str) -> Depth {
        self.depths.get(label).copied().unwrap_or(self.default_depth)
    }
}

pub fn toml_problem(text: &str, error: &toml::de::Error) -> String {
    let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
    format!("line {line}: {}", error.message().trim())
}

fn check_suites(suites: &[SuiteSpec]) -> Result<()> {
    for (index, SuiteSpec { name, command }) in suites.iter().enumerate() {
        let refuse =
            |problem: &str, hint| Err(Error::new(ErrorKind::BadConfig, format!("suite {name:?} {problem}")).hint(hint));
        if !(1..=100).contains(&name.len())
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return refuse("has a name that cannot be used", "use up to 100 letters, digits, - and _");
        }
        if suites[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
            return refuse("is there twice", "give each suite a name of its own");
        }
        if command.first().is_none_or(|program| program.trim().is_empty()) {
            return refuse("has no command", r#"for example: command = ["sh", "capture.sh"]"#);
        }
    }
    Ok(())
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
