//! Decides whether the last run leaves the boundary intact.
//!
//! Invariant: missing evidence never passes. The verdict is worked out afresh from the store, the
//! capture and the sources each time; no stored verdict is ever read.

mod reasons;

use std::collections::{BTreeMap, BTreeSet};

pub use reasons::Incomplete;

use crate::base::api::inspect::{Absence, Boundary, ChangeKind, Counts, Waivers};
use crate::base::api::types::ConfigFile;
use crate::base::error::{Error, ErrorKind, Result, no_run};
use crate::base::hash::Digest;
use crate::base::store::Files;
use crate::base::text::some_of;
use crate::comparison::changes::{self, Change, ChangeValues, Comparison, policy_record};
use crate::comparison::codes;
use crate::comparison::judge::Replies;
use crate::evidence::committed::{self, Committed};
use crate::evidence::packages::{Checked, Moved};
use crate::evidence::run::edit::Reach;
use crate::evidence::run::{self, Evidence, Finished, RunManifest, Seal};
use crate::evidence::side::{RunSide, StoreSide};
use crate::evidence::survey::Survey;
use crate::settings::config::Config;
use crate::settings::policy;
use crate::values::json;
use crate::values::rule::Rule;

#[derive(Clone, Copy)]
pub enum UnusableRun {
    Unfinished,
    /// Its shards or its seal are not the ones that it wrote.
    Altered,
}

impl UnusableRun {
    /// For people. It is here because it is also the message of an error.
    pub fn message(self) -> &'static str {
        match self {
            Self::Unfinished => "the last run did not finish: it was killed, or it is still going",
            Self::Altered => "the capture is not as the last run left it",
        }
    }
}

/// What has moved since the verdict was bound.
#[derive(Default)]
pub struct Staleness {
    pub run: Option<UnusableRun>,
    /// Paths from the project root.
    pub store: Vec<String>,
    pub sources: Vec<String>,
    pub packages: BTreeSet<Moved>,
    /// The names of packages that came while the tests ran.
    pub installed_meanwhile: Vec<String>,
}

impl Staleness {
    fn is_stale(&self) -> bool {
        let has_moved = |paths: &Vec<String>| !paths.is_empty();
        self.run.is_some()
            || !self.packages.is_empty()
            || [&self.store, &self.sources, &self.installed_meanwhile].into_iter().any(has_moved)
    }
}

/// How it is known whether the code is still what the run saw.
pub enum Freshness<'a> {
    Surveyed(&'a Survey),
    /// There is only a bundle, which lists what had moved when it was packed.
    AsPacked(Vec<String>),
}

/// The last run, checked against the sources and compared with the committed store.
pub struct CheckedRun {
    pub files: Files,
    pub config: Config,
    pub is_bundle: bool,
    pub manifest: RunManifest,
    pub committed: Committed,
    pub evidence: Evidence,
    pub comparison: Comparison,
    pub staleness: Staleness,
    pub packages_checked: Checked,
    capture_rules: Vec<Rule>,
}

/// What a verdict starts from, besides the committed files.
struct Stored {
    config: Config,
    manifest: RunManifest,
    seal: Option<Seal>,
    files: Files,
}

impl Stored {
    fn read(files: Files, config_file: Option<&ConfigFile>) -> Result<Self> {
        let config = Config::read(config_file)?;
        let manifest = RunManifest::read(&files, run::FOLDER)?.unwrap_or_default();
        Ok(Self { seal: Seal::of_run(&files, &manifest.id)?, config, manifest, files })
    }
}

impl CheckedRun {
    /// `thorough` trusts nothing that the seal says of values.
    pub fn open(files: Files, config_file: Option<&ConfigFile>, freshness: Freshness, thorough: bool) -> Result<Self> {
        let stored = Stored::read(files, config_file)?;
        let known = if thorough { None } else { stored.seal.as_ref().map(Seal::as_known) };
        let committed = Committed::load(&stored.files, known)?;
        Self::check(stored, committed, config_file, freshness, thorough)
    }

    /// As `open`, but with no look at the baseline's files. It holds only if they have the digest that is returned.
    pub fn of_sealed_baseline(
        files: Files,
        config_file: Option<&ConfigFile>,
        freshness: Freshness,
        thorough: bool,
    ) -> Option<(Self, Digest)> {
        let stored = Stored::read(files, config_file).ok()?;
        let seal = stored.seal.as_ref()?;
        let expected =
            if thorough { committed::content_digest(&seal.baseline) } else { seal.ending.as_ref()?.listing_digest };
        let committed = Committed::load_around(&stored.files, seal.as_known()).ok()??;
        Some((Self::check(stored, committed, config_file, freshness, thorough).ok()?, expected))
    }

    fn check(
        Stored { config, manifest, seal, files }: Stored,
        committed: Committed,
        config_file: Option<&ConfigFile>,
        freshness: Freshness,
        thorough: bool,
    ) -> Result<Self> {
        let mut this = Self {
            committed,
            capture_rules: Rule::compile_all(&manifest.policy.rules)?,
            evidence: Evidence::default(),
            comparison: Comparison::default(),
            staleness: Staleness::default(),
            packages_checked: Checked::default(),
            is_bundle: matches!(freshness, Freshness::AsPacked(_)),
            files,
            config,
            manifest,
        };
        let Some(finished) = &this.manifest.finished else {
            if !this.manifest.id.is_empty() {
                this.staleness.run = Some(UnusableRun::Unfinished);
            }
            return Ok(this);
        };
        let is_other_run = matches!(freshness, Freshness::Surveyed(survey) if !survey.is_of(&this.manifest));
        let (Some(seal), Some(shards), false) = (seal, finished.listing(&this.files)?, is_other_run) else {
            this.staleness.run = Some(UnusableRun::Altered);
            return Ok(this);
        };

        this.staleness.store = seal.moved(&this.committed).iter().map(|path| this.project_path(path)).collect();
        match freshness {
            Freshness::Surveyed(survey) => {
                this.staleness.sources = survey.moved_files();
                this.staleness.installed_meanwhile.clone_from(&finished.installed_meanwhile);
                (this.packages_checked, this.staleness.packages) = survey.moved_packages();
            }
            Freshness::AsPacked(moved) => {
                this.staleness.sources = moved;
                (this.packages_checked, _) = crate::evidence::packages::compare(&finished.installations, &[]);
            }
        }
        this.staleness.sources.extend(finished.edited_meanwhile.iter().cloned());
        if this.config.policy != this.manifest.policy || this.config.suite_names() != this.manifest.suites {
            this.staleness.sources.push(config_file.map_or("the configuration", |file| &file.path).to_owned());
        }
        this.staleness.sources.sort();
        this.staleness.sources.dedup();

        // The seal keeps only the outcomes that its own baseline needs.
        this.evidence = match seal.ending {
            Some(ending) if !thorough && this.staleness.store.is_empty() => ending.evidence,
            _ => {
                let (suites, baseline) = (&this.manifest.suites, &this.committed.baseline);
                Evidence::gather(&this.files, &shards, suites, &this.capture_rules, baseline, thorough)?
            }
        };
        this.comparison = Comparison::make(&this.captured(), &this.committed, &this.manifest, &Replies::default())?;
        Ok(this)
    }

    pub fn boundary(&self) -> Boundary {
        if self.staleness.is_stale() {
            Boundary::Stale
        } else if self.manifest.finished.is_none() {
            Boundary::Unknown
        } else if !self.comparison.changes.is_empty() {
            Boundary::Breached
        } else if !self.incomplete_because().is_empty() {
            Boundary::Incomplete
        } else if !self.comparison.not_run.is_empty() || self.tests_in_no_shard() > 0 {
            Boundary::Partial
        } else {
            Boundary::Intact
        }
    }

    pub fn is_open(&self, waivers: Waivers) -> bool {
        let is_waived =
            |why| (why == Absence::Deselected && waivers.not_run) || (why == Absence::Skipped && waivers.skipped);
        match self.boundary() {
            Boundary::Intact => true,
            Boundary::Partial => {
                self.comparison.not_run.iter().all(|behavior| is_waived(behavior.why))
                    && (waivers.not_run || self.tests_in_no_shard() == 0)
            }
            _ => false,
        }
    }

    /// In a merged run, a test that every job left out is the mark of a missing job.
    pub fn tests_in_no_shard(&self) -> usize {
        if self.finished().is_some_and(|finished| finished.parts > 0) { self.evidence.left_out } else { 0 }
    }

    /// Whether the run was of only some of the project's tests.
    pub fn is_narrowed(&self) -> bool {
        self.finished().is_some() && !self.evidence.is_whole_project()
    }

    pub fn counts(&self) -> Counts {
        let comparison = &self.comparison;
        let count = |kind| comparison.changes.iter().filter(|change| change.kind == kind).count() as u32;
        let (new, changed, removed) = (count(ChangeKind::New), count(ChangeKind::Changed), count(ChangeKind::Removed));
        let (unchanged, not_run) = (comparison.unchanged, comparison.not_run.len() as u32);
        let judged_same = comparison.judged_same.len() as u32;
        Counts {
            total: unchanged + new + changed + removed + not_run,
            unchanged,
            new,
            changed,
            removed,
            not_run,
            judged_same,
        }
    }

    pub fn digest(&self) -> Digest {
        let changes: Vec<_> = (self.comparison.changes.iter())
            .map(|change| {
                (&change.name, codes::kind_name(change.kind), change.token.to_string(), !change.rejections.is_empty())
            })
            .collect();
        let not_run: Vec<_> = self
            .comparison
            .not_run
            .iter()
            .map(|behavior| (&behavior.name, codes::absence_name(behavior.why)))
            .collect();
        let pinned = self.committed.pinned.as_ref().map(|pinned| pinned.policy.fingerprint().to_string());
        // Encoders count once they are pinned, so that a store from before then keeps its digest.
        let has_encoders = self.committed.pinned.as_ref().is_some_and(|pinned| pinned.policy.encoders.is_some());
        let asked_for = &self.comparison.policy;
        let asked_for = if has_encoders { asked_for.fingerprint() } else { asked_for.without_encoders().fingerprint() };
        let policies = (pinned, asked_for.to_string());
        Digest::of(json::compact(&(codes::boundary_name(self.boundary()), changes, not_run, policies)))
    }

    /// The end of the last run, if its capture is at hand.
    pub fn finished(&self) -> Option<&Finished> {
        self.manifest.finished.as_ref().filter(|_| self.staleness.run.is_none())
    }

    /// None where the run knew of no base, or is no longer about this code.
    pub fn reach(&self) -> Option<&Reach> {
        self.finished()?.reach.as_ref().filter(|_| self.staleness.sources.is_empty())
    }

    /// Whether a capturing test is known to have run every changed line.
    pub fn has_reached_all(&self) -> bool {
        self.finished().and_then(|finished| finished.reach.as_ref()).is_some_and(Reach::is_whole)
    }

    pub fn not_run_for(&self, why: Absence) -> impl Iterator<Item = &str> {
        self.comparison
            .not_run
            .iter()
            .filter(move |behavior| behavior.why == why)
            .map(|behavior| behavior.name.as_str())
    }

    pub fn conflicts(&self) -> Vec<String> {
        self.committed.conflicts().iter().map(|path| self.project_path(path)).collect()
    }

    pub fn project_path(&self, path: &str) -> String {
        if self.manifest.watch.store.is_empty() {
            path.to_owned()
        } else {
            format!("{}/{path}", self.manifest.watch.store)
        }
    }

    /// Reviews and decisions are bound to the values, so an edited source does not stop them.
    pub fn require_bound(&self) -> Result<()> {
        if let Some(problem) = self.staleness.run {
            return Err(Error::new(ErrorKind::Stale, problem.message()).hint("run `nightward run`"));
        }
        if self.manifest.finished.is_none() {
            return Err(no_run(self.unknown_because()));
        }
        if !self.staleness.store.is_empty() {
            return Err(Error::new(
                ErrorKind::Stale,
                format!("the store changed after the last run: {}", some_of(&self.staleness.store, 3)),
            )
            .hint("run `nightward run`, or `nightward report` to compare the same capture again"));
        }
        Ok(())
    }

    pub fn unknown_because(&self) -> &str {
        self.manifest.aborted.as_deref().unwrap_or("there has been no run yet")
    }

    /// Everything that a person can decide on, by name.
    pub fn decidable(&self) -> BTreeMap<&str, &Change> {
        let Comparison { changes, judged_same, unpinned, .. } = &self.comparison;
        let mut decidable: BTreeMap<_, _> =
            changes.iter().chain(judged_same).chain(unpinned).map(|change| (change.name.as_str(), change)).collect();
        let is_taken = |name| self.committed.approved(name).is_some() || self.evidence.captured(name).is_some();
        if let Some(&change) = decidable.get(policy::NAME).filter(|_| !is_taken("policy")) {
            decidable.insert("policy", change);
        }
        decidable
    }

    /// Why `name` is not among the changes.
    pub fn not_a_change(&self, name: &str) -> Error {
        let refuse = |problem: String| Error::new(ErrorKind::BadSelection, problem);
        match self.comparison.not_run.iter().find(|behavior| behavior.name == name) {
            Some(behavior) => refuse(format!(
                "`{name}` has no usable capture in the last run ({})",
                codes::absence_name(behavior.why)
            ))
            .hint("make its test run and pass, then run `nightward run`"),
            None if self.evidence.captured(name).is_some() => refuse(format!("`{name}` has not changed")),
            None => refuse(format!("no behavior is named `{name}`")).hint("`nightward status` lists what changed"),
        }
    }

    pub fn change_named(&self, name: &str) -> Result<&Change> {
        self.decidable().get(name).copied().ok_or_else(|| self.not_a_change(name))
    }

    pub fn approved(&self) -> StoreSide<'_> {
        StoreSide { files: &self.files, baseline: &self.committed.baseline }
    }

    pub fn captured(&self) -> RunSide<'_> {
        RunSide { files: &self.files, evidence: &self.evidence, rules: &self.capture_rules }
    }

    pub fn each_values<'c>(
        &self,
        changes: &[&'c Change],
        mut visit: impl FnMut(&'c Change, ChangeValues) -> Result<()>,
    ) -> Result<()> {
        changes::load_each(&self.captured(), changes, |change, mut values| {
            if change.kind == ChangeKind::Policy {
                let pinned = self.committed.pinned.as_ref();
                values.old = pinned.map(|pinned| policy_record(&pinned.policy));
                values.theirs = pinned.and_then(|pinned| pinned.theirs.as_ref()).map(policy_record);
                values.new = Some(policy_record(&self.comparison.policy));
            }
            visit(change, values)
        })
    }

    pub fn values_of(&self, change: &Change) -> Result<ChangeValues> {
        let mut found = ChangeValues::default();
        self.each_values(&[change], |_, values| {
            found = values;
            Ok(())
        })?;
        Ok(found)
    }
}
