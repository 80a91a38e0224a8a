//! The Node addon. `addon.d.ts` documents it.
#![allow(unsafe_code, reason = "napi's macros register the classes with unsafe functions")]

mod job;
mod shapes;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use job::{Promise, promise, throw};
use napi::Env;
use napi_derive::napi;
use nightward_runtime::inspect::{ReviewOptions, Selection};
use nightward_runtime::{self as runtime, Error, ErrorKind};
use serde_json::Value;

/// What a job shares with the object that started it. None once it is closed.
type Shared<T> = Arc<Mutex<Option<T>>>;

fn locked<T>(shared: &Shared<T>) -> MutexGuard<'_, Option<T>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn closed() -> Error {
    Error::new(ErrorKind::NoRun, "this object has been closed")
}

#[napi]
pub struct Project(runtime::Project);

#[napi]
impl Project {
    #[napi(constructor)]
    pub fn new(env: &Env, cwd: String, store: Option<String>) -> napi::Result<Self> {
        runtime::Project::locate(cwd.as_ref(), store.as_deref().map(Path::new))
            .map(Self)
            .map_err(|error| throw(env, error))
    }

    #[napi(getter)]
    pub fn root(&self) -> String {
        self.0.root.display().to_string()
    }

    #[napi(getter)]
    pub fn store(&self) -> String {
        self.0.store.display().to_string()
    }

    #[napi]
    pub fn recorder(&self, env: &Env, probe: bool) -> napi::Result<Recorder> {
        self.0.recorder(probe).map(Recorder).map_err(|error| throw(env, error))
    }

    #[napi]
    pub fn begin(&self, captured_by: String) -> Promise<Run> {
        let project = self.0.clone();
        promise(move || {
            let run = project.begin(runtime::RunOptions { captured_by, ..Default::default() })?;
            Ok(Run { folder: run.shard_folder().display().to_string(), run: Arc::new(Some(run).into()) })
        })
    }

    #[napi]
    pub fn inspect(&self) -> Promise<Inspection> {
        let project = self.0.clone();
        promise(move || Ok(Inspection { inspection: Arc::new(Some(project.inspect()?).into()), project }))
    }

    #[napi]
    pub fn decide(
        &self,
        decisions: Vec<Value>,
        shown: Option<Vec<shapes::Receipt>>,
        sign: Option<bool>,
    ) -> Promise<Value> {
        let project = self.0.clone().require_store();
        promise(move || {
            let (project, decisions) =
                (project?, decisions.iter().map(shapes::decision).collect::<runtime::Result<Vec<_>>>()?);
            let shown: Option<Vec<_>> = shown.map(|shown| shown.into_iter().map(Into::into).collect());
            Ok(shapes::lines(&project.decide_as(&project.decider(sign == Some(true)), &decisions, shown.as_deref())?))
        })
    }
}

#[napi]
pub struct Recorder(runtime::Recorder);

#[napi]
impl Recorder {
    #[napi]
    pub fn needs_clock(&self) -> bool {
        self.0.needs_clock()
    }

    #[napi]
    pub fn set_clock(&mut self, seconds: f64, utc_offset: i32) {
        self.0.set_clock(seconds, utc_offset);
    }

    #[napi]
    pub fn capture(&mut self, env: &Env, behavior: shapes::Behavior) -> napi::Result<String> {
        self.0.capture(&behavior.into()).map_err(|error| throw(env, error))
    }
}

#[napi]
pub struct Run {
    folder: String,
    run: Shared<runtime::Run>,
}

#[napi]
impl Run {
    #[napi(getter)]
    pub fn shard_folder(&self) -> String {
        self.folder.clone()
    }

    #[napi]
    pub fn finish(&self, exit_code: i32) -> Promise<()> {
        let run = self.run.clone();
        promise(move || locked(&run).take().ok_or_else(closed)?.finish(exit_code))
    }
}

#[napi]
pub struct Inspection {
    inspection: Shared<runtime::Inspection>,
    project: runtime::Project,
}

impl Inspection {
    fn ask<T: job::Answer>(
        &self,
        question: impl FnOnce(&mut runtime::Inspection) -> runtime::Result<T> + Send + 'static,
    ) -> Promise<T> {
        let inspection = self.inspection.clone();
        promise(move || question(locked(&inspection).as_mut().ok_or_else(closed)?))
    }
}

#[napi]
impl Inspection {
    #[napi]
    pub fn verdict(&self) -> Promise<Value> {
        self.ask(|inspection| inspection.verdict().map(shapes::verdict))
    }

    #[napi]
    pub fn changes(&self, page: shapes::Page) -> Promise<Value> {
        self.ask(|inspection| Ok(inspection.changes(page.into())?.into_iter().map(shapes::change).collect()))
    }

    #[napi]
    pub fn not_run(&self, page: shapes::Page) -> Promise<Value> {
        self.ask(|inspection| Ok(inspection.not_run(page.into())?.into_iter().map(shapes::not_run).collect()))
    }

    #[napi]
    pub fn causes(&self, page: shapes::Page) -> Promise<Value> {
        self.ask(|inspection| Ok(inspection.causes(page.into())?.into_iter().map(shapes::cause).collect()))
    }

    #[napi]
    pub fn joined_causes(&self) -> Promise<Value> {
        self.ask(|inspection| inspection.joined_causes().map(Value::from))
    }

    #[napi]
    pub fn last_comparison(&self) -> Promise<Option<String>> {
        self.ask(runtime::Inspection::last_comparison)
    }

    #[napi]
    pub fn watched_roots(&self) -> Promise<Vec<String>> {
        self.ask(runtime::Inspection::watched_roots)
    }

    #[napi]
    pub fn lists_signers(&self) -> Promise<bool> {
        self.ask(runtime::Inspection::lists_signers)
    }

    #[napi]
    pub fn pictures(&self, name: String) -> Promise<Vec<shapes::PictureChange>> {
        self.ask(move |inspection| Ok(inspection.pictures(&name)?.into_iter().map(Into::into).collect()))
    }

    #[napi]
    pub fn sides(&self, name: String) -> Promise<Value> {
        self.ask(move |inspection| inspection.sides(&name).map(shapes::sides))
    }

    #[napi]
    pub fn review(&self, names: Vec<String>, causes: Vec<String>) -> Promise<Value> {
        let project = self.project.clone();
        self.ask(move |inspection| {
            let selection = Selection { names, groups: Vec::new(), causes };
            let domain_maps = project.domain_maps()?;
            inspection
                .review(&ReviewOptions {
                    selection,
                    max_lines: 60,
                    summary: false,
                    unified: false,
                    depth: None,
                    domain_maps,
                })
                .map(shapes::display)
        })
    }

    #[napi]
    pub fn mark(&self, receipts: Vec<shapes::Receipt>) -> Promise<()> {
        self.ask(|inspection| inspection.mark(&receipts.into_iter().map(Into::into).collect::<Vec<_>>()))
    }

    #[napi]
    pub fn status_json(&self) -> Promise<String> {
        self.ask(runtime::Inspection::status_json)
    }

    #[napi]
    pub fn close(&mut self) {
        // Jobs under way keep it alive, and freeing it writes the stat cache, so neither is waited for.
        let inspection = std::mem::take(&mut self.inspection);
        std::thread::spawn(move || drop(inspection));
    }
}
