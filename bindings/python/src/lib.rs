//! `nightward._engine`. Its types are documented in `hosts/pytest/nightward/_engine.pyi`.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod confine;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod confine {
    use std::io::{ErrorKind, Result};

    pub fn confine(_: &[std::path::PathBuf]) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn forbid_processes() -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}

mod plain;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nightward_runtime as runtime;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use runtime::capture::{Behavior, CodeAction, CodeRule};

pyo3::import_exception!(nightward.errors, NightwardError);

fn raise(error: runtime::Error) -> PyErr {
    NightwardError::new_err(match error.hint {
        Some(hint) => format!("{}\nhint: {hint}", error.message),
        None => error.message,
    })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen)]
struct Project(runtime::Project);

#[pymethods]
impl Project {
    #[new]
    #[pyo3(signature = (cwd, store=None))]
    fn new(cwd: PathBuf, store: Option<PathBuf>) -> PyResult<Self> {
        runtime::Project::locate(&cwd, store.as_deref()).map(Self).map_err(raise)
    }

    #[getter]
    fn root(&self) -> &std::ffi::OsStr {
        self.0.root.as_os_str()
    }

    #[getter]
    fn store(&self) -> &std::ffi::OsStr {
        self.0.store.as_os_str()
    }

    #[getter]
    fn test_path(&self) -> PyResult<std::ffi::OsString> {
        self.0.test_path().map(PathBuf::into_os_string).map_err(raise)
    }

    #[pyo3(signature = (probe=false))]
    fn recorder(&self, probe: bool) -> PyResult<Recorder> {
        Ok(Recorder(self.0.recorder(probe).map_err(raise)?.into()))
    }

    fn begin<'py>(&self, py: Python<'py>, captured_by: String) -> PyResult<Bound<'py, Run>> {
        let run = self.0.begin(runtime::RunOptions { captured_by, ..Default::default() }).map_err(raise)?;
        let run = Bound::new(py, Run { shard_folder: run.shard_folder().into(), run: Some(run).into() })?;
        // A forked child that outlived a killed pytest would otherwise keep the store locked.
        if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
            register.call((), Some(&[("after_in_child", run.getattr("_let_go")?)].into_py_dict(py)?))?;
        }
        Ok(run)
    }

    fn status_json(&self) -> PyResult<String> {
        self.0.inspect().and_then(|mut inspection| inspection.status_json()).map_err(raise)
    }
}

#[pyclass(frozen)]
struct Run {
    #[pyo3(get)]
    shard_folder: std::ffi::OsString,
    run: Mutex<Option<runtime::Run>>,
}

#[pymethods]
impl Run {
    fn finish(&self, exit_code: i32) -> PyResult<()> {
        locked(&self.run).take().map_or(Ok(()), |mut run| run.finish(exit_code)).map_err(raise)
    }

    fn _let_go(&self) {
        locked(&self.run).take();
    }

    fn abandon(&self, reason: &str) -> PyResult<()> {
        locked(&self.run).take().map_or(Ok(()), |mut run| run.abandon(reason)).map_err(raise)
    }
}

#[pyclass(frozen)]
struct Recorder(Mutex<runtime::Recorder>);

impl Recorder {
    fn add(&self, file: String, line: u32, name: Option<String>, action: CodeAction) -> PyResult<Vec<u8>> {
        locked(&self.0).add_rule(CodeRule { file, line, name, action }).map(String::into_bytes).map_err(raise)
    }
}

#[pymethods]
impl Recorder {
    fn add_pattern(
        &self,
        file: String,
        line: u32,
        pattern: String,
        replacement: String,
        name: Option<String>,
    ) -> PyResult<Vec<u8>> {
        self.add(file, line, name, CodeAction::Pattern((pattern, replacement)))
    }

    fn add_field(&self, file: String, line: u32, field: String, replacement: String) -> PyResult<Vec<u8>> {
        self.add(file, line, None, CodeAction::Field((field, replacement)))
    }

    fn disable_defaults(&self, file: String, line: u32) -> PyResult<Vec<u8>> {
        self.add(file, line, None, CodeAction::NoDefaults)
    }

    #[allow(clippy::too_many_arguments, reason = "one call for each capture, with no object built in Python")]
    #[pyo3(signature = (name, alternatives, group, semantic, scrub, value, test, file, attempt, site=None))]
    fn capture(
        &self,
        name: String,
        alternatives: Vec<String>,
        group: Option<String>,
        semantic: bool,
        scrub: bool,
        value: String,
        test: String,
        file: String,
        attempt: u32,
        site: Option<(String, u32)>,
    ) -> PyResult<Vec<u8>> {
        let site = site.map(|(file, line)| runtime::types::Site { file, line });
        let behavior = Behavior { name, alternatives, group, semantic, scrub, value, test, file, attempt, site };
        locked(&self.0).capture(&behavior).map(String::into_bytes).map_err(raise)
    }

    #[allow(clippy::too_many_arguments, reason = "as for `capture`")]
    #[pyo3(signature = (name, alternatives, group, semantic, scrub, value, test, file, attempt, site=None, lines=None))]
    fn capture_call(
        &self,
        name: String,
        alternatives: Vec<String>,
        group: Option<String>,
        semantic: bool,
        scrub: bool,
        value: String,
        test: String,
        file: String,
        attempt: u32,
        site: Option<(String, u32)>,
        lines: Option<Vec<u32>>,
    ) -> PyResult<Vec<u8>> {
        let site = site.map(|(file, line)| runtime::types::Site { file, line });
        let behavior = Behavior { name, alternatives, group, semantic, scrub, value, test, file, attempt, site };
        locked(&self.0).capture_call(&behavior, lines.as_deref()).map(String::into_bytes).map_err(raise)
    }

    fn recorded_functions(&self) -> PyResult<Vec<String>> {
        locked(&self.0).recorded_functions().map_err(raise)
    }

    fn takes_snapshots(&self) -> PyResult<bool> {
        locked(&self.0).takes_snapshots().map_err(raise)
    }

    fn needs_clock(&self) -> bool {
        locked(&self.0).needs_clock()
    }

    fn set_clock(&self, seconds: f64, utc_offset: i32) {
        locked(&self.0).set_clock(seconds, utc_offset);
    }

    fn normalize(&self, value: &str, scrub: bool, file: Option<&str>) -> PyResult<(String, String)> {
        locked(&self.0)
            .normalize(value, scrub, file)
            .map(|normalized| (normalized.text, normalized.fingerprint))
            .map_err(raise)
    }
}

/// False if this system cannot confine a process.
#[pyfunction]
#[pyo3(name = "confine")]
fn confine_to(writable: Vec<PathBuf>) -> bool {
    confine::confine(&writable).is_ok()
}

#[pyfunction]
fn forbid_processes() -> PyResult<()> {
    confine::forbid_processes().map_err(|error| pyo3::exceptions::PyOSError::new_err(error.to_string()))
}

#[pymodule]
mod _engine {
    #[pymodule_export]
    use super::{Project, Recorder, Run, confine_to, forbid_processes, plain::encode_plain};
}
