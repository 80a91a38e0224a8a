//! Context that needs no model: a chart of the project, and the places that a task's words point to.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nightshift_text::pattern;
use nightshift_text::queue::Task;
use regex::Regex;

use super::{Repository, hit, listed};
use crate::guard::is_test;
use crate::record::cut;
use nightward_worktree::files;

const MOST_CHARTED: usize = 200;
const MOST_SYMBOLS: usize = 30;
const MOST_HITS: usize = 80;
const MOST_SNIPPETS: usize = 8;
const SNIPPET_LINES: usize = 25;
const COMMON_WORDS: &str =
    "the and for with that this from into when then than are not has have must should can all any each its add use";
const ENTRY_POINTS: [&str; 7] = ["main", "__main__", "cli", "app", "index", "lib", "server"];

static SYMBOL: LazyLock<Regex> = LazyLock::new(|| {
    let modifiers = r"(?:(?:pub(?:\([a-z]+\))?|export|default|async|public|private|static|abstract)\s+)*";
    pattern(&format!(r"(?-u)^\s*{modifiers}(?:def|class|fn|func|function|struct|enum|trait|interface|module)\s+(\w+)"))
});

fn symbol(line: &str) -> Option<&str> {
    Some(SYMBOL.captures(line)?.get(1)?.as_str())
}

/// The first comment or heading near the top.
fn purpose(text: &str) -> String {
    let is_about = |line: &&str| ["# ", "//", "/*", "\"\"\"", "'''", "--"].iter().any(|it| line.starts_with(it));
    let mut comments =
        text.lines().take(5).filter(is_about).map(|line| line.trim_matches(|c: char| !c.is_alphanumeric()));
    cut(comments.find(|words| !words.is_empty()).unwrap_or_default(), 100)
}

fn keywords(task: &Task) -> BTreeSet<String> {
    let text = format!("{} {}", task.title, task.criteria.join(" ")).to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.chars().count() > 2);
    let telling = words.filter(|word| !COMMON_WORDS.split(' ').any(|common| common == *word));
    telling.map(|word| word.strip_suffix('s').unwrap_or(word).into()).collect()
}

fn bullets<'i>(items: impl IntoIterator<Item = &'i String>, most: usize) -> String {
    listed(items.into_iter().map(|item| format!("- {item}")), most)
}

impl Repository<'_> {
    /// Without the runner's own files, in which a task's words always are.
    fn sources(&self) -> Vec<String> {
        let own = self.config.own_files();
        self.files("").into_iter().filter(|path| !own.contains(path)).collect()
    }

    pub fn chart(&self) -> String {
        let sources = self.sources();
        let is_entry =
            |path: &&String| files::name(path).split('.').next().is_some_and(|stem| ENTRY_POINTS.contains(&stem));
        let describe = |(index, path): (usize, &String)| {
            let text = (index < MOST_CHARTED).then(|| self.text(path)).flatten().unwrap_or_default();
            let symbols =
                (1..).zip(text.lines()).filter_map(|(number, line)| Some(format!("{}@L{number}", symbol(line)?)));
            let mut symbols: Vec<_> = symbols.take(MOST_SYMBOLS + 1).collect();
            symbols.get_mut(MOST_SYMBOLS).into_iter().for_each(|last| *last = "and more".into());
            let parts = [format!("- {path}"), purpose(&text), symbols.join(", ")];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" | ")
        };
        let entries = bullets(sources.iter().filter(is_entry), 50);
        let tests = bullets(sources.iter().filter(|path| is_test(path)), 50);
        let all = listed(sources.iter().enumerate().map(describe), MOST_CHARTED);
        format!("### Entry points\n\n{entries}\n### Tests\n\n{tests}\n### Files\n\n{all}")
    }

    /// Lines that hold the task's words, best first: the path, the line's index and its text. A definition counts triple.
    fn ranked(&self, task: &Task) -> Vec<(String, usize, String)> {
        let (keywords, mut found) = (keywords(task), Vec::new());
        for path in self.sources() {
            for (index, line) in self.text(&path).unwrap_or_default().lines().enumerate() {
                let lower = line.to_lowercase();
                if let count @ 1.. = keywords.iter().filter(|word| lower.contains(*word)).count() {
                    found.push((
                        count * if symbol(line).is_some() { 3 } else { 1 },
                        (path.clone(), index, cut(line, 400)),
                    ));
                }
            }
        }
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        found.into_iter().map(|(_, place)| place).collect()
    }

    pub fn context_pack(&self, task: &Task) -> String {
        let scope = &self.config.safety.scoped_paths;
        let scope = if scope.is_empty() { "The whole project.\n".into() } else { bullets(scope, usize::MAX) };
        let hits = listed(self.ranked(task).iter().map(|(path, index, line)| hit(path, *index, line)), MOST_HITS);
        let (criteria, files) = (bullets(&task.criteria, usize::MAX), bullets(&self.sources(), MOST_CHARTED));
        format!(
            "### Criteria\n\n{criteria}\n### Scope\n\n{scope}\n### Files\n\n{files}\n### Lines with the task's words\n\n{hits}"
        )
    }

    pub fn snippets(&self, task: &Task) -> String {
        let mut chosen: Vec<(String, usize)> = Vec::new();
        for (path, index, _) in self.ranked(task) {
            let is_shown = chosen.iter().any(|(other, at)| *other == path && at.abs_diff(index) < SNIPPET_LINES);
            chosen.extend((!is_shown && chosen.len() < MOST_SNIPPETS).then_some((path, index)));
        }
        let snippet = |(path, index): (String, usize)| {
            let text = self.text(&path).unwrap_or_default();
            let lines = (1..).zip(text.lines()).skip(index.saturating_sub(3)).take(SNIPPET_LINES);
            let lines: String = lines.map(|(number, line)| format!("{number}: {}\n", cut(line, 400))).collect();
            format!("### {path}:{}\n\n{lines}", index + 1)
        };
        format!(
            "The best {MOST_SNIPPETS} places at most, by the task's words.\n\n{}",
            listed(chosen.into_iter().map(snippet), MOST_SNIPPETS)
        )
    }
}
