//! Finds a project's root, store and configuration.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::disk::{Disk, Lock};
use crate::inspect::{Ancestor, Answer, Document, History, JudgeTrial, Settings};
use crate::instance::Instance;
use crate::types::ConfigFile;
use crate::{Context, Error, ErrorKind, Result, git, random_id};

#[derive(Clone)]
pub struct Project {
    /// Tests run here, and source paths start here.
    pub root: PathBuf,
    pub store: PathBuf,
    pub config_path: Option<PathBuf>,
    /// False rehashes and parses everything, trusting no per-run shortcut.
    pub use_cache: bool,
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Resolves links and `..` as far as the path exists.
fn real(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.components().next_back()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(Component::Normal(name))) => real(parent).join(name),
        _ => path.to_owned(),
    }
}

/// The folder and each one above it, as the engine is shown them.
fn ancestors(start: &Path, landmarks: &[String]) -> Vec<Ancestor> {
    let describe = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut ancestor =
            Ancestor { path: folder.display().to_string(), name, files: Vec::new(), folders: Vec::new() };
        for name in landmarks {
            match fs::metadata(folder.join(name)) {
                Ok(metadata) if metadata.is_dir() => ancestor.folders.push(name.clone()),
                Ok(metadata) if metadata.is_file() => ancestor.files.push(name.clone()),
                _ => {}
            }
        }
        ancestor
    };
    start.ancestors().map(describe).collect()
}

fn above(start: &Path, level: u32) -> &Path {
    start.ancestors().nth(level as usize).unwrap_or(start)
}

impl Project {
    /// With no `store`, takes the nearest `.nightward` at or above `cwd`, within its repository.
    pub fn locate(cwd: &Path, store: Option<&Path>) -> Result<Self> {
        let cwd = real(cwd);
        let mut instance = Instance::new(Disk::unopened(&cwd))?;
        let (api, state) = (instance.api.nightward_engine_inspect(), &mut instance.store);
        let landmarks = api.call_landmarks(&mut *state)?;
        let from_cwd = ancestors(&cwd, &landmarks);
        let named: PathBuf = match store {
            Some(store) => cwd.join(store).components().collect(),
            None => {
                let found = api.call_default_store(&mut *state, &from_cwd)?;
                above(&cwd, found.level).join(found.name)
            }
        };
        // A link in the store's own place is not resolved, so that the engine can refuse it.
        let is_link = named.is_symlink();
        let store = if is_link { named } else { real(&named) };
        let from_store = ancestors(&store, &landmarks);
        let root = above(&cwd, api.call_project_root(&mut *state, &from_cwd, &from_store, is_link)??).to_owned();
        let config_path =
            api.call_find_config(state, &from_store)?.map(|found| above(&store, found.level).join(found.name));
        Ok(Self { root, store, config_path, use_cache: true })
    }

    /// The same project, with a configuration file that has come or gone since it was located.
    pub fn with_config_afresh(&self) -> Result<Self> {
        Ok(Self { config_path: Self::locate(&self.root, Some(&self.store))?.config_path, ..self.clone() })
    }

    /// A path as the engine takes it: from the root, with `/`.
    pub fn relative(&self, path: &Path) -> String {
        slashed(&pathdiff::diff_paths(path, &self.root).unwrap_or_else(|| path.to_owned()))
    }

    pub fn require_store(self) -> Result<Self> {
        if self.store.is_dir() {
            return Ok(self);
        }
        Err(Error::new(ErrorKind::NoRun, format!("there is no store at {}", self.store.display()))
            .hint("run `nightward init` in the project's root, or name the store with --dir"))
    }

    /// Creates the store. A new one gets the id that its signatures will name.
    pub fn init(&self) -> Result<()> {
        let is_new = !self.store.exists();
        let mut disk = Disk::unopened(&self.store);
        disk.create_folder("baseline")?;
        if is_new {
            disk.write("project-id", random_id() + "\n")?;
        }
        Ok(())
    }

    /// The id to sign under if the store has none.
    pub(crate) fn fallback_id(&self) -> String {
        git::derived_project_id(&self.root, &self.relative(&self.store), "HEAD").unwrap_or_else(random_id)
    }

    pub fn lock(&self) -> Result<Lock> {
        Lock::for_writer(&mut Disk::unopened(&self.store))
    }

    pub(crate) fn instance(&self) -> Result<Instance> {
        Instance::new(Disk::open(&self.store, self.use_cache)?)
    }

    pub fn config(&self) -> Result<Option<ConfigFile>> {
        let read = |path: &PathBuf| {
            let text = fs::read_to_string(path).could_not(format!("read {}", path.display()));
            Ok(ConfigFile {
                path: self.relative(path),
                text: text
                    .map_err(|error| Error { kind: ErrorKind::BadConfig, ..error }.hint("it must be UTF-8 text"))?,
            })
        };
        self.config_path.as_ref().map(read).transpose()
    }

    pub fn settings(&self) -> Result<Settings> {
        self.settings_of(self.config()?.as_ref())
    }

    pub fn settings_of(&self, config: Option<&ConfigFile>) -> Result<Settings> {
        let mut instance = Instance::new(Disk::unopened(&self.store))?;
        instance.api.nightward_engine_inspect().call_read_settings(&mut instance.store, config)?
    }

    fn config_folder(&self) -> &Path {
        self.config_path.as_ref().unwrap_or(&self.store).parent().unwrap_or(&self.root)
    }

    /// What a run with no path hands to pytest.
    pub fn test_path(&self) -> Result<PathBuf> {
        Ok(self
            .settings()?
            .test_path
            .map_or_else(|| self.root.clone(), |path| real(&self.config_folder().join(path.trim()))))
    }

    /// In order of name.
    pub fn domain_maps(&self) -> Result<Vec<Document>> {
        let folder = self.config_folder().join(self.settings()?.domain_folder);
        let files = fs::read_dir(&folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
        let names: Vec<_> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let mut instance = Instance::new(Disk::unopened(&self.store))?;
        let maps = instance.api.nightward_engine_inspect().call_domain_map_files(&mut instance.store, &names)?;
        let read = |path: PathBuf| {
            let bytes = fs::read(&path).could_not(format!("read {}", path.display()))?;
            Ok(Document { path: self.relative(&path), text: String::from_utf8_lossy(&bytes).into_owned() })
        };
        maps.into_iter().map(|name| read(folder.join(name))).collect()
    }

    pub fn try_judge(&self, judge: &str, pairs: &[(String, String)], answers: &[Answer]) -> Result<JudgeTrial> {
        let mut instance = Instance::new(Disk::unopened(&self.store))?;
        instance.api.nightward_engine_inspect().call_try_judge(&mut instance.store, judge, pairs, answers)?
    }

    pub fn signed_history(&self, name: &str) -> Result<History> {
        let mut instance = self.instance()?;
        instance.api.nightward_engine_inspect().call_signed_history(&mut instance.store, name)?
    }
}
