//! The `inspection` resource of `wit/inspect.wit`, which documents each method. It only joins the layers below.

mod bundle;
pub mod compare;
mod kept_comparison;
pub mod unconfirmed;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use crate::analysis::blame::Blame;
use crate::analysis::explanation::{Analysis, Use};
use crate::analysis::trial;
use crate::base::api::edit::Trial;
use crate::base::api::inspect::{
    AnnotatedDisplay, Cause, Change, Difference, Display, Docket, Document, GateAnswer, GateOptions, Group,
    LocatedDifference, NamedBehavior, NotRun, Outlier, PackingList, PictureChange, ReachBase, Reason, ReportOptions,
    ReviewOptions, RuleTrial, Selection, ShapedCause, Sides, TestEvidence, Verdict, Waivers,
};
use crate::base::api::types::{ConfigFile, Line, Page, Receipt};
use crate::base::error::Result;
use crate::base::store::Files;
use crate::comparison::verdict::{CheckedRun, Freshness};
use crate::evidence::committed::SIGNERS;
use crate::evidence::run::FOLDER;
use crate::evidence::sources::Sources;
use crate::evidence::survey::Survey;
use crate::rendering::report::{self, summary};
use crate::rendering::review::domain::DomainMaps;
use crate::rendering::review::{self, Review};
use crate::rendering::{doctor, pictures, queries, reasons, snapshots};

pub struct Inspection {
    pub(crate) run: CheckedRun,
    config_file: Option<ConfigFile>,
    bundled_maps: Vec<Document>,
    last_comparison: Option<String>,
    analysis: OnceCell<Analysis>,
    /// The changes that the latest review of each, from this inspection, did not show whole.
    pub(crate) summarized: RefCell<BTreeSet<String>>,
}

impl Inspection {
    pub fn open(files: Files, config_file: Option<&ConfigFile>, sources: &Survey, thorough: bool) -> Result<Self> {
        let run = CheckedRun::open(files, config_file, Freshness::Surveyed(sources), thorough)?;
        Ok(Self::of_project(run, config_file, sources))
    }

    fn of_project(run: CheckedRun, config_file: Option<&ConfigFile>, sources: &Survey) -> Self {
        let last_comparison = kept_comparison::read(&run.files, Some(sources));
        Self { last_comparison, ..Self::of(run, config_file.cloned(), Vec::new()) }
    }

    pub fn of_bundle(files: Files, thorough: bool) -> Result<Self> {
        let bundle::Unpacked { config_file, moved, domain_maps } = bundle::unpack(&files)?;
        let run = CheckedRun::open(files, config_file.as_ref(), Freshness::AsPacked(moved), thorough)?;
        let last_comparison = kept_comparison::read(&run.files, None);
        Ok(Self { last_comparison, ..Self::of(run, config_file, domain_maps) })
    }

    fn of(run: CheckedRun, config_file: Option<ConfigFile>, bundled_maps: Vec<Document>) -> Self {
        Self {
            run,
            config_file,
            bundled_maps,
            last_comparison: None,
            analysis: OnceCell::new(),
            summarized: RefCell::default(),
        }
    }

    /// The differences and causes of all changes, worked out when they are first needed.
    pub(crate) fn analysis(&self) -> Result<&Analysis> {
        self.analysis_for(Use::Other)
    }

    fn analysis_for(&self, first_use: Use) -> Result<&Analysis> {
        if let Some(analysis) = self.analysis.get() {
            return Ok(analysis);
        }
        let analysis = Analysis::make(&self.run, first_use)?;
        Ok(self.analysis.get_or_init(|| analysis))
    }

    fn show(&self, options: &ReviewOptions) -> Result<Review> {
        // Before the analysis, which would fail less clearly on a store that has moved.
        self.run.require_bound()?;
        let maps =
            DomainMaps::read(if options.domain_maps.is_empty() { &self.bundled_maps } else { &options.domain_maps });
        let review = review::review(&self.run, self.analysis()?, &maps, options)?;
        let mut summarized = self.summarized.borrow_mut();
        for receipt in &review.display.receipts {
            summarized.remove(&receipt.name);
        }
        summarized.extend(review.summarized.iter().cloned());
        Ok(review)
    }

    pub fn verdict(&self) -> Verdict {
        queries::verdict(&self.run)
    }

    pub fn gate(&self, waivers: Waivers) -> GateAnswer {
        self.gate_with(&GateOptions { waivers, require_reach: false, reach_base: ReachBase::Anywhere, explain: false })
    }

    pub fn gate_with(&self, options: &GateOptions) -> GateAnswer {
        summary::gate(&self.run, if options.explain { self.explanation() } else { None }, options)
    }

    /// A verdict stands without it, so values that cannot be read only leave it out.
    fn explanation(&self) -> Option<&Analysis> {
        self.run.require_bound().ok()?;
        self.analysis().ok()
    }

    pub fn explained_summary(&self) -> Vec<Line> {
        summary::summary(&self.run, self.explanation())
    }

    pub fn blame(&self) -> Result<Blame> {
        Blame::open(&self.run)
    }

    pub fn next_trial(&self, blame: &mut Blame) -> Result<Option<Trial>> {
        blame.next(&self.run, self.analysis()?)
    }

    pub fn gaps(&self) -> Vec<Reason> {
        reasons::gaps(&self.run)
    }

    pub fn tests(&self, page: Page) -> Result<Vec<TestEvidence>> {
        queries::tests(&self.run, page)
    }

    pub fn changes(&self, page: Page) -> Result<Vec<Change>> {
        queries::changes(&self.run, self.analysis()?, page)
    }

    pub fn value_tokens(&self, page: Page) -> Vec<String> {
        queries::value_tokens(&self.run, page)
    }

    pub fn not_run(&self, page: Page) -> Vec<NotRun> {
        queries::not_run(&self.run, page)
    }

    pub fn groups(&self) -> Vec<Group> {
        queries::groups(&self.run)
    }

    pub fn behaviors(&self, page: Page) -> Vec<NamedBehavior> {
        queries::behaviors(&self.run, page)
    }

    pub fn joined_causes(&self) -> Result<Vec<Vec<String>>> {
        Ok(queries::joined_causes(self.analysis()?))
    }

    pub fn outliers(&self, page: Page) -> Result<Vec<Outlier>> {
        Ok(queries::outliers(&self.run, self.analysis()?, page))
    }

    pub fn still_hold(&self, receipts: &[Receipt]) -> bool {
        queries::still_hold(&self.run, receipts)
    }

    pub fn pictures(&self, name: &str) -> Result<Vec<PictureChange>> {
        Ok(pictures::changes(queries::records(&self.run, name)?.each_ref().map(Option::as_ref)))
    }

    pub fn picture_sheet(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(pictures::sheet(queries::records(&self.run, name)?.each_ref().map(Option::as_ref)))
    }

    pub fn snapshot_files(&self) -> Result<Vec<String>> {
        snapshots::files(&self.run)
    }

    pub fn review_snapshots(&self, unedited: &[String]) -> Result<Display> {
        snapshots::review(&self.run, unedited)
    }

    pub fn with_images(&self, names: &[String]) -> Result<Vec<String>> {
        pictures::with_images(&self.run, self.analysis()?, names)
    }

    pub fn blinded_by(&self, rule: &str) -> Result<Vec<String>> {
        trial::blinded_by(&self.run, rule)
    }

    pub fn last_comparison(&self) -> Option<String> {
        self.last_comparison.clone()
    }

    pub fn watched_roots(&self) -> Vec<String> {
        let sources = Sources::read(&self.run.files, FOLDER).unwrap_or_default();
        sources.outer_folders().into_iter().chain(self.run.manifest.watch.walk().roots).collect()
    }

    pub fn lists_signers(&self) -> bool {
        self.run.files.read(SIGNERS).is_ok_and(|file| file.is_some())
    }

    pub fn masked(&self, page: Page) -> Vec<String> {
        queries::masked(&self.run, page)
    }

    pub fn causes(&self, page: Page) -> Result<Vec<Cause>> {
        Ok(queries::causes(self.analysis()?, page))
    }

    pub fn shaped_causes(&self, page: Page) -> Result<Vec<ShapedCause>> {
        Ok(queries::shaped_causes(self.analysis()?, page))
    }

    pub fn differences(&self, name: &str, page: Page) -> Result<Vec<Difference>> {
        Ok(self.located_differences(name, page)?.into_iter().map(|located| located.difference).collect())
    }

    pub fn located_differences(&self, name: &str, page: Page) -> Result<Vec<LocatedDifference>> {
        queries::differences(&self.run, self.analysis()?, name, page)
    }

    pub fn sides(&self, name: &str) -> Result<Sides> {
        queries::sides(&self.run, self.analysis()?, name)
    }

    pub fn summary(&self) -> Vec<Line> {
        summary::summary(&self.run, None)
    }

    pub fn review(&self, options: &ReviewOptions) -> Result<Display> {
        Ok(self.show(options)?.into_display())
    }

    pub fn annotated_review(&self, options: &ReviewOptions) -> Result<AnnotatedDisplay> {
        Ok(self.show(options)?.display)
    }

    pub fn doctor(&self, selection: &Selection) -> Result<Vec<Line>> {
        doctor::doctor(&self.run, self.analysis()?, selection)
    }

    pub fn status_json(&self) -> Result<String> {
        Ok(report::json::status_json(&self.run, self.analysis()?))
    }

    pub fn report_json(&self) -> Result<String> {
        report::json::report_json(&self.run, self.analysis_for(Use::Report)?)
    }

    pub fn render(&self, options: &ReportOptions) -> Result<String> {
        report::render(&self.run, self.analysis()?, &DomainMaps::read(&self.bundled_maps), options)
    }

    pub fn try_rule(&self, rule: &str) -> Result<RuleTrial> {
        trial::try_rule(&self.run, self.analysis()?, rule)
    }

    pub fn pack(&self, domain_maps: Vec<Document>) -> Result<PackingList> {
        let mut list = bundle::pack(&self.run, self.config_file.clone(), domain_maps)?;
        list.files.retain(|path| path != kept_comparison::PATH || self.last_comparison.is_some());
        Ok(list)
    }

    pub fn trusted_judge(&self) -> Option<String> {
        queries::trusted_judge(&self.run)
    }

    pub fn docket(&self) -> Option<Docket> {
        queries::docket(&self.run)
    }
}
