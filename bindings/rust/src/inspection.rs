//! The engine's inspection of the last run.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::thread;

use wasmtime::component::ResourceAny;

use crate::inspect::{
    AnnotatedDisplay, Cause, Change, Difference, Display, Docket, GateAnswer, GateOptions, Group, NotRun, Outlier,
    PictureChange, Reason, ReportOptions, ReviewOptions, Selection, Sides, Verdict, Waivers,
};
use crate::instance::Instance;
use crate::types::{Line, Page, Receipt};
use crate::{Project, Result, baseline_digest, sources};

/// Its holder can mark and decide.
pub struct Deciding;
/// Its holder can only ask.
pub struct Watching;

pub struct Inspection<Access = Deciding> {
    pub(crate) instance: Instance,
    pub(crate) handle: ResourceAny,
    pub(crate) access: PhantomData<Access>,
}

impl Project {
    pub fn inspect(&self) -> Result<Inspection> {
        Inspection::open(self, self.instance()?)
    }
}

/// Calls the method of the `inspection` resource.
macro_rules! ask {
    ($this:ident.$method:ident($($argument:expr),*)) => {
        $this.instance.api.nightward_engine_inspect().inspection().$method(&mut $this.instance.store, $this.handle, $($argument),*)?
    };
}

/// `wit/inspect.wit` documents each method.
impl<Access> Inspection<Access> {
    pub(crate) fn open(project: &Project, mut instance: Instance) -> Result<Self> {
        let (disk, config, thorough) = (instance.disk().share(), project.config()?, !project.use_cache);
        let handle = thread::scope(|scope| {
            let baseline = thread::Builder::new().spawn_scoped(scope, || baseline_digest::of(disk, thorough));
            let survey = sources::of_last_run(&mut instance, project)?;
            let (api, store) = (instance.api.nightward_engine_inspect(), &mut instance.store);
            let unconfirmed = api.unconfirmed_inspection().call_open(&mut *store, config.as_ref(), survey, thorough)?;
            let digest = baseline.ok().and_then(|work| work.join().ok()?);
            if let Some((unconfirmed, digest)) = unconfirmed.zip(digest)
                && let Some(handle) = api.unconfirmed_inspection().call_confirm(&mut *store, unconfirmed, &digest)?
            {
                return Ok(handle);
            }
            api.inspection().call_open(store, config.as_ref(), survey, thorough)?
        })?;
        Ok(Self { instance, handle, access: PhantomData })
    }

    pub fn verdict(&mut self) -> Result<Verdict> {
        Ok(ask!(self.call_verdict()))
    }

    pub fn gate(&mut self, waivers: Waivers) -> Result<GateAnswer> {
        Ok(ask!(self.call_gate(waivers)))
    }

    pub fn changes(&mut self, page: Page) -> Result<Vec<Change>> {
        ask!(self.call_changes(page))
    }

    pub fn value_tokens(&mut self, page: Page) -> Result<Vec<String>> {
        Ok(ask!(self.call_value_tokens(page)))
    }

    pub fn gaps(&mut self) -> Result<Vec<Reason>> {
        Ok(ask!(self.call_gaps()))
    }

    pub fn not_run(&mut self, page: Page) -> Result<Vec<NotRun>> {
        Ok(ask!(self.call_not_run(page)))
    }

    pub fn causes(&mut self, page: Page) -> Result<Vec<Cause>> {
        ask!(self.call_causes(page))
    }

    pub fn groups(&mut self) -> Result<Vec<Group>> {
        Ok(ask!(self.call_groups()))
    }

    pub fn outliers(&mut self, page: Page) -> Result<Vec<Outlier>> {
        ask!(self.call_outliers(page))
    }

    pub fn joined_causes(&mut self) -> Result<Vec<Vec<String>>> {
        ask!(self.call_joined_causes())
    }

    pub fn last_comparison(&mut self) -> Result<Option<String>> {
        Ok(ask!(self.call_last_comparison()))
    }

    pub fn watched_roots(&mut self) -> Result<Vec<String>> {
        Ok(ask!(self.call_watched_roots()))
    }

    pub fn lists_signers(&mut self) -> Result<bool> {
        Ok(ask!(self.call_lists_signers()))
    }

    pub fn still_hold(&mut self, receipts: &[Receipt]) -> Result<bool> {
        Ok(ask!(self.call_still_hold(receipts)))
    }

    pub fn gate_with(&mut self, options: &GateOptions) -> Result<GateAnswer> {
        Ok(ask!(self.call_gate_with(options)))
    }

    pub fn explained_summary(&mut self) -> Result<Vec<Line>> {
        Ok(ask!(self.call_explained_summary()))
    }

    pub fn pictures(&mut self, name: &str) -> Result<Vec<PictureChange>> {
        ask!(self.call_pictures(name))
    }

    pub fn with_images(&mut self, names: &[String]) -> Result<Vec<String>> {
        ask!(self.call_with_images(names))
    }

    /// Writes the picture sheets of these behaviors, in place of any earlier ones.
    pub fn write_picture_sheets(&mut self, names: &[String]) -> Result<Vec<(String, PathBuf)>> {
        self.instance.disk().remove_folder("run/pictures")?;
        let mut written = Vec::new();
        for name in names {
            let Some(png) = ask!(self.call_picture_sheet(name))? else { continue };
            let slug: String = name.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
            let path = format!("run/pictures/{}-{slug}.png", written.len() + 1);
            self.instance.disk().write(&path, png)?;
            written.push((name.clone(), self.instance.disk().resolve(&path)?));
        }
        Ok(written)
    }

    pub fn snapshot_files(&mut self) -> Result<Vec<String>> {
        ask!(self.call_snapshot_files())
    }

    pub fn review_snapshots(&mut self, unedited: &[String]) -> Result<Display> {
        ask!(self.call_review_snapshots(unedited))
    }

    pub fn differences(&mut self, name: &str, page: Page) -> Result<Vec<Difference>> {
        ask!(self.call_differences(name, page))
    }

    pub fn sides(&mut self, name: &str) -> Result<Sides> {
        ask!(self.call_sides(name))
    }

    pub fn summary(&mut self) -> Result<Vec<Line>> {
        Ok(ask!(self.call_summary()))
    }

    pub fn review(&mut self, options: &ReviewOptions) -> Result<Display> {
        ask!(self.call_review(options))
    }

    pub fn annotated_review(&mut self, options: &ReviewOptions) -> Result<AnnotatedDisplay> {
        ask!(self.call_annotated_review(options))
    }

    pub fn doctor(&mut self, selection: &Selection) -> Result<Vec<Line>> {
        ask!(self.call_doctor(selection))
    }

    pub fn status_json(&mut self) -> Result<String> {
        ask!(self.call_status_json())
    }

    pub fn report_json(&mut self) -> Result<String> {
        ask!(self.call_report_json())
    }

    pub fn render(&mut self, options: &ReportOptions) -> Result<String> {
        ask!(self.call_render(options))
    }

    pub fn masked(&mut self, page: Page) -> Result<Vec<String>> {
        Ok(ask!(self.call_masked(page)))
    }

    pub fn trusted_judge(&mut self) -> Result<Option<String>> {
        Ok(ask!(self.call_trusted_judge()))
    }

    pub fn docket(&mut self) -> Result<Option<Docket>> {
        Ok(ask!(self.call_docket()))
    }

    /// Writes `report.json`, which nothing ever reads back.
    pub fn write_report(&mut self) -> Result<()> {
        let report = self.report_json()?;
        Ok(self.instance.disk().write("report.json", report)?)
    }
}
