//! Records the source files and packages that a run depends on, and later tells which of them have moved.

mod walk;

use std::collections::BTreeSet;

use foldhash::HashSet;
use walk::Walker;

use crate::base::api::inspect::{self as api, GitFiles, Installed, Listing, Observation, Walk, Wanted};
use crate::base::api::types::ConfigFile;
use crate::base::error::Result;
use crate::base::store::Files;
use crate::evidence::packages::{self, Checked, Installation, Moved};
use crate::evidence::run::shard::{self, LoadedCopy};
use crate::evidence::run::{self, RunManifest, manifest};
use crate::evidence::sources::{Role, Source, Sources};
use crate::evidence::watch::{FileType, Opening, WatchRules, file_type, is_sample, opening};
use crate::settings::config::Config;

/// A file that the host is asked about, and why it is in the record.
struct Candidate {
    file: Wanted,
    role: Role,
}

impl Candidate {
    fn new(path: String, role: Role) -> Self {
        Self { file: Wanted { path, peek: false, only_if_tracked: false }, role }
    }

    /// Untracked data, which counts unless its first bytes show it to be a report.
    fn data(path: String, role: Role) -> Self {
        Self { file: Wanted { path, peek: true, only_if_tracked: false }, role }
    }
}

#[derive(Default)]
enum Purpose {
    #[default]
    NewRun,
    /// There is no run to check.
    Nothing,
    LastRun(Box<RunManifest>),
}

#[derive(Default)]
pub struct Survey {
    purpose: Purpose,
    pub(crate) rules: WatchRules,
    /// Given only for a new run.
    pub(crate) git: Option<GitFiles>,
    recorded: Sources,
    /// Where the record is, if no file has moved. `recorded` and `seen` are then both left empty.
    unread: Option<Files>,
    walker: Option<Walker>,
    /// The globs whose absolute places the host has been asked to list, once the walk has ended.
    doubted_globs: Option<Vec<String>>,
    pub(crate) absolute_globs: Vec<String>,
    candidates: Vec<Candidate>,
    pub(crate) seen: Sources,
    /// Files that git began to track after the run, and that were written after it.
    newly_tracked: Vec<String>,
    installations: Vec<Installation>,
    installed: Vec<Option<Installed>>,
}

impl Survey {
    pub fn for_new_run(config: Option<&ConfigFile>, git: Option<GitFiles>, store: String) -> Result<Self> {
        Ok(Self { rules: WatchRules::new(&Config::read(config)?.policy, git.as_ref(), store), git, ..Self::default() })
    }

    pub fn for_last_run(files: &Files) -> Result<Self> {
        let Some(run) = RunManifest::read(files, run::FOLDER)?.filter(|run| run.aborted.is_none()) else {
            return Ok(Self { purpose: Purpose::Nothing, ..Self::default() });
        };
        Ok(Self { recorded: Sources::read(files, run::FOLDER)?, ..Self::of(run) })
    }

    pub fn for_unmoved_run(files: &Files, id: &str) -> Result<Option<Self>> {
        let run = RunManifest::read(files, run::FOLDER)?.filter(|run| run.id == id && run.finished.is_some());
        Ok(run.map(|run| Self { unread: Some(files.clone()), ..Self::of(run) }))
    }

    pub fn unmoved_run(&self) -> Option<String> {
        match &self.purpose {
            Purpose::LastRun(run) if run.finished.is_some() && self.moved_files().is_empty() => Some(run.id.clone()),
            _ => None,
        }
    }

    fn of(mut run: RunManifest) -> Self {
        Self {
            rules: std::mem::take(&mut run.watch),
            installations: run.finished.as_mut().map(|end| std::mem::take(&mut end.installations)).unwrap_or_default(),
            purpose: Purpose::LastRun(run.into()),
            ..Self::default()
        }
    }

    pub fn walk(&self) -> Walk {
        let mut walk = self.rules.walk();
        if matches!(self.purpose, Purpose::Nothing) {
            walk.roots.clear();
        }
        walk
    }

    pub fn next_folders(&mut self, listings: Vec<Listing>) -> Vec<String> {
        let Some(walker) = &mut self.walker else {
            let walker = Walker::new(self.walk());
            return self.walker.insert(walker).asked();
        };
        if let Some(globs) = &self.doubted_globs {
            let found = globs.iter().zip(listings).filter(|(_, listing)| *listing != Listing::Missing);
            self.absolute_globs = found.map(|(glob, _)| glob.clone()).collect();
            return Vec::new();
        }
        walker.take(listings);
        let asked = walker.asked();
        if !asked.is_empty() || !matches!(self.purpose, Purpose::NewRun) {
            return asked;
        }
        // A leading `/` means the project root. If nothing is there, but something is at that path
        // on this machine, the glob was meant the other way and watches nothing.
        let is_missing = |place: &str| walker.missing.iter().any(|root| *root == place[1..]);
        let (globs, places) = self
            .rules
            .maybe_absolute_globs()
            .filter(|(_, place)| is_missing(place))
            .map(|(glob, place)| (glob.clone(), place))
            .unzip();
        self.doubted_globs = Some(globs);
        places
    }

    pub fn wanted_files(&mut self) -> Vec<Wanted> {
        let found = self.walker.take().map(|walker| walker.files).unwrap_or_default();
        self.select(found)
    }

    pub fn select(&mut self, found: Vec<String>) -> Vec<Wanted> {
        let mut candidates = match self.purpose {
            Purpose::NewRun => self.select_afresh(found),
            Purpose::Nothing | Purpose::LastRun(_) => self.select_again(found),
        };
        candidates.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        candidates.dedup_by(|a, b| a.file.path == b.file.path);
        let outputs = candidates.extract_if(.., |candidate| candidate.role == Role::Output);
        self.seen.files = outputs.map(|candidate| (candidate.file.path, Source::unwatched())).collect();
        self.candidates = candidates;
        self.candidates.iter().map(|candidate| candidate.file.clone()).collect()
    }

    fn select_afresh(&self, found: Vec<String>) -> Vec<Candidate> {
        let listed = |list: fn(&GitFiles) -> &Vec<String>| {
            self.git.iter().flat_map(list).map(String::as_str).collect::<HashSet<_>>()
        };
        let (tracked, ignored) = (listed(|git| &git.tracked), listed(|git| &git.ignored));
        let paths = tracked.iter().map(|&path| path.to_owned()).chain(found);
        let choose = |path: String| {
            let is_tracked = tracked.contains(path.as_str());
            if self.rules.is_never_watched(&path) || (!is_tracked && self.rules.is_known_output(&path)) {
                return None;
            }
            let in_ignored_folder = !is_tracked && self.rules.is_in_ignored_folder(&path);
            let is_ignored = in_ignored_folder || ignored.contains(path.as_str());
            Some(match file_type(&path) {
                FileType::Code if !is_ignored => Candidate::new(path, Role::Code),
                _ if is_tracked || self.rules.is_named(&path) => Candidate::new(path, Role::Shared),
                FileType::Code => Candidate::new(path, Role::Local),
                _ if in_ignored_folder => return None,
                FileType::Data if !is_ignored => Candidate::data(path, Role::Local),
                FileType::Data | FileType::Other => Candidate::new(path, Role::Output),
            })
        };
        paths.filter_map(choose).collect()
    }

    fn select_again(&self, mut found: Vec<String>) -> Vec<Candidate> {
        let watched = || self.recorded.files.iter().filter(|(_, source)| source.is_watched());
        let mut recorded = self.recorded.cursor();
        found.sort();
        found.retain(|path| {
            recorded(path).is_none() && !self.rules.is_never_watched(path) && !self.rules.is_known_output(path)
        });
        // A new data file counts where it joins watched ones of its kind, as a new fixture does.
        let mut kinds = HashSet::default();
        if !found.is_empty() {
            kinds.extend(watched().filter_map(|(path, _)| folder_and_extension(path)));
        }
        let new = found.into_iter().filter_map(|path| {
            Some(match file_type(&path) {
                FileType::Code => Candidate::new(path, Role::Code),
                _ if self.rules.is_named(&path) => Candidate::new(path, Role::Shared),
                _ if self.rules.is_in_ignored_folder(&path) => return None,
                FileType::Data if folder_and_extension(&path).is_some_and(|kind| kinds.contains(&kind)) => {
                    Candidate::data(path, Role::Local)
                }
                // It counts if a checkout brought it, and not if some tool left it.
                FileType::Data | FileType::Other => {
                    Candidate { file: Wanted { path, peek: false, only_if_tracked: true }, role: Role::Shared }
                }
            })
        });
        let known = |(path, source): (&String, &Source)| match source.role {
            Role::MaybeOutput => Candidate::data(path.clone(), source.role),
            role => Candidate::new(path.clone(), role),
        };
        watched().map(known).chain(new).collect()
    }

    pub fn observe(&mut self, files: Vec<Option<Observation>>) {
        let seen =
            std::mem::take(&mut self.candidates).into_iter().zip(files).map(|(Candidate { file, role }, found)| {
                let source = match found {
                    Some(Observation { digest, stamp, head }) if file.peek => match opening(&head) {
                        Opening::OurReport => Source::unwatched(),
                        Opening::MaybeOutput => Source { role: Role::MaybeOutput, digest, stamp },
                        Opening::Other => Source { role, digest, stamp },
                    },
                    Some(Observation { digest, stamp, .. }) => Source { role, digest, stamp },
                    None if file.only_if_tracked => Source::unwatched(),
                    None => Source::missing(role),
                };
                (file.path, source)
            });
        self.seen.files.append(&mut seen.collect());
    }

    pub fn observe_tracked(&mut self, mut written_since: Vec<String>) {
        let is_watched = |path: &String| self.recorded.files.get(path).is_some_and(Source::is_watched);
        written_since.retain(|path| !is_watched(path) && !self.rules.is_never_watched(path));
        self.newly_tracked = written_since;
    }

    pub fn installations(&mut self, files: &Files) -> Result<Vec<api::Installation>> {
        if let Purpose::LastRun(run) = &self.purpose
            && run.finished.is_none()
        {
            let batches = manifest::possible_batches(&run.shard_folder(), &run.suites);
            let shards: Vec<_> = manifest::list(files, &batches)?.into_iter().flat_map(|(_, shards)| shards).collect();
            let sources = self.recorded.files.keys().map(String::as_str);
            self.installations = Installation::places(shard::interpreters(files, &shards)?, sources);
        }
        Ok(self.installations.iter().map(Installation::request).collect())
    }

    pub fn observe_installations(&mut self, found: Vec<Option<Installed>>) {
        self.installed = found;
    }

    pub fn code_digest(&self) -> String {
        match &self.unread {
            Some(files) => Sources::read(files, run::FOLDER).unwrap_or_default().code_digest(),
            None => self.seen.code_digest(),
        }
    }

    pub(crate) fn is_of(&self, run: &RunManifest) -> bool {
        matches!(&self.purpose, Purpose::LastRun(ours) if ours.id == run.id)
    }

    /// Files that are not as the run found them.
    pub(crate) fn moved_files(&self) -> Vec<String> {
        [self.moved_from(&self.recorded, Moment::AfterTheRun), self.newly_tracked.clone()].concat()
    }

    pub(crate) fn moved_packages(&self) -> (Checked, BTreeSet<Moved>) {
        packages::compare(&self.installations, &self.installed)
    }

    pub(crate) fn are_installations_untouched(&self) -> bool {
        self.installations.len() == self.installed.len()
            && self.installations.iter().zip(&self.installed).all(|(then, now)| then.is_untouched(now.as_ref()))
    }

    /// At the end of a run: its installations as they are now. There are none if the host did not look.
    pub(crate) fn recorded_installations(&self) -> Vec<Installation> {
        let record = |(mut installation, found): (Installation, &Option<Installed>)| {
            installation.record(found.as_ref());
            installation
        };
        self.installations.iter().cloned().zip(&self.installed).map(record).collect()
    }

    pub(crate) fn installed_meanwhile(&self) -> Vec<String> {
        let packages = self.installed.iter().flatten().flat_map(|found| &found.packages);
        packages.filter(|package| package.is_new).map(|package| package.name.clone()).collect()
    }

    /// At the end of a run: the record with the run's own outputs in it, and what was edited meanwhile.
    pub(crate) fn settle(&self) -> (Sources, Vec<String>) {
        let mut settled = self.recorded.clone();
        for (path, now) in &self.seen.files {
            let is_output = match self.recorded.files.get(path) {
                Some(then) => then.role == Role::MaybeOutput && then.digest != now.digest,
                None => !now.is_watched(),
            };
            if is_output {
                settled.files.insert(path.clone(), Source::unwatched());
            }
        }
        let edited = self.moved_from(&settled, Moment::EndOfTheRun);
        (settled, edited)
    }

    fn moved_from(&self, recorded: &Sources, moment: Moment) -> Vec<String> {
        let (mut seen, mut known) = (self.seen.cursor(), recorded.cursor());
        let edited = recorded.files.iter().filter(|(path, then)| {
            let write_counts = moment == Moment::EndOfTheRun && then.role == Role::Code && !is_sample(path);
            let differs = |now: &Source| {
                now.is_watched() && (now.digest != then.digest || (write_counts && now.stamp != then.stamp))
            };
            then.is_watched() && seen(path).is_none_or(differs)
        });
        let is_new = |(path, now): &(&String, &Source)| {
            !now.digest.is_empty() && now.role != Role::MaybeOutput && known(path).is_none()
        };
        edited.chain(self.seen.files.iter().filter(is_new)).map(|(path, _)| path.clone()).collect()
    }

    /// Whether the tests, by loading `copy`, ran something other than the project has.
    pub(crate) fn differs_from(&self, copy: &LoadedCopy) -> bool {
        match self.recorded.files.get(&copy.source) {
            Some(source) => source.is_watched() && source.digest != copy.digest,
            // Only the other place has the file. That matters if the project would watch one of its own there.
            None => {
                !copy.digest.is_empty()
                    && file_type(&copy.source) == FileType::Code
                    && !self.rules.is_never_watched(&copy.source)
                    && !self.rules.is_in_ignored_folder(&copy.source)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    /// Code that was written and put back counts too, because the tests may have seen it.
    EndOfTheRun,
    AfterTheRun,
}

/// None at the root, where people redirect output.
fn folder_and_extension(path: &str) -> Option<(&str, &str)> {
    let (folder, name) = path.rsplit_once('/')?;
    Some((folder, name.rsplit_once('.')?.1))
}
