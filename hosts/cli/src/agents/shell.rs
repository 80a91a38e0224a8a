//! Reads a shell line for what an agent must not do. It catches the plain ways, and cannot catch them all.

use std::path::Path;

const DECISIONS: [&str; 6] = ["approve", "reject", "sign", "mark", "decide", "import"];
/// Their arguments are only read, or are only text.
const READERS: &str = "cat head tail less more grep egrep rg ls tree stat file wc diff cmp jq du echo printf test [ \
    realpath sha256sum md5sum cd pushd nightshift dir type Get-ChildItem Get-Content Select-String Test-Path";
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "eval"];
const READING_GIT: [&str; 10] =
    ["status", "diff", "log", "show", "blame", "grep", "ls-files", "add", "commit", "check-ignore"];

type StoreTest<'a> = &'a dyn Fn(&Path, &str) -> bool;

pub fn decides_or_writes(line: &str, cwd: &Path, is_in_store: StoreTest) -> bool {
    let mut cwd = cwd.to_owned();
    commands(&without_prose(&line.replace("\\\n", " "))).iter().any(|words| {
        let is_forbidden = check(words, &cwd, is_in_store);
        if let [program, folder, ..] = &words[..]
            && matches!(program.as_str(), "cd" | "pushd")
        {
            cwd = cwd.join(folder);
        }
        is_forbidden
    })
}

/// Drops lines that are comments, and the bodies of here-documents that no shell reads.
fn without_prose(script: &str) -> String {
    let (mut lines, mut kept) = (script.lines(), Vec::new());
    while let Some(line) = lines.next() {
        kept.extend((!line.trim_start().starts_with('#')).then_some(line));
        let Some((before, after)) = line.split_once("<<").filter(|(_, after)| !after.starts_with('<')) else {
            continue;
        };
        let end = after.split_whitespace().next().unwrap_or_default().trim_matches(['-', '\'', '"']);
        if !before.split_whitespace().any(|word| SHELLS.contains(&name(word)))
            && lines.clone().any(|line| line.trim() == end)
        {
            lines.find(|line| line.trim() == end);
        }
    }
    kept.join("\n")
}

/// The words of each simple command, those in `$(...)` too. `>` is a word of its own.
fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut parts, mut quote, mut is_escaped) = (vec![String::new()], None, false);
    let mut substituted = Vec::new();
    for (at, c) in line.char_indices() {
        let part = parts.last_mut().expect("there is always one");
        match (quote, c) {
            _ if std::mem::take(&mut is_escaped) => part.push(c),
            (None, ';' | '&' | '|' | '\n' | '(' | ')' | '`') => parts.push(String::new()),
            (None, '#') if part.ends_with(' ') => quote = Some('\n'),
            (Some('\n'), '\n') => {
                quote = None;
                parts.push(String::new());
            }
            (Some('\n'), _) => {}
            (None, '>') => part.push_str(" > "),
            _ => {
                part.push(c);
                match (quote, c) {
                    (None | Some('"'), '\\') => is_escaped = true,
                    (None, '"' | '\'') => quote = Some(c),
                    (Some('"'), '(') if line[..at].ends_with('$') => {
                        substituted.extend(line[at + 1..].split([')', '\n']).next())
                    }
                    (Some(open), _) if open == c => quote = None,
                    _ => {}
                }
            }
        }
    }
    let words = |part: &str| shlex::split(part).unwrap_or_else(|| part.split_whitespace().map(str::to_owned).collect());
    parts.iter().map(String::as_str).chain(substituted).map(words).collect()
}

fn name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

fn check(words: &[String], cwd: &Path, is_in_store: StoreTest) -> bool {
    let words: Vec<_> = words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
    let Some((&program, arguments)) = words.split_first() else { return false };
    let (program, has) = (name(program), |wanted: fn(&str) -> bool| arguments.iter().any(|word| wanted(word)));
    if words.windows(2).any(|pair| pair[0] == ">" && pair[1] != "/dev/null" && is_in_store(cwd, pair[1])) {
        return true;
    }
    if let Some(at) = words.iter().position(|word| matches!(name(word), "nightward" | "nightward-gate")) {
        let is_only_text = READERS.split_ascii_whitespace().any(|reader| reader == program) || program == "git";
        if !is_only_text {
            return is_decision(&words[at + 1..]);
        }
    }
    let only_reads = match program {
        "git" => {
            let mut verbs =
                words.windows(2).filter(|pair| !pair[1].starts_with('-') && !matches!(pair[0], "-C" | "-c"));
            verbs.next().is_some_and(|pair| READING_GIT.contains(&pair[1]))
        }
        "sed" => !has(|word| word.starts_with("-i") || word.starts_with("--in-place")),
        "find" => !has(|word| word == "-delete" || word.starts_with("-exec")),
        "cp" => arguments.last().is_some_and(|target| !is_in_store(cwd, target)),
        _ if SHELLS.contains(&program) && has(|word| word.contains(' ')) => {
            return arguments
                .iter()
                .filter(|word| word.contains(' '))
                .any(|line| decides_or_writes(line, cwd, is_in_store));
        }
        _ => READERS.split_ascii_whitespace().any(|reader| reader == program),
    };
    let mut paths = (words.windows(2).filter(|pair| !pair.iter().any(|word| is_harmless_option(word))))
        .flat_map(|pair| pair[1].split(['=', '\'', '"']))
        .filter(|word| !word.is_empty() && !word.starts_with('-'));
    !only_reads && paths.any(|path| is_in_store(cwd, path))
}

/// Its value names the store only to leave it out, or to record into it.
fn is_harmless_option(word: &str) -> bool {
    ["--exclude", "--extend-exclude", "--ignore", "--nightward-dir"].iter().any(|option| word.starts_with(option))
}

/// `arguments` are those of `nightward`.
fn is_decision(mut arguments: &[&str]) -> bool {
    while let Some(option) = arguments.first().filter(|word| word.starts_with('-')) {
        arguments = arguments.get(if *option == "--dir" { 2 } else { 1 }..).unwrap_or_default();
    }
    match arguments {
        _ if arguments.contains(&"--help") => false,
        ["judge", rest @ ..] => rest.contains(&"prune"),
        ["review", rest @ ..] => rest.contains(&"-i") || rest.contains(&"--interactive"),
        [command, ..] => DECISIONS.contains(command),
        [] => false,
    }
}
