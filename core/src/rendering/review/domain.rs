//! Domain maps: the business rules that a behavior stands for, shown beside its diff.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::api::inspect::Document;
use crate::base::api::types::Line;
use crate::base::text::{faint, heading, plain, visible, warning, with_line_feeds, without_bom};
use crate::values::rule::Globs;

#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    rules: BTreeMap<String, DomainRule>,
    #[serde(alias = "behaviours", alias = "behavior")]
    behaviors: BTreeMap<String, Globs>,
}

#[derive(Deserialize)]
struct DomainRule {
    rule: String,
    code: Option<String>,
    intent: Option<String>,
}

#[derive(Default)]
pub struct DomainMaps {
    by_behavior: BTreeMap<String, Vec<Line>>,
    pub warnings: Vec<String>,
}

impl DomainMaps {
    pub fn read(documents: &[Document]) -> Self {
        let mut maps = Self::default();
        for Document { path, text } in documents {
            // Hosts decode leniently, which leaves these marks.
            let is_garbled = text.contains(['\u{fffd}', '\0']);
            match if is_garbled { Err("it is not UTF-8 text".into()) } else { front_matter(text) } {
                Ok(matter) => maps.add(path, &matter),
                Err(problem) => maps.warnings.push(visible(&format!("domain map {path} was left out: {problem}"))),
            }
        }
        maps
    }

    fn add(&mut self, path: &str, matter: &FrontMatter) {
        for (behavior, ids) in &matter.behaviors {
            for id in ids.as_slice() {
                let Some(DomainRule { rule, code, intent }) = matter.rules.get(id) else {
                    self.warnings.push(visible(&format!(
                        "domain map {path}: `{behavior}` names the rule {id}, which the file does not define"
                    )));
                    continue;
                };
                let mut line =
                    vec![heading(format!("rule {id}: ")), plain(rule.split_whitespace().collect::<Vec<_>>().join(" "))];
                line.extend(code.as_ref().map(|code| faint(format!("  code: {code}"))));
                line.push(
                    intent
                        .as_ref()
                        .map_or_else(|| warning("  unconfirmed"), |intent| faint(format!("  intent: {intent}"))),
                );
                self.by_behavior.entry(behavior.clone()).or_default().push(line);
            }
        }
    }

    pub fn rules_of(&self, behavior: &str) -> Vec<Line> {
        self.by_behavior.get(behavior).cloned().unwrap_or_default()
    }
}

/// A page with no front matter is not a map, and has no rules.
fn front_matter(text: &str) -> Result<FrontMatter, String> {
    let text = with_line_feeds(without_bom(text));
    let mut lines = text.trim_start().lines();
    if lines.next().map(str::trim) != Some("+++") {
        let is_meant_as_map = text.lines().any(|line| line.trim() == "[behaviors]") && !text.contains("```");
        return if is_meant_as_map { Err("it must start with +++".into()) } else { Ok(FrontMatter::default()) };
    }
    let length = lines.clone().position(|line| line.trim() == "+++").ok_or("its front matter has no closing +++")?;
    // The empty first line stands for the +++, so that line numbers are the file's.
    let text: String = lines.take(length).flat_map(|line| ["\n", line]).collect();
    toml::from_str(&text).map_err(|error| crate::settings::config::toml_problem(&text, &error))
}
