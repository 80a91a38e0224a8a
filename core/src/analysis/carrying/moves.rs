//! What has moved since the last run, in the terms of what tests need.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::edits::roles::{self, Purpose};
use crate::base::api::edit::Language;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::needs::{Function, Input, Module, NeedsRecord};
use crate::evidence::run::position::Position;
use crate::evidence::run::traces::{LineNumbers, Needs, Positions};

/// For a watched file that no test was seen to read. Other files may have been read by native code, and
/// one that comes or goes may change what is collected or imported.
pub fn is_harmless_if_unread(path: &str, is_on_both_sides: bool) -> bool {
    roles::purpose(path) == Purpose::Prose || (is_on_both_sides && roles::language(path) == Some(Language::Python))
}

pub struct Moves<'a> {
    files: BTreeSet<&'a str>,
    variables: BTreeSet<&'a str>,
    then: &'a BTreeMap<String, Option<Module>>,
    now: &'a BTreeMap<String, Module>,
    edits: [&'a EditRecord; 2],
    /// By file and name: the functions that hold a statement which the last run was not asked to report.
    newly_watched: BTreeSet<(&'a str, &'a str)>,
    newly_watched_data: BTreeSet<&'a str>,
    /// By file and key: where each spot of the new run is.
    positions: BTreeMap<(&'a str, &'a str), Position>,
}

impl<'a> Moves<'a> {
    /// `edits` are those of the last run and of the new one.
    pub fn new(
        moved: &'a BTreeSet<Input>,
        needs: &'a NeedsRecord,
        now: &'a BTreeMap<String, Module>,
        edits: [&'a EditRecord; 2],
    ) -> Self {
        let [last_edit, edit] = edits;
        let mut this = Self {
            files: BTreeSet::new(),
            variables: BTreeSet::new(),
            then: &needs.modules,
            now,
            edits,
            newly_watched: BTreeSet::new(),
            newly_watched_data: edit.data_files.difference(&last_edit.data_files).map(String::as_str).collect(),
            positions: BTreeMap::new(),
        };
        for input in moved {
            match input {
                Input::File(path) => this.files.insert(path),
                Input::Variable(name) => this.variables.insert(name),
            };
        }
        for (file, spots) in &edit.spots {
            let known: BTreeSet<_> = last_edit.spots.get(file).into_iter().flatten().map(|spot| &spot.key).collect();
            for spot in spots {
                this.positions.insert((file, &spot.key), spot.position);
                let function = now.get(file).and_then(|module| module.function_at(spot.position.line()));
                if let Some(function) = function.filter(|_| !known.contains(&spot.key)) {
                    this.newly_watched.insert((file, &function.name));
                }
            }
        }
        this
    }

    pub fn has_file_moved(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub fn affects(&self, needs: &Needs) -> bool {
        needs.untraced
            || needs.files.iter().any(|path| self.has_file_moved(path))
            || needs.variables.iter().any(|name| self.variables.contains(name.as_str()))
            || needs.modules.iter().any(|path| self.has_top_moved(path))
            || self.functions_now(&needs.functions).is_none()
    }

    /// Whether a test may have run something that the new run must report, and the last one did not.
    pub fn is_newly_watched(&self, needs: &Needs) -> bool {
        let holds_one = |(file, lines): (&String, &BTreeSet<u32>)| {
            let module = self.then.get(file).and_then(Option::as_ref);
            let mut functions = lines.iter().filter_map(|&line| module?.function_at(line));
            functions.any(|function| self.newly_watched.contains(&(file, &function.name)))
        };
        needs.functions.iter().any(holds_one)
            || needs.files.iter().any(|path| self.newly_watched_data.contains(path.as_str()))
    }

    fn versions(&self, path: &str) -> Option<(&Module, &Module)> {
        self.then.get(path)?.as_ref().zip(self.now.get(path))
    }

    fn has_top_moved(&self, path: &str) -> bool {
        self.has_file_moved(path) && self.versions(path).is_none_or(|(then, now)| then.top != now.top)
    }

    /// Where these functions are now. None if one has changed.
    pub fn functions_now(&self, functions: &LineNumbers) -> Option<LineNumbers> {
        let mut all = LineNumbers::new();
        for (file, lines) in functions {
            if !self.has_file_moved(file) {
                all.insert(file.clone(), lines.clone());
                continue;
            }
            let (then, now) = self.versions(file).filter(|(then, now)| then.top == now.top)?;
            // With the top level unchanged, the functions are the same ones in the same order.
            let follow = |function: &Function| {
                let position = then.functions.partition_point(|earlier| earlier.first < function.first);
                now.functions.get(position).filter(|it| it.name == function.name && it.digest == function.digest)
            };
            let ran = lines.iter().filter_map(|&line| then.function_at(line));
            all.insert(file.clone(), ran.map(|function| Some(follow(function)?.first)).collect::<Option<_>>()?);
        }
        Some(all)
    }

    /// Where the statements that a test ran are now, for those that the new run asks about.
    pub fn positions_now(&self, ran: &Positions) -> Positions {
        let mut all = Positions::new();
        for (file, positions) in ran {
            for spot in positions.iter().flat_map(|&position| self.edits[0].spots_at(file, position)) {
                if let Some(&position) = self.positions.get(&(file.as_str(), spot.key.as_str())) {
                    all.entry(file.clone()).or_default().insert(position);
                }
            }
        }
        all
    }
}
