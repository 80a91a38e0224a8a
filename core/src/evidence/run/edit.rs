//! `run/nightward-edit.json`: the edit that a run checks, and which of its hunks each test ran.
//!
//! It holds places and no source text, since bundles take it along.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::position::Position;
use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::store::{Files, overwrite};
use crate::values::json;

const FILE_NAME: &str = "nightward-edit.json";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// At the top level, what the statement defines. It may be empty.
    pub function: String,
}

/// Lines of the base, and the lines that took their place. They count from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A piece of the edit that can be taken out by itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hunk {
    pub place: Place,
    /// Empty if the hunk is the whole file.
    pub replacements: Vec<Replacement>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// A statement of a function, or the place where one was.
    Statement,
    /// It runs on import, and so is reached through the code that reads what it defines.
    TopLevel,
    /// As `TopLevel`, but no statement is left that could be seen to run.
    TopLevelDeletion,
    /// A line of a program that has no outline. It may be a comment.
    Text,
    /// It stands for a whole data file, which a test opens.
    Data,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EditedLine {
    pub place: Place,
    pub hunk: usize,
    pub kind: LineKind,
    /// Lines of tests and of data can explain a change, but are no part of reach.
    pub counts_for_reach: bool,
}

/// A statement or a data file that the tests are asked to report. The numbers are positions in `lines`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spot {
    pub position: Position,
    /// Stays the same when other code in the file moves.
    pub key: String,
    pub executes: Vec<usize>,
    /// What it depends on, if that ran on import.
    pub reads: Vec<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EditRecord {
    /// For people.
    pub base: String,
    pub commit: String,
    /// Too many files changed, so none was looked at.
    pub is_too_large: bool,
    pub hunks: Vec<Hunk>,
    pub lines: Vec<EditedLine>,
    /// By file, and sorted by position.
    pub spots: BTreeMap<String, Vec<Spot>>,
    pub data_files: BTreeSet<String>,

    /// The rest is filled in when the run ends. The numbers are positions in `hunks`.
    pub hunks_by_test: BTreeMap<String, BTreeSet<usize>>,
    /// Those that ran on import, and those of which no test could have told.
    pub hunks_of_any_test: BTreeSet<usize>,
}

/// How much of the edit the capturing tests ran.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    pub base: String,
    pub commit: String,
    pub is_too_large: bool,
    /// Not counting those of `unknown` files.
    pub changed_lines: usize,
    pub unreached_lines: usize,
    /// The first of them.
    pub unreached: Vec<Place>,
    /// Changed programs on which no test reports.
    pub unknown: Vec<String>,
    /// Suites that do not report, and so may have run what is listed as unreached.
    pub silent_suites: Vec<String>,
}

impl Reach {
    pub fn is_whole(&self) -> bool {
        self.unreached_lines == 0 && self.unknown.is_empty() && !self.is_too_large
    }
}

impl EditRecord {
    pub fn path(folder: &str) -> String {
        format!("{folder}/{FILE_NAME}")
    }

    /// None if there is none that can be understood, which leaves the reach unknown.
    pub fn read(files: &Files, folder: &str) -> Result<Option<Self>> {
        let record = files.read(&Self::path(folder))?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(record.filter(Self::is_consistent))
    }

    /// A bundle may come from anyone.
    fn is_consistent(&self) -> bool {
        let mut lines = self.spots.values().flatten().flat_map(|spot| spot.executes.iter().chain(&spot.reads));
        let ran = self.hunks_by_test.values().flatten().chain(&self.hunks_of_any_test);
        let mut hunks = self.lines.iter().map(|line| &line.hunk).chain(ran);
        lines.all(|&line| line < self.lines.len()) && hunks.all(|&hunk| hunk < self.hunks.len())
    }

    pub fn write(&self) -> Change {
        overwrite(&Self::path(super::FOLDER), json::compact(self))
    }

    /// The spots that a reported position stands for.
    pub fn spots_at(&self, file: &str, position: Position) -> impl Iterator<Item = &Spot> {
        let spots = self.spots.get(file).map_or(&[][..], Vec::as_slice);
        let first = spots.partition_point(|spot| spot.position.line() < position.line());
        let on_line = spots[first..].iter().take_while(move |spot| spot.position.line() == position.line());
        on_line.filter(move |spot| {
            let has_columns = matches!((spot.position, position), (Position::Statement(..), Position::Statement(..)));
            !has_columns || spot.position == position
        })
    }
}
