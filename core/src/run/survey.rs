//! Records the source files that a run depends on, and later tells which of them have moved.

use foldhash::HashSet;

use super::manifest::Manifest;
use super::sources::{Role, Source, Sources};
use super::watch::{FileType, WatchRules, file_type, is_report};
use crate::api::inspect::{GitFiles, Observation, Walk, Wanted};
use crate::api::types::ConfigFile;
use crate::config::Config;
use crate::error::Result;
use crate::store::Files;

#[derive(Default)]
pub struct Survey {
    pub(crate) rules: WatchRules,
    /// The run whose record this survey checks.
    run_id: Option<String>,
    /// Given only for a new run.
    pub(crate) git: Option<GitFiles>,
    pub(crate) recorded: Sources,
    wanted: Vec<(Wanted, Role)>,
    pub(crate) seen: Sources,
}

impl Survey {
    pub fn for_new_run(config: Option<&ConfigFile>, mut git: Option<GitFiles>, store: String) -> Result<Self> {
        // A project that git does not track at all merely lies inside someone's repository.
        if let Some(git) = git.as_mut().filter(|git| git.tracked.iter().all(|path| path.starts_with("../"))) {
            git.tracked.clear();
        }
        Ok(Self { rules: WatchRules::new(&Config::read(config)?.policy, git.as_ref(), store), git, ..Self::default() })
    }

    pub fn for_last_run(files: &Files) -> Result<Self> {
        Ok(match Manifest::read(files, super::FOLDER)? {
            Some(run) if run.aborted.is_none() => Self {
                recorded: Sources::read(files, super::FOLDER)?,
                rules: run.watch,
                run_id: Some(run.id),
                ..Self::default()
            },
            _ => Self { run_id: Some(String::new()), ..Self::default() },
        })
    }

    pub fn walk(&self) -> Walk {
        let mut walk = self.rules.walk();
        if self.run_id.as_deref() == Some("") {
            walk.roots.clear();
        }
        walk
    }

    pub fn select(&mut self, found: Vec<String>) -> Vec<Wanted> {
        let mut wanted = if self.run_id.is_some() { self.select_again(found) } else { self.select_afresh(found) };
        wanted.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        wanted.dedup_by(|a, b| a.0.path == b.0.path);
        self.seen.files = wanted
            .extract_if(.., |(_, role)| *role == Role::Output)
            .map(|(file, _)| (file.path, Source::unwatched()))
            .collect();
        self.wanted = wanted;
        self.wanted.iter().map(|(file, _)| file.clone()).collect()
    }

    fn select_afresh(&self, found: Vec<String>) -> Vec<(Wanted, Role)> {
        let listed = |list: fn(&GitFiles) -> &Vec<String>| {
            self.git.iter().flat_map(list).map(String::as_str).collect::<HashSet<_>>()
        };
        let (tracked, ignored) = (listed(|git| &git.tracked), listed(|git| &git.ignored));
        let paths =
            tracked.iter().map(|&path| path.to_owned()).chain(found).filter(|path| !self.rules.is_excluded(path));
        let choose = |path: String| {
            let is_tracked = tracked.contains(path.as_str());
            let in_ignored_folder = !is_tracked && self.rules.is_in_ignored_folder(&path);
            let is_ignored = in_ignored_folder || ignored.contains(path.as_str());
            let (role, peek) = match file_type(&path) {
                FileType::Code if !is_ignored => (Role::Code, false),
                _ if is_tracked || self.rules.is_named(&path) => (Role::Shared, false),
                FileType::Code => (Role::Local, false),
                _ if in_ignored_folder => return None,
                FileType::Data if !is_ignored => (Role::Local, true),
                FileType::Data | FileType::Other => (Role::Output, false),
            };
            Some((Wanted { path, peek, only_if_tracked: false }, role))
        };
        paths.filter_map(choose).collect()
    }

    fn select_again(&self, mut found: Vec<String>) -> Vec<(Wanted, Role)> {
        let watched = || self.recorded.files.iter().filter(|(_, source)| source.0 != Role::Output);
        let mut recorded = self.recorded.cursor();
        found.sort();
        found.retain(|path| recorded(path).is_none() && !self.rules.is_excluded(path));
        // A new data file counts where it joins watched ones of its kind, as a new fixture does.
        let kinds: HashSet<_> =
            watched().take_while(|_| !found.is_empty()).filter_map(|(path, _)| folder_and_extension(path)).collect();
        let new = found.into_iter().filter_map(|path| {
            let (role, peek, only_if_tracked) = match file_type(&path) {
                FileType::Code => (Role::Code, false, false),
                _ if self.rules.is_named(&path) => (Role::Shared, false, false),
                _ if self.rules.is_in_ignored_folder(&path) => return None,
                FileType::Data if folder_and_extension(&path).is_some_and(|kind| kinds.contains(&kind)) => {
                    (Role::Local, true, false)
                }
                // A checkout brought it, or else some tool left it.
                FileType::Data | FileType::Other => (Role::Shared, true, true),
            };
            Some((Wanted { path, peek, only_if_tracked }, role))
        });
        let known = |(path, source): (&String, &Source)| {
            (Wanted { path: path.clone(), peek: source.0 == Role::Blank, only_if_tracked: false }, source.0)
        };
        watched().map(known).chain(new).collect()
    }

    pub fn observe(&mut self, files: Vec<Option<Observation>>) {
        let seen = std::mem::take(&mut self.wanted).into_iter().zip(files).map(|((wanted, role), file)| {
            let source = match file {
                Some(file) if wanted.peek && is_report(&file.head) => Source::unwatched(),
                Some(file) if wanted.peek && file.head.is_empty() && !wanted.only_if_tracked => {
                    Source(Role::Blank, file.digest, file.stamp)
                }
                Some(file) => Source(role, file.digest, file.stamp),
                None if wanted.only_if_tracked => Source::unwatched(),
                None => Source(role, String::new(), String::new()),
            };
            (wanted.path, source)
        });
        self.seen.files.append(&mut seen.collect());
    }

    pub(crate) fn is_of(&self, run: &Manifest) -> bool {
        self.run_id.as_ref() == Some(&run.id)
    }

    /// Files that are not as the run found them.
    pub(crate) fn moved(&self) -> Vec<String> {
        self.moved_from(&self.recorded, false)
    }

    /// At the end of a run: the record with the run's own outputs in it, and what was edited meanwhile.
    pub(crate) fn settle(&self) -> (Sources, Vec<String>) {
        let mut settled = self.recorded.clone();
        for (path, now) in &self.seen.files {
            let is_output = self
                .recorded
                .files
                .get(path)
                .map_or(now.0 == Role::Output, |then| then.0 == Role::Blank && then.1 != now.1);
            if is_output {
                settled.files.insert(path.clone(), Source::unwatched());
            }
        }
        let edited = self.moved_from(&settled, true);
        (settled, edited)
    }

    /// `strictly` also counts code that was merely written.
    fn moved_from(&self, recorded: &Sources, strictly: bool) -> Vec<String> {
        let (mut seen, mut known) = (self.seen.cursor(), recorded.cursor());
        let edited = recorded.files.iter().filter(|(path, Source(role, digest, stamp))| {
            let differs = |now: &Source| {
                now.0 != Role::Output && (now.1 != *digest || (strictly && *role == Role::Code && now.2 != *stamp))
            };
            *role != Role::Output && seen(path).is_none_or(differs)
        });
        // An empty newcomer is output that is being redirected at this moment.
        let new = self
            .seen
            .files
            .iter()
            .filter(|(path, now)| !now.1.is_empty() && now.0 != Role::Blank && known(path).is_none());
        edited.chain(new).map(|(path, _)| path.clone()).collect()
    }
}

/// None at the root, where people redirect output.
fn folder_and_extension(path: &str) -> Option<(&str, &str)> {
    let (folder, name) = path.rsplit_once('/')?;
    Some((folder, name.rsplit_once('.')?.1))
}
