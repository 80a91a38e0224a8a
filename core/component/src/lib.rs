//! Exports the engine as a component. Each function only forwards to `nightward_core`.
#![allow(unsafe_code, reason = "the generated exports are unsafe functions")]

mod comparison;
mod edit;
#[cfg(target_family = "wasm")]
mod memcmp;
mod unconfirmed;

use std::cell::RefCell;

use nightward_core as engine;
use nightward_core::Result;
use nightward_core::api::types::{ConfigFile, Line, Page, Receipt};
use nightward_core::api::{self, capture, decide, inspect, store};
use nightward_core::store::{Files, Store};

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

struct HostStore;

impl Store for HostStore {
    fn list(
        &self,
        tree: store::Tree,
        folder: &str,
        suffix: &str,
    ) -> std::result::Result<Vec<store::Entry>, store::Failure> {
        store::list(tree, folder, suffix)
    }

    fn read(
        &self,
        tree: store::Tree,
        requests: &[store::Request],
    ) -> std::result::Result<Vec<Option<Vec<u8>>>, store::Failure> {
        store::read(tree, requests)
    }

    fn commit(&self, changes: &[store::Change]) -> std::result::Result<(), store::Failure> {
        store::commit(changes)
    }
}

fn files() -> Files {
    Files::new(HostStore)
}

struct Component;
struct Recorder(RefCell<engine::Recorder>);
struct Survey(RefCell<engine::Survey>);
struct Inspection(engine::Inspection);
struct Plan(engine::Plan);

api::export!(Component);

impl capture::Guest for Component {
    type Recorder = Recorder;

    fn begin(config: Option<ConfigFile>, start: capture::RunStart, sources: inspect::SurveyBorrow) -> Result<()> {
        engine::begin(&files(), config.as_ref(), start, &sources.get::<Survey>().0.borrow())
    }

    fn finish(end: capture::RunEnd, sources: inspect::SurveyBorrow) -> Result<()> {
        engine::finish(&files(), end, &sources.get::<Survey>().0.borrow())
    }

    fn read_baseline() -> Result<()> {
        engine::read_baseline(&files())
    }

    fn tests_to_repeat() -> Result<Vec<capture::Repeat>> {
        engine::tests_to_repeat(&files())
    }

    fn abandon(reason: String) -> Result<()> {
        engine::abandon(&files(), reason)
    }

    fn rebind(at: String) -> Result<()> {
        engine::rebind(&files(), at)
    }

    fn take_answers(answers: Vec<inspect::Answer>, usage: capture::JudgeUsage) -> Result<()> {
        engine::take_answers(&files(), answers, usage)
    }
}

impl capture::GuestRecorder for Recorder {
    fn open(config: Option<ConfigFile>, probe: bool) -> Result<capture::Recorder> {
        Ok(capture::Recorder::new(Self(engine::Recorder::open(config.as_ref(), probe)?.with_store(files()).into())))
    }

    fn add_rule(&self, rule: capture::CodeRule) -> Result<String> {
        self.0.borrow_mut().add_rule(rule)
    }

    fn capture(&self, behavior: capture::Behavior) -> Result<String> {
        self.0.borrow_mut().capture(&behavior)
    }

    fn capture_call(&self, behavior: capture::Behavior, lines: Option<Vec<u32>>) -> Result<String> {
        self.0.borrow().capture_call(&behavior, lines.as_deref())
    }

    fn recorded_functions(&self) -> Vec<String> {
        self.0.borrow().recorded_functions()
    }

    fn takes_snapshots(&self) -> bool {
        self.0.borrow().takes_snapshots()
    }

    fn set_root(&self, path: String) {
        self.0.borrow_mut().set_root(path);
    }

    fn needs_clock(&self) -> bool {
        self.0.borrow().needs_clock()
    }

    fn set_clock(&self, seconds: f64, utc_offset: i32) {
        self.0.borrow_mut().set_clock(seconds, utc_offset);
    }

    fn normalize(&self, value: String, scrub: bool, file: Option<String>) -> Result<capture::Normalized> {
        self.0.borrow().normalize(&value, scrub, file.as_deref())
    }
}

impl inspect::Guest for Component {
    type Survey = Survey;
    type Inspection = Inspection;
    type UnconfirmedInspection = unconfirmed::UnconfirmedInspection;
    type BaselineReader = unconfirmed::BaselineReader;

    fn read_settings(config: Option<ConfigFile>) -> Result<inspect::Settings> {
        engine::read_settings(config.as_ref())
    }

    fn visible(text: String) -> String {
        engine::visible(&text)
    }

    fn landmarks() -> Vec<String> {
        engine::landmarks()
    }

    fn default_store(cwd: Vec<inspect::Ancestor>) -> inspect::FoundAt {
        engine::default_store(&cwd)
    }

    fn project_root(cwd: Vec<inspect::Ancestor>, store: Vec<inspect::Ancestor>, store_is_link: bool) -> Result<u32> {
        engine::project_root(&cwd, &store, store_is_link)
    }

    fn find_config(store: Vec<inspect::Ancestor>) -> Option<inspect::FoundAt> {
        engine::find_config(&store)
    }

    fn domain_map_files(names: Vec<String>) -> Vec<String> {
        engine::domain_map_files(names)
    }

    fn require_settled_store() -> Result<()> {
        engine::require_settled_store(&files())
    }

    fn diagnose_noise(
        config: Option<ConfigFile>,
        first: String,
        second: String,
        selection: inspect::Selection,
    ) -> Result<inspect::Diagnosis> {
        engine::diagnose_noise(&files(), config.as_ref(), [&first, &second], &selection)
    }

    fn diagnose_rounds(
        config: Option<ConfigFile>,
        rounds: inspect::Rounds,
        selection: inspect::Selection,
    ) -> Result<inspect::NoiseDiagnosis> {
        engine::diagnose_rounds(&files(), config.as_ref(), &rounds, &selection)
    }

    fn try_judge(
        judge: String,
        pairs: Vec<(String, String)>,
        answers: Vec<inspect::Answer>,
    ) -> Result<inspect::JudgeTrial> {
        engine::try_judge(&judge, pairs, answers)
    }

    fn audit_branch(base: inspect::BaseFacts) -> Result<inspect::Audit> {
        engine::audit_branch(&files(), &base)
    }

    fn signed_history(name: String) -> Result<inspect::History> {
        engine::signed_history(&files(), &name)
    }
}

impl inspect::GuestSurvey for Survey {
    fn for_new_run(
        config: Option<ConfigFile>,
        git: Option<inspect::GitFiles>,
        store: String,
    ) -> Result<inspect::Survey> {
        Ok(inspect::Survey::new(Self(engine::Survey::for_new_run(config.as_ref(), git, store)?.into())))
    }

    fn for_last_run() -> Result<inspect::Survey> {
        Ok(inspect::Survey::new(Self(engine::Survey::for_last_run(&files())?.into())))
    }

    fn for_unmoved_run(id: String) -> Result<Option<inspect::Survey>> {
        Ok(engine::Survey::for_unmoved_run(&files(), &id)?.map(|survey| inspect::Survey::new(Self(survey.into()))))
    }

    fn unmoved_run(&self) -> Option<String> {
        self.0.borrow().unmoved_run()
    }

    fn next_folders(&self, listings: Vec<inspect::Listing>) -> Vec<String> {
        self.0.borrow_mut().next_folders(listings)
    }

    fn wanted_files(&self) -> Vec<inspect::Wanted> {
        self.0.borrow_mut().wanted_files()
    }

    fn observe_tracked(&self, written_since: Vec<String>) {
        self.0.borrow_mut().observe_tracked(written_since);
    }

    fn installations(&self) -> Result<Vec<inspect::Installation>> {
        self.0.borrow_mut().installations(&files())
    }

    fn observe_installations(&self, found: Vec<Option<inspect::Installed>>) {
        self.0.borrow_mut().observe_installations(found);
    }

    fn code_digest(&self) -> String {
        self.0.borrow().code_digest()
    }

    fn walk(&self) -> inspect::Walk {
        self.0.borrow().walk()
    }

    fn select(&self, found: Vec<String>) -> Vec<inspect::Wanted> {
        self.0.borrow_mut().select(found)
    }

    fn observe(&self, files: Vec<Option<inspect::Observation>>) {
        self.0.borrow_mut().observe(files);
    }
}

impl inspect::GuestInspection for Inspection {
    fn open(config: Option<ConfigFile>, sources: inspect::SurveyBorrow, thorough: bool) -> Result<inspect::Inspection> {
        let inspection =
            engine::Inspection::open(files(), config.as_ref(), &sources.get::<Survey>().0.borrow(), thorough)?;
        Ok(inspect::Inspection::new(Self(inspection)))
    }

    fn of_bundle(thorough: bool) -> Result<inspect::Inspection> {
        Ok(inspect::Inspection::new(Self(engine::Inspection::of_bundle(files(), thorough)?)))
    }

    fn groups(&self) -> Vec<inspect::Group> {
        self.0.groups()
    }

    fn masked(&self, page: Page) -> Vec<String> {
        self.0.masked(page)
    }

    fn render(&self, options: inspect::ReportOptions) -> Result<String> {
        self.0.render(&options)
    }

    fn try_rule(&self, rule: String) -> Result<inspect::RuleTrial> {
        self.0.try_rule(&rule)
    }

    fn behaviors(&self, page: Page) -> Vec<inspect::NamedBehavior> {
        self.0.behaviors(page)
    }

    fn joined_causes(&self) -> Result<Vec<Vec<String>>> {
        self.0.joined_causes()
    }

    fn outliers(&self, page: Page) -> Result<Vec<inspect::Outlier>> {
        self.0.outliers(page)
    }

    fn still_hold(&self, receipts: Vec<Receipt>) -> bool {
        self.0.still_hold(&receipts)
    }

    fn gate_with(&self, options: inspect::GateOptions) -> inspect::GateAnswer {
        self.0.gate_with(&options)
    }

    fn explained_summary(&self) -> Vec<Line> {
        self.0.explained_summary()
    }

    fn pictures(&self, name: String) -> Result<Vec<inspect::PictureChange>> {
        self.0.pictures(&name)
    }

    fn picture_sheet(&self, name: String) -> Result<Option<Vec<u8>>> {
        self.0.picture_sheet(&name)
    }

    fn snapshot_files(&self) -> Result<Vec<String>> {
        self.0.snapshot_files()
    }

    fn review_snapshots(&self, unedited: Vec<String>) -> Result<inspect::Display> {
        self.0.review_snapshots(&unedited)
    }

    fn with_images(&self, names: Vec<String>) -> Result<Vec<String>> {
        self.0.with_images(&names)
    }

    fn blinded_by(&self, rule: String) -> Result<Vec<String>> {
        self.0.blinded_by(&rule)
    }

    fn last_comparison(&self) -> Option<String> {
        self.0.last_comparison()
    }

    fn watched_roots(&self) -> Vec<String> {
        self.0.watched_roots()
    }

    fn lists_signers(&self) -> bool {
        self.0.lists_signers()
    }

    fn pack(&self, domain_maps: Vec<inspect::Document>) -> Result<inspect::PackingList> {
        self.0.pack(domain_maps)
    }

    fn trusted_judge(&self) -> Option<String> {
        self.0.trusted_judge()
    }

    fn docket(&self) -> Option<inspect::Docket> {
        self.0.docket()
    }

    fn verdict(&self) -> inspect::Verdict {
        self.0.verdict()
    }

    fn gate(&self, waivers: inspect::Waivers) -> inspect::GateAnswer {
        self.0.gate(waivers)
    }

    fn changes(&self, page: Page) -> Result<Vec<inspect::Change>> {
        self.0.changes(page)
    }

    fn not_run(&self, page: Page) -> Vec<inspect::NotRun> {
        self.0.not_run(page)
    }

    fn causes(&self, page: Page) -> Result<Vec<inspect::Cause>> {
        self.0.causes(page)
    }

    fn differences(&self, name: String, page: Page) -> Result<Vec<inspect::Difference>> {
        self.0.differences(&name, page)
    }

    fn sides(&self, name: String) -> Result<inspect::Sides> {
        self.0.sides(&name)
    }

    fn gaps(&self) -> Vec<inspect::Reason> {
        self.0.gaps()
    }

    fn tests(&self, page: Page) -> Result<Vec<inspect::TestEvidence>> {
        self.0.tests(page)
    }

    fn value_tokens(&self, page: Page) -> Vec<String> {
        self.0.value_tokens(page)
    }

    fn shaped_causes(&self, page: Page) -> Result<Vec<inspect::ShapedCause>> {
        self.0.shaped_causes(page)
    }

    fn located_differences(&self, name: String, page: Page) -> Result<Vec<inspect::LocatedDifference>> {
        self.0.located_differences(&name, page)
    }

    fn annotated_review(&self, options: inspect::ReviewOptions) -> Result<inspect::AnnotatedDisplay> {
        self.0.annotated_review(&options)
    }

    fn summary(&self) -> Vec<Line> {
        self.0.summary()
    }

    fn review(&self, options: inspect::ReviewOptions) -> Result<inspect::Display> {
        self.0.review(&options)
    }

    fn doctor(&self, selection: inspect::Selection) -> Result<Vec<Line>> {
        self.0.doctor(&selection)
    }

    fn status_json(&self) -> Result<String> {
        self.0.status_json()
    }

    fn report_json(&self) -> Result<String> {
        self.0.report_json()
    }
}

impl decide::Guest for Component {
    type Plan = Plan;

    fn mark(run: inspect::InspectionBorrow, receipts: Vec<Receipt>) -> Result<()> {
        engine::mark(&run.get::<Inspection>().0, receipts)
    }
}

impl decide::GuestPlan for Plan {
    fn for_decisions(
        run: inspect::InspectionBorrow,
        decisions: Vec<decide::Decision>,
        shown: Option<Vec<Receipt>>,
        by: decide::Decider,
    ) -> Result<decide::Plan> {
        Ok(decide::Plan::new(Self(engine::Plan::for_decisions(&run.get::<Inspection>().0, &decisions, shown, &by)?)))
    }

    fn for_unsigned(base: inspect::BaseFacts, by: decide::Decider) -> Result<decide::Plan> {
        Ok(decide::Plan::new(Self(engine::Plan::for_unsigned(&files(), &base, &by)?)))
    }

    fn for_pruning(run: inspect::InspectionBorrow, by: decide::Decider) -> Result<decide::Plan> {
        Ok(decide::Plan::new(Self(engine::Plan::for_pruning(&run.get::<Inspection>().0, &by)?)))
    }

    fn describe(&self) -> Vec<Line> {
        self.0.describe()
    }

    fn statement(&self) -> Option<String> {
        self.0.statement()
    }

    fn commit(&self, signature: Option<String>) -> Result<()> {
        self.0.commit(signature.as_deref())
    }
}
