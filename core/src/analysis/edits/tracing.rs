//! The `tracing` resource of `wit/edit.wit`, which documents each method.

use super::roles::{self, Purpose};
use super::{Edits, record};
use crate::base::api::edit::ChangedFile;
use crate::base::error::{Result, no_run};
use crate::base::limits;
use crate::base::store::Files;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::{FOLDER, RunManifest};
use crate::evidence::sources::Sources;
use crate::evidence::watch::WatchRules;

pub struct Tracing {
    files: Files,
    watch: WatchRules,
    record: EditRecord,
    /// Read only if something has changed.
    sources: Sources,
    changed: Vec<ChangedFile>,
    edits: Edits,
}

impl Tracing {
    pub fn open(files: Files, base: String, commit: String) -> Result<Self> {
        let watch = RunManifest::read(&files, FOLDER)?.ok_or_else(|| no_run("no run is under way"))?.watch;
        let record = EditRecord { base, commit, ..EditRecord::default() };
        Ok(Self { files, watch, record, sources: Sources::default(), changed: Vec::new(), edits: Edits::default() })
    }

    pub fn select(&mut self, mut paths: Vec<String>) -> Vec<String> {
        paths.retain(|path| roles::purpose(path) != Purpose::Prose && !self.watch.is_never_watched(path));
        if !paths.is_empty() {
            self.sources = Sources::read(&self.files, FOLDER).unwrap_or_default();
        }
        // A file that is not among the sources at all has been deleted.
        paths.retain(|path| self.sources.files.get(path).is_none_or(|source| source.is_watched()));
        self.record.is_too_large = paths.len() > limits::EDITED_FILES;
        if self.record.is_too_large { Vec::new() } else { paths }
    }

    pub fn take_files(&mut self, mut files: Vec<ChangedFile>) {
        files.retain(|file| file.now.is_none() || self.sources.files.contains_key(&file.path));
        self.edits = record::outlined_edits(&files).expect("only outlines that can be parsed are compared");
        self.changed = files;
    }

    pub fn possible_readers(&self) -> Vec<String> {
        let languages: Vec<_> = self.changed.iter().filter_map(|file| roles::language(&file.path)).collect();
        let watched = self.sources.files.iter().filter(|(_, source)| source.is_watched()).map(|(path, _)| path);
        let is_possible = |path: &&String| {
            roles::language(path).is_some_and(|language| languages.contains(&language))
                && self.changed.iter().all(|file| file.path != **path)
        };
        watched.filter(is_possible).cloned().collect()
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

    pub fn save(&mut self) -> Result<()> {
        self.edits.wanted_names();
        record::lay_out(&self.changed, &self.edits, &mut self.record);
        self.files.commit(&[self.record.write()])
    }
}
