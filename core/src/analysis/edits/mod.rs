//! What changed between two trees, by function and top-level statement, and whether it ran.
//!
//! A changed line ran if a test or a call executed it. What runs on import counts only once code that reads
//! it has run.

mod anchor;
mod hunks;
mod probes;
mod readers;
mod record;
pub mod roles;
pub mod tracing;

use std::collections::{BTreeMap, BTreeSet};

use self::anchor::{Anchor, Deletion};
use self::hunks::{Group, Hunk, changed_constants, hunks, words};
use self::probes::Probes;
use self::readers::Readers;
use crate::base::api::compare::{DataFile, OutlinedFile, Side};
use crate::base::error::{Error, ErrorKind, Result};
use crate::evidence::calls::ProbeId;
use crate::evidence::calls::node::Node;
use crate::evidence::calls::outline::{self, Place, Statement};

/// Of changed statements with more literals than this, only those that differ count as changed.
const TABLE_LITERALS: usize = 20;

/// A changed function, a changed top-level statement, or a changed data file.
pub struct Edit {
    pub file: String,
    pub name: String,
    pub line: u32,
    /// It is on one side only, like a new helper or import, so it shows through the edits that use it.
    pub is_one_sided: bool,
    pub is_new_function: bool,
    /// The literals of the changed statements, on both sides.
    pub constants: Vec<Node>,
    /// The literals of the statements around them.
    pub nearby_constants: Vec<Node>,
    /// Parameters that only the base's function has. Recordings know only those of the working tree.
    pub dropped_parameters: Vec<String>,
}

/// A changed statement of the working tree, or the place of a deletion.
pub struct ChangedLine {
    pub edit: usize,
    pub line: u32,
    anchor: Anchor,
    pub has_run: bool,
    /// It was executed on import, so it has run once a reader has.
    is_loaded: bool,
}

#[derive(Default)]
pub struct Edits {
    pub edits: Vec<Edit>,
    pub lines: Vec<ChangedLine>,
    /// Those that stand for a whole data file.
    data_lines: Vec<usize>,
    probes: Probes,
    readers: Readers,
}

impl Edits {
    pub fn between(code: &[OutlinedFile], data: &[DataFile]) -> Result<Self> {
        let mut edits = Self::default();
        for file in code {
            let now = file.now.as_deref().map(outline::parse).transpose().map_err(|problem| {
                Error::new(ErrorKind::BadValue, format!("{} cannot be parsed: {problem}", file.path))
                    .hint("fix that, then compare again")
            })?;
            // Of a base that cannot be parsed, nothing stays.
            let before = file.before.as_deref().and_then(|text| outline::parse(text).ok());
            let (before, now) = (before.unwrap_or_default(), now.unwrap_or_default());
            edits.add_file(&file.path, &before, &now);
            edits.readers.add_file(&file.path, &[Side::Before], before);
            edits.readers.add_file(&file.path, &[Side::Now], now);
        }
        for file in data {
            let edit = edits.add_edit(&file.path, "", 1, false);
            edits.edits[edit].constants = changed_constants(&[&file.before, &file.now].map(|text| words(text)));
            let line = edits.add_line(edit, 1, Anchor::Data);
            edits.probes.on_open(&file.path).executes.push(line);
            edits.data_lines.push(line);
        }
        Ok(edits)
    }

    fn add_file(&mut self, path: &str, before: &[Statement], now: &[Statement]) {
        let mut groups: BTreeMap<(bool, &str), [Group; 2]> = BTreeMap::new();
        for (side, statements) in [before, now].into_iter().enumerate() {
            for statement in statements {
                groups.entry((statement.place == Place::Top, &statement.unit)).or_default()[side].push(statement);
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, [before, now])| now.first().or(before.first()).map(|statement| statement.line));
        for ((is_top, unit), [before, now]) in groups {
            let hunks = hunks(&before, &now);
            if is_top {
                hunks.iter().for_each(|hunk| self.add_top_level(path, hunk));
            } else if !hunks.is_empty() {
                self.add_function(path, unit, [&before, &now], &hunks);
            }
        }
    }

    fn add_function(&mut self, path: &str, unit: &str, [before, now]: [&Group; 2], hunks: &[Hunk]) {
        let edit = self.add_edit(path, unit, hunks[0].line, before.is_empty() || now.is_empty());
        for (side, group) in [(Side::Before, before), (Side::Now, now)] {
            for statement in group {
                self.probes.at(side, path, statement).guides = Some(edit);
                self.edits[edit].nearby_constants.extend(statement.constants.iter().cloned());
            }
        }
        self.edits[edit].is_new_function = before.is_empty();
        if let Some((old, new)) = before.first().zip(now.first()) {
            let dropped = old.parameters.iter().filter(|name| !new.parameters.contains(name));
            self.edits[edit].dropped_parameters = dropped.cloned().collect();
        }
        let first_line = self.lines.len();
        for hunk in hunks {
            let constants =
                [hunk.before, hunk.now].map(|it| it.iter().flat_map(|it| it.constants.clone()).collect::<Vec<_>>());
            let is_table = constants.iter().any(|constants| constants.len() > TABLE_LITERALS);
            self.edits[edit].constants.extend(if is_table {
                changed_constants(&constants)
            } else {
                constants.concat()
            });
            for statement in hunk.now {
                let line = self.add_line(edit, statement.line, Anchor::Statement(statement.position()));
                self.probes.at(Side::Now, path, statement).executes.push(line);
            }
            let mut deletion = None;
            if hunk.now.is_empty() {
                deletion = Some(self.add_line(edit, hunk.line, Anchor::Deletion(Deletion::new([before, now], hunk))));
            }
            for statement in hunk.before {
                let probe = self.probes.at(Side::Before, path, statement);
                probe.replaced_by = Some(edit);
                probe.executes.extend(deletion);
            }
        }
        if !unit.contains('.') {
            self.readers.follow_function(unit, (first_line..self.lines.len()).collect());
        }
    }

    fn add_top_level(&mut self, path: &str, hunk: &Hunk) {
        let names = |group: &[&Statement]| -> BTreeSet<String> {
            group.iter().flat_map(|statement| statement.defines.iter().cloned()).collect()
        };
        let (old_names, new_names) = (names(hunk.before), names(hunk.now));
        let statements = if hunk.now.is_empty() { hunk.before } else { hunk.now };
        for statement in statements {
            let mut defined: Vec<_> = statement.defines.iter().collect();
            // One more name in a list of imports says nothing about the others.
            let is_longer_list = defined.len() > 1 && new_names.len() > old_names.len();
            if is_longer_list && statement.constants.is_empty() && old_names.is_subset(&new_names) {
                defined.retain(|name| !old_names.contains(*name));
            }
            let is_one_sided = !defined.iter().any(|name| old_names.contains(*name) && new_names.contains(*name));
            let at = if hunk.now.is_empty() { hunk.line } else { statement.line };
            let edit = self.add_edit(path, defined.first().map_or("", |name| name), at, is_one_sided);
            let constants = [hunk.before, hunk.now].map(|statements| {
                let related =
                    statements.iter().filter(|other| other.defines.iter().any(|name| defined.contains(&name)));
                related.flat_map(|other| other.constants.iter().cloned()).collect()
            });
            self.edits[edit].constants = changed_constants(&constants);
            self.edits[edit].nearby_constants = constants.concat();
            let anchor = if hunk.now.is_empty() {
                Anchor::TopLevelDeletion(statement.line)
            } else {
                Anchor::TopLevel(statement.position())
            };
            let line = self.add_line(edit, at, anchor);
            self.lines[line].is_loaded = true;
            // A new or deleted import concerns its own file. A new row of a table concerns every reader.
            let is_local = is_one_sided && statement.constants.is_empty() && statement.reads.is_empty();
            for name in defined {
                self.readers.follow_value(name, vec![line], is_local.then_some(path));
            }
        }
    }

    fn add_edit(&mut self, file: &str, name: &str, line: u32, is_one_sided: bool) -> usize {
        let (is_new_function, constants, nearby_constants, dropped_parameters) = Default::default();
        self.edits.push(Edit {
            file: file.into(),
            name: name.into(),
            line,
            is_one_sided,
            is_new_function,
            constants,
            nearby_constants,
            dropped_parameters,
        });
        self.edits.len() - 1
    }

    fn add_line(&mut self, edit: usize, line: u32, anchor: Anchor) -> usize {
        self.lines.push(ChangedLine { edit, line, anchor, has_run: false, is_loaded: false });
        self.lines.len() - 1
    }

    /// Puts probes on the readers known so far, and returns the names that the host has not looked for yet.
    pub fn wanted_names(&mut self) -> Vec<String> {
        for (line, constants) in self.readers.place_probes(&mut self.probes) {
            self.edits[self.lines[line].edit].nearby_constants.extend(constants);
        }
        self.readers.take_new_names()
    }

    pub fn may_read(&self, source: &[u8]) -> bool {
        self.readers.may_read(source)
    }

    pub fn add_readers(&mut self, files: &[(String, String)]) {
        for (path, text) in files {
            self.readers.add_file(path, &[Side::Before, Side::Now], outline::parse(text).unwrap_or_default());
        }
    }

    pub fn job(&self, side: Side) -> serde_json::Value {
        self.probes.job(side)
    }

    /// The probes that stand for a test's own reading of `name`.
    pub fn probe_of_name(&self, name: &str) -> Option<ProbeId> {
        self.probes.of_name(name)
    }

    pub fn note_loaded(&mut self, hits: impl IntoIterator<Item = ProbeId>) {
        for probe in hits.into_iter().filter_map(|id| self.probes.get(id)) {
            probe.executes.iter().for_each(|&line| self.lines[line].is_loaded = true);
        }
    }

    pub fn note_run(&mut self, hits: &[ProbeId]) {
        for line in self.lines_run(hits) {
            self.lines[line].has_run = true;
        }
    }

    pub fn lines_run(&self, hits: &[ProbeId]) -> BTreeSet<usize> {
        let mut lines = BTreeSet::new();
        for probe in hits.iter().filter_map(|&id| self.probes.get(id)) {
            lines.extend(&probe.executes);
            lines.extend(probe.reads.iter().filter(|&&line| self.lines[line].is_loaded));
        }
        lines
    }

    /// The edits of which a changed statement ran, on either side. Data that was read on import may bear on any call.
    pub fn edits_run(&self, hits: &[ProbeId]) -> BTreeSet<usize> {
        let replaced = hits.iter().filter_map(|&id| self.probes.get(id)?.replaced_by);
        let data = self.data_lines.iter().copied().filter(|&line| self.lines[line].is_loaded);
        self.lines_run(hits).into_iter().chain(data).map(|line| self.lines[line].edit).chain(replaced).collect()
    }

    /// Nothing says what reads data once it is loaded, but a difference shows that something does.
    pub fn note_difference(&mut self, edit: usize) {
        for &line in &self.data_lines {
            self.lines[line].has_run |= self.lines[line].edit == edit;
        }
    }

    /// Those, and the changed functions that were entered.
    pub fn edits_approached(&self, hits: &[ProbeId]) -> BTreeSet<usize> {
        let mut edits = self.edits_run(hits);
        edits.extend(hits.iter().filter_map(|&id| self.probes.get(id)?.guides));
        edits
    }

    /// The first changed line of `edit` that ran, or else its first.
    pub fn line_of(&self, edit: usize, hits: &[ProbeId]) -> u32 {
        let mut lines = self.lines_run(hits).into_iter().map(|line| &self.lines[line]);
        lines.find(|line| line.edit == edit).map_or(self.edits[edit].line, |line| line.line)
    }
}
