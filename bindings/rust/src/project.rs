//! Finds a project's root, store and configuration.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::disk::{Disk, Lock};
use crate::inspect::{Answer, Document, History, JudgeTrial, Settings};
use crate::instance::Instance;
use crate::types::ConfigFile;
use crate::{Context, Error, ErrorKind, Result, git, random_id};

const DEFAULT_STORE: &str = ".nightward";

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

impl Project {
    /// With no `store`, takes the nearest `.nightward` at or above `cwd`, within its repository.
    pub fn locate(cwd: &Path, store: Option<&Path>) -> Result<Self> {
        let cwd = real(cwd);
        let store = match store {
            // A link in the store's own place is not resolved, but refused below.
            Some(store) => Some(cwd.join(store).components().collect::<PathBuf>())
                .filter(|store| store.is_symlink())
                .unwrap_or_else(|| real(&cwd.join(store))),
            None => {
                let nearest =
                    cwd.ancestors().find(|folder| folder.join(DEFAULT_STORE).exists() || folder.join(".git").exists());
                nearest
                    .map(|folder| folder.join(DEFAULT_STORE))
                    .filter(|store| store.exists())
                    .unwrap_or_else(|| cwd.join(DEFAULT_STORE))
            }
        };
        if store.is_symlink() {
            return Err(Error::new(ErrorKind::CorruptStore, format!("{} is a link", store.display()))
                .hint("if that is meant, name its target with --dir"));
        }
        if cwd.starts_with(&store) && store.file_name().is_none_or(|name| name != DEFAULT_STORE) {
            return Err(Error::new(
                ErrorKind::BadConfig,
                format!("the store cannot be {}, which holds the project", store.display()),
            )
            .hint("give --dir a folder of its own"));
        }
        let root = store
            .parent()
            .filter(|parent| cwd.starts_with(parent) && (**parent == cwd || store.ends_with(DEFAULT_STORE)))
            .unwrap_or(&cwd)
            .to_owned();
        let config_path = store
            .ancestors()
            .skip(1)
            .flat_map(|folder| ["nightward.toml", "pyproject.toml"].map(|name| folder.join(name)))
            .find(|path| path.is_file());
        Ok(Self { root, store, config_path, use_cache: true })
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
        Instance::new(Disk::open(&self.store, self.use_cache, None)?)
    }

    /// For an inspection that is opened at once.
    pub(crate) fn eager_instance(&self) -> Result<Instance> {
        Instance::new(Disk::open(&self.store, self.use_cache, Some(("baseline", ".approved.json")))?)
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
        let entries =
            fs::read_dir(self.config_folder().join(self.settings()?.domain_folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")) && path.is_file())
            .collect();
        paths.sort();
        let read = |path: PathBuf| {
            let bytes = fs::read(&path).could_not(format!("read {}", path.display()))?;
            Ok(Document { path: self.relative(&path), text: String::from_utf8_lossy(&bytes).into_owned() })
        };
        paths.into_iter().map(read).collect()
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
