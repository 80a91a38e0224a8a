//! The packages and interpreters that a run used, and which of them have moved since.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::api::inspect::{self as api, InstallationKind, Installed};

/// As the header of a shard names it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Interpreter {
    name: String,
    version: String,
    path: String,
    /// The folders that hold its installed distributions.
    #[serde(default)]
    packages: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    PythonPackages,
    NpmPackages,
    Program { name: String, version: String },
}

/// A place outside the sources that the tests take code from, as the run left it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Installation {
    kind: Kind,
    path: String,
    /// None if nothing was there.
    stamp: Option<String>,
    /// By name. Where npm has installed several versions, they are joined with commas.
    versions: BTreeMap<String, String>,
}

/// One thing that is not as the run left it. A version is none where the package is not installed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Moved {
    Package { name: String, then: Option<String>, now: Option<String> },
    Program { name: String, version: String },
}

/// Whether the installations of a run were compared with what is there now.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Checked {
    /// The run recorded none.
    #[default]
    NothingRecorded,
    Yes,
    /// The host cannot see all of them.
    No,
}

impl Installation {
    fn new(kind: Kind, path: String) -> Self {
        Self { kind, path, stamp: None, versions: BTreeMap::new() }
    }

    /// Where to look, for a run with these interpreters and these source files.
    pub fn places<'a>(interpreters: BTreeSet<Interpreter>, sources: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let mut places = BTreeSet::new();
        for Interpreter { name, version, path, packages } in interpreters {
            places.extend(packages.into_iter().map(|folder| Self::new(Kind::PythonPackages, folder)));
            places.insert(Self::new(Kind::Program { name, version }, path));
        }
        let folders = sources.filter_map(|path| path.strip_suffix("package.json"));
        for folder in folders.filter(|folder| folder.is_empty() || folder.ends_with('/')) {
            places.insert(Self::new(Kind::NpmPackages, format!("{folder}node_modules")));
        }
        places.into_iter().collect()
    }

    pub fn request(&self) -> api::Installation {
        let kind = match self.kind {
            Kind::PythonPackages => InstallationKind::PythonPackages,
            Kind::NpmPackages => InstallationKind::NpmPackages,
            Kind::Program { .. } => InstallationKind::Program,
        };
        api::Installation { kind, path: self.path.clone(), stamp: self.stamp.clone().unwrap_or_default() }
    }

    /// Stricter than having the same versions, since a package can be installed again with other code.
    pub fn is_untouched(&self, found: Option<&Installed>) -> bool {
        self.stamp.as_ref() == found.map(|found| &found.stamp)
    }

    pub fn record(&mut self, found: Option<&Installed>) {
        self.stamp = found.map(|found| found.stamp.clone());
        self.versions = found.map(versions).unwrap_or_default();
    }
}

fn versions(found: &Installed) -> BTreeMap<String, String> {
    let mut by_name: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for package in &found.packages {
        by_name.entry(&package.name).or_default().insert(&package.version);
    }
    by_name.into_iter().map(|(name, versions)| (name.to_owned(), Vec::from_iter(versions).join(", "))).collect()
}

/// `now` has an answer for each of `recorded`, or is empty if the host did not look.
pub fn compare(recorded: &[Installation], now: &[Option<Installed>]) -> (Checked, BTreeSet<Moved>) {
    let answers = || recorded.iter().zip(now);
    let is_gone = |(then, now): (&Installation, &Option<Installed>)| then.stamp.is_some() && now.is_none();
    let programs = || answers().filter(|(then, _)| matches!(then.kind, Kind::Program { .. }));
    let is_same = |(then, now): (&Installation, &Option<Installed>)| {
        now.as_ref().is_some_and(|now| then.stamp.as_ref() == Some(&now.stamp))
    };
    let lacks_python_packages = answers().filter(|(then, _)| then.kind == Kind::PythonPackages).any(is_gone);
    // The run may have been in a container. Then a program at the same path here is another one, and a folder that is
    // missing here was not deleted.
    let is_elsewhere = lacks_python_packages && !programs().all(is_same);
    let is_all_seen = now.len() == recorded.len() && !is_elsewhere && !programs().any(is_gone);
    let mut moved = BTreeSet::new();
    for (then, now) in answers().filter(|&answer| !is_same(answer)) {
        match &then.kind {
            Kind::Program { name, version } if now.is_some() && !is_elsewhere => {
                moved.insert(Moved::Program { name: name.clone(), version: version.clone() });
            }
            Kind::PythonPackages | Kind::NpmPackages if now.is_some() || is_all_seen => {
                let now = now.as_ref().map(versions).unwrap_or_default();
                for name in then.versions.keys().chain(now.keys()) {
                    let (then, now) = (then.versions.get(name).cloned(), now.get(name).cloned());
                    if then != now {
                        moved.insert(Moved::Package { name: name.clone(), then, now });
                    }
                }
            }
            _ => {}
        }
    }
    let checked = if recorded.iter().all(|installation| installation.stamp.is_none()) {
        Checked::NothingRecorded
    } else if is_all_seen {
        Checked::Yes
    } else {
        Checked::No
    };
    (checked, moved)
}
