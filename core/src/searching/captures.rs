//! Compares what capture tests gave on the two sides, under the base's rules.

use crate::analysis::diff::{self, Difference};
use crate::base::api::types::Site;
use crate::base::error::Result;
use crate::base::store::Files;
use crate::comparison::sides::{self, Likeness, Pair};
use crate::evidence::run::{Evidence, manifest};
use crate::evidence::side::{RunSide, Side};
use crate::settings::config::Config;
use crate::values::json::Value;
use crate::values::rule::Rule;

pub struct MovedCapture {
    pub name: String,
    pub test: Option<String>,
    pub site: Option<Site>,
    /// None for a side that did not capture it.
    pub values: [Option<Value>; 2],
    pub differences: Vec<Difference>,
}

pub struct Captures {
    rules: Vec<Rule>,
    suites: Vec<String>,
}

impl Captures {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self { rules: Rule::compile_all(&config.policy.rules)?, suites: config.suite_names() })
    }

    pub fn has_suites(&self) -> bool {
        !self.suites.is_empty()
    }

    pub fn gather(&self, files: &Files, folder: &str) -> Result<Evidence> {
        let batches = manifest::possible_batches(folder, &self.suites);
        let shards = manifest::list(files, &batches)?;
        Evidence::gather(files, &shards, &self.suites, &self.rules, &[], false)
    }

    /// The behaviors that `first` and `second` do not agree on.
    pub fn moved(&self, files: &Files, first: &Evidence, second: &Evidence) -> Result<Vec<MovedCapture>> {
        let [old_side, new_side] = [first, second].map(|evidence| RunSide { files, evidence, rules: &self.rules });
        let mut moved = Vec::new();
        sides::compare(&old_side, &new_side, &self.rules, |pair| {
            let (old, new, (captured, side)) = match pair {
                Pair::Both(old, new, Likeness::Different) => (Some(old), Some(new), (new, &new_side)),
                Pair::Both(..) => return Ok(()),
                Pair::OnlyOld(old) => (Some(old), None, (old, &old_side)),
                Pair::OnlyNew(new) => (None, Some(new), (new, &new_side)),
            };
            let (old, new) =
                (old.map(|it| old_side.load(it)).transpose()?, new.map(|it| new_side.load(it)).transpose()?);
            let differences =
                old.as_ref().zip(new.as_ref()).map(|(old, new)| diff::between_records(old, new, &self.rules));
            moved.push(MovedCapture {
                name: captured.name.clone(),
                test: captured.test.clone(),
                site: side.site(&captured.sample)?,
                values: [old, new].map(|record| record.map(|record| record.payload)),
                differences: differences.into_iter().flatten().filter(|difference| !difference.tolerated).collect(),
            });
            Ok(())
        })?;
        Ok(moved)
    }
}
