//! Finds the code that reads what runs on import: a constant, a table, a decorator.
//!
//! Names are matched as words, with no regard to scope.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::probes::Probes;
use crate::base::api::compare::Side;
use crate::evidence::calls::node::Node;
use crate::evidence::calls::outline::{Place, Statement};

struct File {
    path: String,
    sides: &'static [Side],
    statements: Vec<Statement>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Followed {
    name: String,
    /// A function's callers need no probes, unless they call it on import.
    is_function: bool,
    only_in: Option<String>,
}

#[derive(Default)]
pub struct Readers {
    files: Vec<File>,
    /// Each name with the changed lines that it depends on.
    followed: BTreeMap<Followed, BTreeSet<usize>>,
    asked: BTreeSet<String>,
    /// One for each name that was asked about last.
    wanted_words: HashSet<String>,
}

impl Readers {
    pub fn add_file(&mut self, path: &str, sides: &'static [Side], statements: Vec<Statement>) {
        self.files.push(File { path: path.into(), sides, statements });
    }

    /// Those of the working tree's file. Empty for one that was not added.
    pub fn statements(&self, path: &str) -> &[Statement] {
        let file = self.files.iter().find(|file| file.path == path && file.sides.contains(&Side::Now));
        file.map_or(&[], |file| &file.statements)
    }

    pub fn follow_function(&mut self, name: &str, lines: Vec<usize>) {
        self.follow(Followed { name: name.into(), is_function: true, only_in: None }, lines);
    }

    pub fn follow_value(&mut self, name: &str, lines: Vec<usize>, only_in: Option<&str>) {
        self.follow(Followed { name: name.into(), is_function: false, only_in: only_in.map(Into::into) }, lines);
    }

    /// False if that was known.
    fn follow(&mut self, followed: Followed, lines: Vec<usize>) -> bool {
        let known = self.followed.entry(followed).or_default();
        let count = known.len();
        known.extend(lines);
        known.len() > count
    }

    /// Returns the literals of each new reader, with a changed line that it reads.
    pub fn place_probes(&mut self, probes: &mut Probes) -> Vec<(usize, Vec<Node>)> {
        while self.follow_derived_values() {}
        let mut constants = Vec::new();
        for (followed, lines) in &self.followed {
            if !followed.is_function {
                let reads = &mut probes.on_name(&followed.name).reads;
                *reads = lines.iter().chain(&*reads).copied().collect::<BTreeSet<_>>().into_iter().collect();
            }
        }
        for (file, statement, followed, lines) in self.readings() {
            if statement.place == Place::Top || (followed.is_function && statement.place == Place::Body) {
                continue;
            }
            for &side in file.sides {
                let reads = &mut probes.at(side, &file.path, statement).reads;
                let new: Vec<_> = lines.iter().copied().filter(|line| !reads.contains(line)).collect();
                constants.extend(new.first().map(|&line| (line, statement.constants.clone())));
                reads.extend(new);
            }
        }
        constants
    }

    /// `LIMIT = BASE * 2` passes a change of `BASE` on. False once nothing more is passed on.
    fn follow_derived_values(&mut self) -> bool {
        let mut derived = Vec::new();
        for (_, statement, followed, lines) in self.readings().filter(|it| it.1.place == Place::Top) {
            for name in statement.defines.iter().filter(|name| **name != followed.name) {
                let followed = Followed { name: name.clone(), is_function: false, only_in: followed.only_in.clone() };
                derived.push((followed, lines.iter().copied().collect()));
            }
        }
        derived
            .into_iter()
            .filter(|(followed, lines): &(_, Vec<_>)| self.follow(followed.clone(), lines.clone()))
            .count()
            > 0
    }

    fn readings(&self) -> impl Iterator<Item = (&File, &Statement, &Followed, &BTreeSet<usize>)> {
        let statements = self.files.iter().flat_map(|file| file.statements.iter().map(move |it| (file, it)));
        let reads = statements.flat_map(|(file, it)| it.reads.iter().map(move |name| (file, it, name)));
        reads.flat_map(|(file, statement, name)| {
            let first = Followed { name: name.clone(), is_function: false, only_in: None };
            let named = self.followed.range(first..).take_while(move |(followed, _)| followed.name == *name);
            let is_here = |followed: &Followed| followed.only_in.as_ref().is_none_or(|path| *path == file.path);
            let here = named.filter(move |(followed, _)| is_here(followed));
            here.map(move |(followed, lines)| (file, statement, followed, lines))
        })
    }

    pub fn take_new_names(&mut self) -> Vec<String> {
        let everywhere = self.followed.keys().filter(|followed| followed.only_in.is_none());
        let names = everywhere.map(|followed| followed.name.clone());
        let names: Vec<_> = names.filter(|name| self.asked.insert(name.clone())).collect();
        // A JavaScript name may hold `$` or `#`, and its longest word finds the same files and a few more.
        let longest_word = |name: &String| words(name).max_by_key(|word| word.len()).unwrap_or_default().to_owned();
        self.wanted_words = names.iter().map(longest_word).collect();
        names
    }

    pub fn may_read(&self, source: &[u8]) -> bool {
        let text = String::from_utf8_lossy(source);
        // A name such as `$` has no word to look for.
        self.wanted_words.contains("")
            || text.lines().flat_map(|line| words(without_target(line))).any(|word| self.wanted_words.contains(word))
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// `name = 1` does not read `name`. Hundreds of files may each set their own, as migrations do.
fn without_target(line: &str) -> &str {
    line.trim_start_matches(is_in_word).strip_prefix(" = ").unwrap_or(line)
}
