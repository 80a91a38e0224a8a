//! A project as those who serve agents see it. Nothing here leads to the engine's `decide`.

use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::inspect::{LineRole, ReviewOptions, Selection};
use crate::types::Page;
use crate::{Inspection, Project, Result, Watching};

#[derive(Clone)]
pub struct Observer(Project);

impl Page {
    pub const EVERYTHING: Self = Self { start: 0, count: u32::MAX };
}

impl Observer {
    /// As [`Project::locate`].
    pub fn locate(cwd: &Path, store: Option<&Path>) -> Result<Self> {
        Project::locate(cwd, store).map(Self)
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn store(&self) -> &Path {
        &self.0.store
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.0.config_path.as_deref()
    }

    pub fn test_path(&self) -> Result<PathBuf> {
        self.0.test_path()
    }

    /// The folder of per-run files, which git ignores. It is made if there has been no run.
    pub fn run_folder(&self) -> Result<PathBuf> {
        Ok(Disk::unopened(&self.0.store).prepare()?)
    }

    pub fn inspect(&self) -> Result<Inspection<Watching>> {
        Inspection::open(&self.0, self.0.instance()?)
    }

    /// The lines of a review, with no styles. Nothing is marked as reviewed.
    pub fn explain(&self, run: &mut Inspection<Watching>, selection: Selection, detail: Detail) -> Result<Vec<String>> {
        let display = run.annotated_review(&ReviewOptions {
            selection,
            max_lines: if detail == Detail::Whole { 0 } else { 60 },
            summary: detail == Detail::ByCause,
            unified: false,
            depth: None,
            domain_maps: self.0.domain_maps()?,
        })?;
        // Agents follow advice, and the command that it names would mark what it shows.
        let lines = display.lines.iter().filter(|line| line.role != LineRole::Advice);
        Ok(lines.map(|line| line.spans.iter().map(|span| span.text.as_str()).collect()).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    ByCause,
    Usual,
    Whole,
}
