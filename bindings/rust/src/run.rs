//! A run, from taking the lock to binding the verdict.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, thread};

use wasmtime::component::ResourceAny;

use crate::capture::{JudgeUsage, Repeat, RunEnd, RunStart, SuiteRun};
use crate::carrying::CarryOver;
use crate::inspect::Answer;
use crate::instance::Instance;
use crate::sources::Shown;
use crate::{
    Context, EditOptions, Inspection, Lock, Outliner, Project, Result, bytecode, git, now, random_id, sources, tracing,
};

/// The files beside the shards that describe a run.
const DESCRIPTION: [&str; 3] = ["nightward-run.json", "nightward-sources.json", "nightward-edit.json"];

const EXPORT_PREFIX: &str = "nightward-";
const SUITE_PREFIX: &str = "suite-";

#[derive(Default)]
pub struct RunOptions {
    pub captured_by: String,
    pub judge: Option<String>,
    pub rejudge: bool,
    /// Job `k` of `n` in a CI matrix.
    pub part: Option<(u32, u32)>,
}

/// Dropping this leaves the run unfinished, and so the verdict stale.
pub struct Run {
    project: Project,
    instance: Instance,
    shard_folder: PathBuf,
    parts: Vec<String>,
    suites: Vec<SuiteRun>,
    began: SystemTime,
    carry_over: Option<CarryOver>,
    is_renewed: bool,
    _lock: Lock,
}

impl Project {
    /// Creates the store if need be. A busy lock is the only failure that leaves the last verdict.
    pub fn begin(&self, options: RunOptions) -> Result<Run> {
        self.begin_with(options, None)
    }

    /// As `begin`. With `edit`, the tests are asked what they run of it.
    pub fn begin_with(&self, options: RunOptions, edit: Option<&EditOptions>) -> Result<Run> {
        let mut run = Run {
            _lock: self.lock()?,
            instance: self.instance()?,
            project: self.clone(),
            shard_folder: PathBuf::new(),
            parts: Vec::new(),
            suites: Vec::new(),
            began: SystemTime::now(),
            carry_over: None,
            is_renewed: false,
        };
        run.or_abandon(|run| run.start(options, edit))?;
        Ok(run)
    }

    /// Compares the last capture with the store as it is now.
    pub fn rebind(&self, _: &Lock) -> Result<Inspection> {
        let mut instance = self.instance()?;
        instance.api.nightward_engine_capture().call_rebind(&mut instance.store, &now())??;
        Inspection::open(self, instance)
    }

    /// Hands the engine a judge's replies to the docket. The caller holds the lock.
    pub fn take_answers(&self, answers: &[Answer], usage: JudgeUsage) -> Result<()> {
        let mut instance = self.instance()?;
        instance.api.nightward_engine_capture().call_take_answers(&mut instance.store, answers, usage)?
    }

    /// Identifies the code as it is now. None for a project with no store.
    pub fn code_digest(&self) -> Result<Option<String>> {
        if !self.store.is_dir() {
            return Ok(None);
        }
        let mut instance = self.instance()?;
        let (survey, _) = self.survey(&mut instance)?;
        Ok(Some(instance.api.nightward_engine_inspect().survey().call_code_digest(&mut instance.store, survey)?))
    }

    /// Leaves what `compare` found in that code for the dashboard and the editor.
    pub fn keep_comparison(&self, code_digest: &str, json: &str) -> Result<()> {
        let text = format!("{{\"code\": \"{code_digest}\", \"report\": {json}}}");
        Ok(self.instance()?.disk().write("run/compare.json", text)?)
    }

    pub(crate) fn survey_afresh(&self, instance: &mut Instance) -> Result<ResourceAny> {
        let (survey, watched) = self.survey(instance)?;
        bytecode::drop_doubtful(&self.root, watched.paths().into_iter());
        bytecode::drop_emptied_packages(&self.root, &watched);
        Ok(survey)
    }

    fn survey(&self, instance: &mut Instance) -> Result<(ResourceAny, Shown)> {
        let store = self.relative(&self.store);
        let api = instance.api.nightward_engine_inspect().survey();
        let survey = api.call_for_new_run(
            &mut instance.store,
            self.config()?.as_ref(),
            git::files(&self.root, &store).as_ref(),
            &store,
        )??;
        Ok((survey, sources::complete(instance, &self.root, survey)?))
    }
}

impl Run {
    fn start(
        &mut self,
        RunOptions { captured_by, judge, rejudge, part }: RunOptions,
        edit: Option<&EditOptions>,
    ) -> Result<()> {
        let base = edit.and_then(|edit| edit.base.as_ref());
        if let Some(command) = edit.and_then(|edit| edit.carry_under.as_ref()) {
            self.carry_over = CarryOver::open(&mut self.instance, &self.project, command)?;
        }
        if let Some(carry_over) = self.carry_over.as_ref().filter(|_| !rejudge) {
            self.is_renewed = carry_over.renew(&mut self.instance, base.map(|base| &*base.commit), judge.as_deref())?;
            if self.is_renewed {
                return Ok(());
            }
        }
        let start = RunStart { id: random_id(), captured_by, judge, rejudge, part };
        let config = self.project.config()?;
        let survey = self.project.survey_afresh(&mut self.instance)?;
        self.instance.api.nightward_engine_capture().call_begin(
            &mut self.instance.store,
            config.as_ref(),
            &start,
            survey,
        )??;
        if let Some(EditOptions { outliner, .. }) = edit {
            base.map(|base| tracing::trace(&mut self.instance, &self.project, base, *outliner)).transpose()?;
            self.carry_over.as_ref().map(|it| it.carry(&mut self.instance, &self.project, *outliner)).transpose()?;
            self.instance.api.nightward_engine_edit().call_write_requests(&mut self.instance.store)??;
        }
        let disk = self.instance.disk();
        disk.remove_folder("run/parts")?;
        // A straggler from an earlier run still writes to that run's folder, which is gone.
        disk.remove_all_but("run/shards", &start.id)?;
        self.shard_folder = disk.create_folder(&format!("run/shards/{}", start.id))?;
        Ok(())
    }

    /// Nothing has moved since the last run, which stands for this one. There is nothing to run or to finish.
    pub fn is_renewed(&self) -> bool {
        self.is_renewed
    }

    /// After `finish`, keeps what the next `run --changed` needs. False if all tests must run after all.
    pub fn remember(&mut self, outliner: &dyn Outliner) -> Result<bool> {
        let Some(carry_over) = &self.carry_over else { return Ok(true) };
        carry_over.remember(&mut self.instance, &self.project, outliner, self.began)
    }

    pub fn shard_folder(&self) -> &Path {
        &self.shard_folder
    }

    /// Does `tests`, which gets the shard folder. Meanwhile another core reads the baseline for `finish`.
    pub fn beside_reading<T>(&mut self, tests: impl FnOnce(&Path) -> T) -> T {
        let disk = self.instance.disk().share();
        thread::scope(|scope| {
            // Whatever goes wrong here, `finish` meets again.
            scope.spawn(|| -> Result<()> {
                let mut instance = Instance::new(disk)?;
                instance.api.nightward_engine_capture().call_read_baseline(&mut instance.store)?
            });
            tests(&self.shard_folder)
        })
    }

    pub fn tests_to_repeat(&mut self) -> Result<Vec<Repeat>> {
        self.instance.api.nightward_engine_capture().call_tests_to_repeat(&mut self.instance.store)?
    }

    /// Takes in the shards that repeated tests wrote to `folder`.
    pub fn add_repeat(&mut self, folder: &Path) -> Result<()> {
        let take =
            |shard: &PathBuf| copy(&folder.join(shard), &self.shard_folder.join(shard.with_extension("repeat.jsonl")));
        let shards = files_in(folder, |name| name.ends_with(".jsonl"));
        shards.and_then(|shards| shards.iter().try_for_each(take)).could_not("keep the shards of the repeated tests")
    }

    /// Notes how a configured suite ended.
    pub fn add_suite(&mut self, suite: SuiteRun) {
        self.suites.push(suite);
    }

    /// Does `work`, and gives up the run if that fails.
    pub fn or_abandon<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).inspect_err(|error| drop(self.abandon(&error.message)))
    }

    pub fn abandon(&mut self, reason: &str) -> Result<()> {
        // This one's instance may have trapped.
        let mut instance = self.project.instance()?;
        instance
            .api
            .nightward_engine_capture()
            .call_abandon(&mut instance.store, &format!("the last run was aborted: {reason}"))?
    }

    pub fn finish(&mut self, exit_code: i32) -> Result<()> {
        self.or_abandon(|run| {
            let survey = sources::at_end_of_run(&mut run.instance, &run.project, run.began)?;
            let end = RunEnd { at: now(), exit_code, parts: run.parts.clone(), suites: run.suites.clone() };
            run.instance.api.nightward_engine_capture().call_finish(&mut run.instance.store, &end, survey)?
        })
    }

    /// Writes a finished run to `folder`, in place of any run that was exported there before.
    pub fn export(&mut self, folder: &Path) -> Result<()> {
        let run_folder = self.instance.disk().resolve("run")?;
        let export = || {
            fs::create_dir_all(folder)?;
            files_in(folder, is_exported)?.iter().try_for_each(|file| fs::remove_file(folder.join(file)))?;
            for shard in files_in(&self.shard_folder, |name| name.ends_with(".jsonl"))? {
                let name = format!("{EXPORT_PREFIX}{}", shard.file_name().unwrap_or_default().display());
                copy(&self.shard_folder.join(&shard), &folder.join(shard.with_file_name(name)))?;
            }
            let mut description = DESCRIPTION.iter().filter(|name| run_folder.join(name).exists());
            description.try_for_each(|name| copy(&run_folder.join(name), &folder.join(name)))
        };
        export().could_not(format!("write the shard to {}", folder.display()))
    }

    /// Takes in a run that was exported to `folder`.
    pub fn import(&mut self, folder: &Path) -> Result<()> {
        let part = self.instance.disk().create_folder(&format!("run/parts/{}", self.parts.len()))?;
        let import =
            || files_in(folder, is_exported)?.iter().try_for_each(|file| copy(&folder.join(file), &part.join(file)));
        import().could_not(format!("read the shard in {}", folder.display()))?;
        self.parts.push(folder.display().to_string());
        Ok(())
    }
}

/// Creates the folder for the shards of a suite.
pub fn suite_folder(shard_folder: &Path, suite: &str) -> Result<PathBuf> {
    let folder = shard_folder.join(format!("{SUITE_PREFIX}{suite}"));
    fs::create_dir_all(&folder).could_not(format!("create {}", folder.display())).map(|()| folder)
}

/// Only files with our own names, because the folder may hold the user's too.
fn is_exported(name: &str) -> bool {
    DESCRIPTION.contains(&name) || (name.starts_with(EXPORT_PREFIX) && name.ends_with(".jsonl"))
}

/// The files of a run's folder and of its suites' folders, relative to it.
fn files_in(folder: &Path, is_wanted: fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let name = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let entries = walkdir::WalkDir::new(folder).min_depth(1).max_depth(2).into_iter();
    let entries = entries.filter_entry(|entry| {
        if entry.file_type().is_dir() { name(entry).starts_with(SUITE_PREFIX) } else { is_wanted(&name(entry)) }
    });
    let entries = entries.collect::<walkdir::Result<Vec<_>>>()?;
    Ok(entries
        .iter()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| entry.path().strip_prefix(folder).ok().map(Path::to_owned))
        .collect())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to).map(drop)
}
