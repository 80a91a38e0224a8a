//! The `comparison` resource of `wit/compare.wit`, which documents each method. It only joins the layers below.

use std::collections::BTreeSet;

use crate::analysis::edits::{Edits, roles};
use crate::base::api::compare::{Conclusion, Setup, Side, Task};
use crate::base::api::inspect::ReportFormat;
use crate::base::api::types::Line;
use crate::base::error::Result;
use crate::base::store::Files;
use crate::evidence::calls::outcome::Outcome;
use crate::evidence::calls::recording::Ending;
use crate::rendering::compare::differences::Difference;
use crate::rendering::compare::doubt::Doubt;
use crate::rendering::compare::kept::kept_tests;
use crate::rendering::compare::{Report, many};
use crate::searching::captures::Captures;
use crate::searching::observed::Pair;
use crate::searching::search::{Counts, Search};
use crate::searching::test_runs::TestRuns;
use crate::settings::config::Config;

pub struct Comparison {
    files: Files,
    setup: Setup,
    edits: Edits,
    tests: TestRuns,
    runs_pytest: bool,
    search: Option<Search>,
    is_search_over: bool,
    can_confine: bool,
}

impl Comparison {
    pub fn open(files: Files, mut setup: Setup) -> Result<Self> {
        // One that the base has too may be there on purpose, so it stays data.
        setup.changed_data.retain(|file| !(file.before.is_empty() && roles::is_backup(&file.path)));
        let edits = Edits::between(&setup.changed_code, &setup.changed_data)?;
        let captures = Captures::new(&Config::read(setup.config.as_ref())?)?;
        let runs_pytest = !captures.has_suites() || !setup.changed_code.is_empty();
        let tests = TestRuns::new(captures, setup.changed_tests.clone(), runs_pytest);
        Ok(Self { files, setup, edits, tests, runs_pytest, search: None, is_search_over: false, can_confine: true })
    }

    pub fn wanted_names(&mut self) -> Vec<String> {
        self.edits.wanted_names()
    }

    pub fn may_read(&self, source: &[u8]) -> bool {
        self.edits.may_read(source)
    }

    pub fn add_readers(&mut self, files: &[(String, String)]) {
        self.edits.add_readers(files);
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.edits.is_empty()
    }

    pub fn job(&self, side: Side) -> String {
        let mut job = self.edits.job(side);
        job["imports"] = self.search.iter().flat_map(|search| search.imports.iter().cloned()).collect();
        job.to_string()
    }

    pub fn next_task(&mut self, is_time_up: bool) -> Result<Task> {
        if !self.has_edits() {
            return Ok(Task::Done);
        }
        if let Some(task) = self.tests.next(&self.files)? {
            return Ok(task);
        }
        if self.is_search_over || self.tests.foreign.is_some() {
            return Ok(Task::Done);
        }
        let (calls, have_failed) = (&self.tests.calls, self.tests.count(Ending::Failed) > 0);
        let search = self.search.get_or_insert_with(|| Search::new(calls, &self.edits, self.setup.seed, have_failed));
        if let Some(round) = self.can_confine.then(|| search.next(calls, &self.edits, is_time_up)).flatten() {
            return Ok(Task::Programs(round));
        }
        self.is_search_over = true;
        if !search.has_example_of_each_edit(&self.edits) {
            self.tests.run_base();
        }
        self.next_task(is_time_up)
    }

    pub fn take_tests(&mut self, recordings: &[String]) {
        self.tests.take(recordings, &mut self.edits);
    }

    pub fn take_outcomes(&mut self, before: &[String], now: &[String]) {
        let pair = |(before, now): (&String, &String)| {
            Some(Pair { before: Outcome::parse(before)?, now: Outcome::parse(now)? })
        };
        if let Some(search) = &mut self.search {
            search.take(before.iter().zip(now).map(pair).collect(), &mut self.edits);
        }
    }

    pub fn cannot_confine(&mut self) {
        self.can_confine = false;
    }

    pub fn progress(&self) -> String {
        let (tried, found) = self.search.as_ref().map_or((0, 0), |search| (search.counts.tried, search.findings.len()));
        format!("{} tried, {} so far", many(tried, "call"), many(found, "difference"))
    }

    fn doubt(&self, counts: &Counts) -> Option<Doubt> {
        if !self.has_edits() {
            None
        } else if let Some(foreign) = &self.tests.foreign {
            Some(Doubt::ForeignCode(format!("{} from {}", foreign.module, foreign.file)))
        } else if let Some(found) = &counts.foreign {
            Some(Doubt::ForeignCode(found.clone()))
        } else if !self.runs_pytest {
            Some(Doubt::OnlyCaptures)
        } else if !self.tests.now().is_finished {
            Some(Doubt::TestsDidNotFinish)
        } else if self.tests.count(Ending::Passed) == 0 && counts.varied == 0 {
            Some(Doubt::NoTests)
        } else if !self.edits.lines.iter().any(|line| line.has_run) {
            Some(Doubt::NothingRan)
        } else if !self.can_confine {
            Some(Doubt::CannotConfine)
        } else {
            (counts.varied == 0).then_some(Doubt::NothingVaried)
        }
    }

    fn differences(&self) -> Vec<Difference> {
        let (edits, tests) = (&self.edits, &self.tests);
        let findings = self.search.iter().flat_map(|search| &search.findings).filter(|finding| finding.is_confirmed);
        let of_captures = tests.moved.iter().map(|moved| {
            let test = moved.test.as_ref().and_then(|id| tests.now().tests.get(id));
            Difference::of_capture(moved, test.map_or(&[], |test| &test.hits), &self.setup.root, edits)
        });
        let of_tests = tests.flipped.iter().map(|flipped| Difference::of_test(flipped, edits));
        findings.map(|finding| Difference::of_call(finding, edits)).chain(of_tests).chain(of_captures).collect()
    }

    fn only_in_tests(&self) -> BTreeSet<usize> {
        let have_run = self.edits.lines.iter().filter(|line| line.has_run).map(|line| line.edit);
        have_run.filter(|&edit| !self.search.as_ref().is_some_and(|search| search.has_run(edit))).collect()
    }

    fn report(&self) -> Report<'_> {
        let no_search = Counts::default();
        let counts = self.search.as_ref().map_or(&no_search, |search| &search.counts);
        let doubt = self.doubt(counts);
        Report {
            base: &self.setup.base,
            seed: self.setup.seed,
            edits: &self.edits,
            // If a side ran code that is not its own, nothing that it showed counts.
            differences: if matches!(doubt, Some(Doubt::ForeignCode(_))) { Vec::new() } else { self.differences() },
            doubt,
            only_in_tests: self.only_in_tests(),
            calls_tried: counts.tried,
            tests_run: self.tests.count(Ending::Passed) + self.tests.count(Ending::Failed),
            captures_compared: self.tests.captured(),
            noisy: counts.noisy + self.tests.noisy,
            blocked: counts.blocked,
            changed_tests: self.setup.changed_tests.len(),
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        self.report().conclusion()
    }

    pub fn summary(&self) -> Vec<Line> {
        self.report().summary()
    }

    pub fn json(&self) -> String {
        self.report().json()
    }

    pub fn render(&self, format: ReportFormat) -> String {
        self.report().render(format)
    }

    pub fn kept_tests(&self, existing: &str) -> String {
        let search = self.search.as_ref().filter(|_| self.conclusion() == Conclusion::Differs);
        search.map(|search| kept_tests(&search.findings, &self.edits, existing)).unwrap_or_default()
    }
}
