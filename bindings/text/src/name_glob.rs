//! Globs for the names of behaviors. A name is no path, so `*` and `?` match a `/` too.

use std::sync::OnceLock;

use regex::Regex;

#[derive(Debug)]
pub struct NameGlob {
    /// The text before the first special character. Most names fail on it, and need no regex.
    prefix: String,
    /// A regular expression for the rest of the name. None if the glob is only its prefix.
    rest: Option<String>,
    compiled: OnceLock<Option<Regex>>,
}

impl NameGlob {
    /// Only `*` and `?` are special, so `price[de]` is the name of a parametrized case.
    pub fn plain(glob: &str) -> Self {
        Self::new(glob, &['*', '?'], |rest| rest.chars().map(wildcard_or_literal).collect())
    }

    /// As in a shell, `[a-z]`, `[!a-z]`, `{a,b}` and `\` are special too.
    pub fn shell(glob: &str) -> Self {
        Self::new(glob, &['*', '?', '[', '{', '\\'], translate_shell)
    }

    fn new(glob: &str, special: &[char], translate: fn(&str) -> String) -> Self {
        let (prefix, rest) = glob.split_at(glob.find(special).unwrap_or(glob.len()));
        let rest = if rest.is_empty() { None } else { Some(format!("(?s)^(?:{})$", translate(rest))) };
        Self { prefix: prefix.to_owned(), rest, compiled: OnceLock::new() }
    }

    /// A glob with a bracket or brace that is never closed matches nothing.
    pub fn matches(&self, name: &str) -> bool {
        let Some(tail) = name.strip_prefix(&self.prefix) else { return false };
        let Some(pattern) = &self.rest else { return tail.is_empty() };
        let regex = self.compiled.get_or_init(|| Regex::new(pattern).ok());
        regex.as_ref().is_some_and(|regex| regex.is_match(tail))
    }
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

fn wildcard_or_literal(c: char) -> String {
    match c {
        '*' => ".*".into(),
        '?' => ".".into(),
        _ => literal(c),
    }
}

fn translate_shell(glob: &str) -> String {
    let mut pattern = String::new();
    let mut chars = glob.chars().peekable();
    let mut open_braces = 0;
    while let Some(c) = chars.next() {
        match c {
            '\\' => pattern.extend(chars.next().map(literal)),
            '{' => {
                open_braces += 1;
                pattern.push_str("(?:");
            }
            ',' if open_braces > 0 => pattern.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                pattern.push(')');
            }
            '[' => {
                pattern.push_str(if chars.next_if(|&c| c == '!' || c == '^').is_some() { "[^" } else { "[" });
                // A `]` at the start of a class is one of its members.
                pattern.extend(chars.next_if_eq(&']').map(literal));
                while let Some(member) = chars.next_if(|&c| c != ']') {
                    match member {
                        '-' => pattern.push('-'),
                        '\\' => pattern.extend(chars.next().map(literal)),
                        _ => pattern.push_str(&literal(member)),
                    }
                }
                pattern.extend(chars.next());
            }
            _ => pattern.push_str(&wildcard_or_literal(c)),
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::NameGlob;

    fn joined(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
        (0..rng.usize(..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
    }

    /// Checks `matches` against the library that release 0.4.0 used for the same globs.
    fn agree(globs: &[&str], names: &[&str], ours: fn(&str) -> NameGlob, theirs: fn(&str, &str) -> bool) {
        let mut matched = 0;
        for seed in 0..400 {
            let mut rng = Rng::with_seed(seed);
            let glob = joined(&mut rng, globs, 3);
            let compiled = ours(&glob);
            for name in (0..50).map(|_| joined(&mut rng, names, 3)) {
                assert_eq!(compiled.matches(&name), theirs(&glob, &name), "{glob:?} on {name:?}");
                matched += usize::from(compiled.matches(&name));
            }
        }
        assert!(matched > 300, "{matched}");
    }

    #[test]
    fn a_rule_matches_the_names_that_it_always_did() {
        let names = ["a", "é", "/", "[", "]", "\n", ".", "\\", "{"];
        let globs = [&names[..], &["*", "*", "?"]].concat();
        agree(&globs, &names, NameGlob::plain, |glob, name| wildmatch::WildMatch::new(glob).matches(name));
    }

    #[test]
    fn a_task_matches_the_names_that_it_always_did() {
        let globs = ["a", "/", ".", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "{a,b/}", "{a,{b,}}", "\\[", ","];
        let as_before =
            |glob: &str, name: &str| fast_glob::glob_match(glob.replace('/', "\0"), name.replace('/', "\0"));
        agree(&globs, &["a", "b", "c", "/", "[", "]", ".", ","], NameGlob::shell, as_before);
    }
}
