//! Decides whether the last run leaves the boundary intact.
//!
//! Invariant: missing evidence never passes. The verdict is worked out afresh from the store, the
//! capture and the sources each time; no stored verdict is ever read.

mod bundle;
mod compare;
mod queries;
mod reader;
mod trial;

use std::cell::OnceCell;
use std::collections::BTreeMap;

pub use compare::{Change, Comparison, policy_record};
pub use reader::{Reader, Sides};

use crate::api::inspect::{Absence, Boundary, ChangeKind, Counts, Depth, Document, Verdict, Waivers};
use crate::api::types::ConfigFile;
use crate::committed::Committed;
use crate::config::Config;
use crate::diff::Analysis;
use crate::error::{Error, ErrorKind, Result};
use crate::hash::Digest;
use crate::judge::Replies;
use crate::rule::Rule;
use crate::run::shard::Outcome;
use crate::run::{self, Evidence, Finished, Manifest, Seal, Survey};
use crate::store::Files;
use crate::text::{counted, some_of};
use crate::{json, policy, report};

/// What has moved since the verdict was bound.
#[derive(Default)]
pub(crate) struct Staleness {
    /// The run is unfinished, or its capture is not what it wrote.
    pub run: Option<&'static str>,
    /// Paths from the project root.
    pub store: Vec<String>,
    pub sources: Vec<String>,
}

pub struct Inspection {
    pub(crate) files: Files,
    pub(crate) config: Config,
    config_file: Option<ConfigFile>,
    /// The domain maps of a bundle. None where the project itself is at hand.
    pub(crate) bundled: Option<Vec<Document>>,
    pub(crate) run: Manifest,
    pub(crate) committed: Committed,
    pub(crate) evidence: Evidence,
    pub(crate) comparison: Comparison,
    pub(crate) staleness: Staleness,
    capture_rules: Vec<Rule>,
    analysis: OnceCell<Analysis>,
}

impl Inspection {
    pub fn open(files: Files, config_file: Option<&ConfigFile>, sources: &Survey, thorough: bool) -> Result<Self> {
        Self::assemble(files, config_file, |run| sources.is_of(run).then(|| sources.moved()), thorough)
    }

    /// `moved` gives the sources that are not as a run found them, if it knows of that run.
    fn assemble(
        files: Files,
        config_file: Option<&ConfigFile>,
        moved: impl FnOnce(&Manifest) -> Option<Vec<String>>,
        thorough: bool,
    ) -> Result<Self> {
        let config = Config::read(config_file)?;
        let run = Manifest::read(&files, run::FOLDER)?.unwrap_or_default();
        let seal = Seal::read(&files)?.filter(|seal| seal.run_id == run.id);
        let known = seal.as_ref().filter(|_| !thorough).map(|seal| &seal.baseline);
        let mut this = Self {
            committed: Committed::load(&files, known)?,
            capture_rules: Rule::compile_all(&run.policy.rules)?,
            evidence: Evidence::default(),
            comparison: Comparison::default(),
            staleness: Staleness::default(),
            analysis: OnceCell::new(),
            config_file: config_file.cloned(),
            bundled: None,
            files,
            config,
            run,
        };
        let Some(finished) = &this.run.finished else {
            this.staleness.run =
                (!this.run.id.is_empty()).then_some("the last run did not finish: it was killed, or it is still going");
            return Ok(this);
        };
        let Some(((seal, moved), shards)) = seal.zip(moved(&this.run)).zip(finished.listing(&this.files)?) else {
            this.staleness.run = Some("the capture is not as the last run left it");
            return Ok(this);
        };
        this.staleness.store = seal.moved(&this.committed).iter().map(|path| this.project_path(path)).collect();
        this.staleness.sources = moved;
        this.staleness.sources.extend(finished.edited_meanwhile.iter().cloned());
        if this.config.policy != this.run.policy || this.config.suite_names() != this.run.suites {
            this.staleness.sources.push(config_file.map_or("the configuration", |file| &file.path).to_owned());
        }
        this.staleness.sources.sort();
        this.staleness.sources.dedup();
        this.evidence = if thorough {
            Evidence::gather(
                &this.files,
                &shards,
                &this.run.suites,
                &this.capture_rules,
                &this.committed.baseline,
                true,
            )?
        } else {
            seal.evidence
        };
        this.comparison = Comparison::make(&this.reader(), &this.committed, &this.run, &Replies::default())?;
        Ok(this)
    }

    pub(crate) fn boundary(&self) -> Boundary {
        if !self.stale_because().is_empty() {
            Boundary::Stale
        } else if self.run.finished.is_none() {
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

    pub(crate) fn is_open(&self, waivers: Waivers) -> bool {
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
    pub(crate) fn tests_in_no_shard(&self) -> usize {
        if self.finished().is_some_and(|finished| finished.parts > 0) {
            self.evidence.count(Outcome::Deselected)
        } else {
            0
        }
    }

    pub(crate) fn stale_because(&self) -> Vec<String> {
        let Staleness { run, store, sources } = &self.staleness;
        run.map(str::to_owned).into_iter().chain(sources.iter().chain(store).cloned()).collect()
    }

    pub(crate) fn incomplete_because(&self) -> Vec<String> {
        let Some(finished) = self.finished() else { return Vec::new() };
        let mut reasons = Vec::new();
        for (outcome, words) in
            [(Outcome::Failed, "failed"), (Outcome::Error, "had an error"), (Outcome::Unreached, "never ran")]
        {
            let tests: Vec<_> =
                self.evidence.outcomes.iter().filter(|(_, other)| *other == outcome).map(|(id, _)| id).collect();
            if !tests.is_empty() {
                reasons.push(format!("{} {words}: {}", counted(tests.len(), "test"), some_of(tests, 3)));
            }
        }
        reasons.extend(self.evidence.problems.iter().chain(&finished.problems).cloned());
        if reasons.is_empty() && finished.exit_code != 0 {
            reasons.push(format!("the test command exited with code {}", finished.exit_code));
        }
        if reasons.is_empty() && self.not_run_for(Absence::Failed).next().is_some() {
            reasons.push(format!(
                "the tests that captured these reported no result: {}",
                some_of(self.not_run_for(Absence::Failed), 3)
            ));
        }
        if self.not_run_for(Absence::Unstable).next().is_some() {
            reasons.push(format!(
                "unstable, with different values in one run: {}",
                some_of(self.not_run_for(Absence::Unstable), 5)
            ));
        }
        if self.evidence.captures.is_empty() && self.committed.baseline.is_empty() {
            reasons.push("nothing was captured: no test called `behavior`".into());
        }
        let unchecked = self.comparison.not_run.iter().filter_map(|behavior| self.committed.approved(&behavior.name));
        reasons.extend(
            unchecked
                .filter(|approved| approved.conflicted)
                .map(|approved| format!("`{}` has a conflicted baseline, and was not run", approved.name)),
        );
        reasons
    }

    pub fn verdict(&self) -> Verdict {
        Verdict {
            boundary: self.boundary(),
            counts: self.counts(),
            digest: self.digest().to_string(),
            stale_because: self.stale_because(),
            incomplete_because: self.incomplete_because(),
            conflicts: self.conflicts(),
        }
    }

    pub(crate) fn counts(&self) -> Counts {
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

    pub(crate) fn digest(&self) -> Digest {
        let changes: Vec<_> = (self.comparison.changes.iter())
            .map(|change| {
                (&change.name, report::kind_name(change.kind), change.token.to_string(), !change.rejections.is_empty())
            })
            .collect();
        let not_run: Vec<_> = self
            .comparison
            .not_run
            .iter()
            .map(|behavior| (&behavior.name, report::absence_name(behavior.why)))
            .collect();
        let pinned = self.committed.pinned.as_ref().map(|pinned| pinned.policy.fingerprint().to_string());
        let policies = (pinned, self.comparison.policy.fingerprint().to_string());
        Digest::of(json::compact(&(report::boundary_name(self.boundary()), changes, not_run, policies)))
    }

    /// The end of the last run, if its capture is at hand.
    pub(crate) fn finished(&self) -> Option<&Finished> {
        self.run.finished.as_ref().filter(|_| self.staleness.run.is_none())
    }

    pub(crate) fn not_run_for(&self, why: Absence) -> impl Iterator<Item = &str> {
        self.comparison
            .not_run
            .iter()
            .filter(move |behavior| behavior.why == why)
            .map(|behavior| behavior.name.as_str())
    }

    pub(crate) fn conflicts(&self) -> Vec<String> {
        self.committed.conflicts().iter().map(|path| self.project_path(path)).collect()
    }

    pub(crate) fn project_path(&self, path: &str) -> String {
        if self.run.watch.store.is_empty() { path.to_owned() } else { format!("{}/{path}", self.run.watch.store) }
    }

    /// Reviews and decisions are bound to the values, so an edited source does not stop them.
    pub(crate) fn require_bound(&self) -> Result<()> {
        if let Some(problem) = self.staleness.run {
            return Err(Error::new(ErrorKind::Stale, problem).hint("run `nightward run`"));
        }
        if self.run.finished.is_none() {
            return Err(run::no_run(self.unknown_because()));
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

    pub(crate) fn unknown_because(&self) -> &str {
        self.run.aborted.as_deref().unwrap_or("there has been no run yet")
    }

    pub(crate) fn depth(&self, change: &Change) -> Depth {
        let configured = self.config.depth_of(change.label());
        if change.kind == ChangeKind::Changed { configured } else { configured.max(Depth::Standard) }
    }

    /// Everything that a person can decide on, by name.
    pub(crate) fn decidable(&self) -> BTreeMap<&str, &Change> {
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
    pub(crate) fn not_a_change(&self, name: &str) -> Error {
        let refuse = |problem: String| Error::new(ErrorKind::BadSelection, problem);
        match self.comparison.not_run.iter().find(|behavior| behavior.name == name) {
            Some(behavior) => refuse(format!(
                "`{name}` has no usable capture in the last run ({})",
                report::absence_name(behavior.why)
            ))
            .hint("make its test run and pass, then run `nightward run`"),
            None if self.evidence.captured(name).is_some() => refuse(format!("`{name}` has not changed")),
            None => refuse(format!("no behavior is named `{name}`")).hint("`nightward status` lists what changed"),
        }
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader { files: &self.files, evidence: &self.evidence, rules: &self.capture_rules }
    }

    pub(crate) fn each_sides<'c>(
        &self,
        changes: &[&'c Change],
        mut visit: impl FnMut(&'c Change, Sides) -> Result<()>,
    ) -> Result<()> {
        self.reader().each(changes, |change, mut sides| {
            if change.kind == ChangeKind::Policy {
                let pinned = self.committed.pinned.as_ref();
                sides.old = pinned.map(|pinned| policy_record(&pinned.policy));
                sides.rival = pinned.and_then(|pinned| pinned.rival.as_ref()).map(policy_record);
                sides.new = Some(policy_record(&self.comparison.policy));
            }
            visit(change, sides)
        })
    }

    pub(crate) fn sides_of(&self, change: &Change) -> Result<Sides> {
        let mut found = Sides::default();
        self.each_sides(&[change], |_, sides| {
            found = sides;
            Ok(())
        })?;
        Ok(found)
    }

    /// The differences and causes of all changes. The gate itself never needs them.
    pub(crate) fn analysis(&self) -> Result<&Analysis> {
        if let Some(analysis) = self.analysis.get() {
            return Ok(analysis);
        }
        let analysis = Analysis::make(self)?;
        Ok(self.analysis.get_or_init(|| analysis))
    }
}
