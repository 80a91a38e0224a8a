//! Lays an edit out for a run: its hunks, its changed lines, and the statements that tests must report.

use std::collections::BTreeMap;
use std::ops::Range;

use super::anchor::Anchor;
use super::roles::{self, Purpose};
use super::{ChangedLine, Edits};
use crate::analysis::diff::Aligner;
use crate::base::api::compare::OutlinedFile;
use crate::base::api::edit::{ChangedFile, Version};
use crate::base::error::Result;
use crate::base::text::without_bom;
use crate::evidence::calls::outline::{self, Statement};
use crate::evidence::run::edit::{EditRecord, EditedLine, Hunk, LineKind, Place, Replacement, Spot};
use crate::evidence::run::position::Position;
use crate::evidence::watch::is_program;

/// The changes of the files that have an outline. The others are left to `lay_out`.
pub fn outlined_edits(files: &[ChangedFile]) -> Result<Edits> {
    let outline = |version: &Option<Version>| version.as_ref()?.outline.clone();
    let outlined = files.iter().filter(|file| has_outline(file)).map(|file| OutlinedFile {
        path: file.path.clone(),
        before: outline(&file.before),
        now: outline(&file.now),
    });
    Edits::between(&outlined.collect::<Vec<_>>(), &[])
}

fn has_outline(file: &ChangedFile) -> bool {
    file.now.as_ref().and_then(|now| now.outline.as_deref()).is_some_and(|text| outline::parse(text).is_ok())
}

pub fn lay_out(files: &[ChangedFile], edits: &Edits, record: &mut EditRecord) {
    let mut layout = Layout { edits, record, spots: BTreeMap::new(), lines: BTreeMap::new() };
    for file in files {
        if has_outline(file) {
            layout.add_outlined(file);
        } else if file.now.is_some() && is_program(&file.path) {
            layout.add_program(file);
        } else {
            layout.add_whole(file);
        }
    }
    layout.add_readers();
    layout.finish();
}

#[derive(Default)]
struct Meaning {
    executes: Vec<usize>,
    reads: Vec<usize>,
}

struct Layout<'a> {
    edits: &'a Edits,
    record: &'a mut EditRecord,
    spots: BTreeMap<String, BTreeMap<Position, Meaning>>,
    /// From the position of a line in `edits` to that in `record`.
    lines: BTreeMap<usize, usize>,
}

/// Changed lines, with the replacements that hold them.
struct Group {
    replacements: Range<usize>,
    /// Positions in `Edits::lines`, each with the line that people are shown.
    lines: Vec<(usize, u32)>,
}

impl Layout<'_> {
    fn spot(&mut self, file: &str, position: Position) -> &mut Meaning {
        self.spots.entry(file.into()).or_default().entry(position).or_default()
    }

    fn add_hunk(&mut self, place: Place, replacements: &[Replacement]) -> usize {
        self.record.hunks.push(Hunk { place, replacements: replacements.to_vec() });
        self.record.hunks.len() - 1
    }

    fn add_line(&mut self, place: Place, hunk: usize, kind: LineKind) -> usize {
        let counts_for_reach = kind != LineKind::Data && roles::purpose(&place.file) == Purpose::Product;
        self.record.lines.push(EditedLine { place, hunk, kind, counts_for_reach });
        self.record.lines.len() - 1
    }

    /// A data file, or a file that is gone.
    fn add_whole(&mut self, file: &ChangedFile) {
        let replacements = replacements(file);
        let has_text = [&file.before, &file.now].iter().all(|it| it.as_ref().is_some_and(|it| !it.text.is_empty()));
        if has_text && replacements.is_empty() {
            return;
        }
        let line = replacements.first().map_or(1, |first| first.new.start as u32 + 1);
        let place = Place { file: file.path.clone(), line, function: String::new() };
        let hunk = self.add_hunk(place.clone(), &[]);
        if file.now.is_some() {
            let line = self.add_line(place, hunk, LineKind::Data);
            self.spot(&file.path, Position::Line(1)).executes.push(line);
            self.record.data_files.insert(file.path.clone());
        }
    }

    /// With no outline, each changed line may be a statement, and a deletion counts at the line after it.
    fn add_program(&mut self, file: &ChangedFile) {
        let place = |line: usize| Place { file: file.path.clone(), line: line as u32 + 1, function: String::new() };
        for replacement in replacements(file) {
            let Range { start, end } = replacement.new;
            let hunk = self.add_hunk(place(start), &[replacement]);
            for number in start..end.max(start + 1) {
                let line = self.add_line(place(number), hunk, LineKind::Text);
                self.spot(&file.path, Position::Line(number as u32 + 1)).executes.push(line);
            }
        }
    }

    fn add_outlined(&mut self, file: &ChangedFile) {
        let (edits, replacements) = (self.edits, split_evenly(replacements(file)));
        let statements = edits.readers.statements(&file.path);
        let own = edits.lines.iter().enumerate().filter(|(_, line)| edits.edits[line.edit].file == file.path);
        let mut groups: Vec<_> = own.map(|(index, line)| locate(index, line, statements, &replacements)).collect();
        groups.sort_by_key(|group| group.replacements.start);
        for group in self.joined(groups, &replacements) {
            let place = |&(index, line): &(usize, u32)| Place {
                file: file.path.clone(),
                line,
                function: edits.edits[edits.lines[index].edit].name.clone(),
            };
            let pieces = if file.before.is_some() { &replacements[group.replacements] } else { &[] };
            let hunk = self.add_hunk(place(&group.lines[0]), pieces);
            for line in &group.lines {
                self.add_statement(line.0, place(line), hunk, file.before.as_ref().map_or("", |before| &before.text));
            }
        }
        // Its first statement tells whether a file outside the project is used at all.
        if let Some(first) = statements.first().filter(|_| file.path.starts_with("../")) {
            self.spot(&file.path, Position::Statement(first.line, first.column));
        }
    }

    /// One hunk holds a statement, a new function, or neighbouring statements of a function.
    fn joined(&self, groups: Vec<Group>, replacements: &[Replacement]) -> Vec<Group> {
        let edit_of = |line: &(usize, u32)| self.edits.lines[line.0].edit;
        let mut joined: Vec<Group> = Vec::new();
        for group in groups {
            let belongs_to = |last: &&mut Group| {
                let edit = edit_of(&group.lines[0]);
                let ends = replacements[..last.replacements.end].last().map(|it| it.new.end);
                let touches = ends == replacements.get(group.replacements.start).map(|it| it.new.start);
                let is_same_edit = last.lines.last().map(edit_of) == Some(edit);
                group.replacements.start < last.replacements.end
                    || (is_same_edit && (touches || self.edits.edits[edit].is_one_sided))
            };
            match joined.last_mut().filter(belongs_to) {
                Some(last) => {
                    last.replacements.end = last.replacements.end.max(group.replacements.end);
                    last.lines.extend(group.lines);
                }
                None => joined.push(group),
            }
        }
        joined
    }

    fn add_statement(&mut self, index: usize, place: Place, hunk: usize, old_text: &str) {
        let file = place.file.clone();
        let (kind, position) = match &self.edits.lines[index].anchor {
            Anchor::Statement(position) => (LineKind::Statement, Some(*position)),
            Anchor::TopLevel(position) => (LineKind::TopLevel, Some(*position)),
            Anchor::Deletion(deletion) => (LineKind::Statement, deletion.beside(old_text)),
            Anchor::TopLevelDeletion(_) | Anchor::Data => (LineKind::TopLevelDeletion, None),
        };
        // No test can run what is gone, if nothing is left that used it.
        let is_read = || self.edits.probes.readers().any(|reader| reader.reads.contains(&index));
        if position.is_none() && (kind == LineKind::Statement || !is_read()) {
            return;
        }
        let line = self.add_line(place, hunk, kind);
        self.lines.insert(index, line);
        if let Some(position) = position {
            self.spot(&file, position).executes.push(line);
        }
    }

    fn add_readers(&mut self) {
        for reader in self.edits.probes.readers() {
            let reads: Vec<_> = reader.reads.iter().filter_map(|line| self.lines.get(line).copied()).collect();
            if !reads.is_empty() {
                self.spot(reader.file, reader.position).reads.extend(reads);
            }
        }
    }

    fn finish(self) {
        for (file, meanings) in self.spots {
            let mut keys = keys(self.edits.readers.statements(&file));
            let spot = |(position, Meaning { executes, reads }): (Position, Meaning)| {
                let key = keys.remove(&position).unwrap_or_else(|| position.line().to_string());
                Spot { position, key, executes, reads }
            };
            self.record.spots.insert(file, meanings.into_iter().map(spot).collect());
        }
    }
}

fn keys(statements: &[Statement]) -> BTreeMap<Position, String> {
    let mut earlier: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    let mut keys = BTreeMap::new();
    for statement in statements {
        let count = earlier.entry((&statement.unit, &statement.fingerprint)).or_default();
        keys.insert(statement.position(), format!("{} {} {count}", statement.unit, statement.fingerprint));
        *count += 1;
    }
    keys
}

fn replacements(file: &ChangedFile) -> Vec<Replacement> {
    let [before, now] = [&file.before, &file.now]
        .map(|version| version.as_ref().map_or(Vec::new(), |it| without_bom(&it.text).lines().collect()));
    let regions = Aligner::default().regions(&before, &now);
    regions.into_iter().map(|region| Replacement { old: region.old, new: region.new }).collect()
}

/// Neighbouring lines that were each rewritten may be separate edits.
fn split_evenly(replacements: Vec<Replacement>) -> Vec<Replacement> {
    let mut split = Vec::new();
    for Replacement { old, new } in replacements {
        if old.len() == new.len() {
            split.extend(old.zip(new).map(|(old, new)| Replacement { old: old..old + 1, new: new..new + 1 }));
        } else {
            split.push(Replacement { old, new });
        }
    }
    split
}

/// Finds the replacements that hold a changed line. There may be none, since a statement also changes with its block.
fn locate(index: usize, changed: &ChangedLine, statements: &[Statement], replacements: &[Replacement]) -> Group {
    let old_line = match &changed.anchor {
        Anchor::Deletion(deletion) => Some(deletion.old_lines.start),
        Anchor::TopLevelDeletion(line) => Some(*line),
        Anchor::Statement(_) | Anchor::TopLevel(_) | Anchor::Data => None,
    };
    let (found, shown) = match old_line {
        Some(old_line) => {
            let first = replacements.partition_point(|it| it.old.end < old_line as usize);
            (first..first + 1, replacements.get(first).map_or(changed.line, |it| it.new.start as u32 + 1))
        }
        None => {
            let following = statements.partition_point(|statement| statement.line <= changed.line);
            let end = statements.get(following).map_or(usize::MAX, |next| next.line as usize - 1);
            let first = replacements.partition_point(|it| it.new.end < changed.line as usize);
            let last = replacements.partition_point(|it| it.new.start < end);
            let start = replacements[first..last.max(first)].first().map_or(0, |it| it.new.start as u32 + 1);
            (first..last, changed.line.max(start))
        }
    };
    let start = if found.is_empty() { found.start.saturating_sub(1) } else { found.start };
    let end = found.end.max(start + 1).min(replacements.len());
    Group { replacements: start.min(end.saturating_sub(1))..end, lines: vec![(index, shown)] }
}
