//! Finds a unified diff in a reply. The numbers in hunk headers are never read, since models get them wrong.

use crate::Outcome;

#[derive(Default)]
pub struct Hunk<'a> {
    /// Each with its mark: a space, `-` or `+`.
    pub lines: Vec<(char, &'a str)>,
    /// The old side, and the new, end with no line feed.
    pub ends_bare: (bool, bool),
}

pub struct FileDiff<'a> {
    /// None stands for /dev/null.
    pub old: Option<String>,
    pub new: Option<String>,
    pub hunks: Vec<Hunk<'a>>,
}

pub fn parse(reply: &str) -> Outcome<Vec<FileDiff<'_>>> {
    let lines: Vec<_> = reply.lines().collect();
    let (mut files, mut at, mut is_fenced, mut announced) = (Vec::<FileDiff>::new(), 0, false, None);
    while let Some(&line) = lines.get(at) {
        if let Some(file) = header(&lines[at..]) {
            files.push(file);
            (at, announced) = (at + 2, None);
        } else if line.starts_with("@@") {
            let file = files
                .last_mut()
                .filter(|_| announced.is_none())
                .ok_or("a hunk has no `---` and `+++` lines before it")?;
            let length = (at + 1..lines.len()).take_while(|&next| is_body(&lines[next..])).count();
            file.hunks.push(hunk(&lines[at + 1..][..length]));
            at += 1 + length;
            refuse_broken_hunk(&lines[at..], is_fenced || !lines[at - 1].is_empty())?;
        } else {
            is_fenced ^= line.starts_with("```");
            if line.starts_with("diff --git ") && announced.replace(line).is_some() {
                break;
            }
            at += 1;
        }
    }
    if announced.is_some() {
        return Err("a file of the diff has no hunks; binary files, bare renames and modes cannot be patched".into());
    }
    if let Some(file) = files.iter().find(|file| file.hunks.is_empty()) {
        return Err(format!(
            "the diff of {} has no hunk",
            file.new.as_deref().or(file.old.as_deref()).unwrap_or_default()
        ));
    }
    if files.is_empty() { Err("the reply holds no unified diff".into()) } else { Ok(files) }
}

fn header<'a>(lines: &[&str]) -> Option<FileDiff<'a>> {
    let path = |line: &str, mark: &str, prefix: &str| {
        let path = line.strip_prefix(mark)?.split('\t').next()?.trim().trim_matches('"');
        Some((path != "/dev/null").then(|| path.strip_prefix(prefix).unwrap_or(path).to_owned()))
    };
    let (old, new) = (path(lines.first()?, "--- ", "a/")?, path(lines.get(1)?, "+++ ", "b/")?);
    // Otherwise these are a removed line that starts with `--` and an added one that starts with `++`.
    let is_header =
        lines.get(2).is_some_and(|next| next.starts_with("@@")) || old == new || old.is_none() || new.is_none();
    (is_header && (old.is_some() || new.is_some())).then_some(FileDiff { old, new, hunks: Vec::new() })
}

fn is_body(lines: &[&str]) -> bool {
    (lines[0].is_empty() || lines[0].starts_with([' ', '+', '-', '\\'])) && header(lines).is_none()
}

fn hunk<'a>(body: &[&'a str]) -> Hunk<'a> {
    let mut hunk = Hunk::default();
    // Models drop the space of an empty context line, but empty lines at the end only set off what follows.
    for line in &body[..body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)] {
        match (line.chars().next().unwrap_or(' '), hunk.lines.last()) {
            ('\\', Some(&(mark, _))) => {
                hunk.ends_bare = (hunk.ends_bare.0 || mark != '+', hunk.ends_bare.1 || mark != '-')
            }
            ('\\', None) => {}
            (mark, _) => hunk.lines.push((mark, line.get(1..).unwrap_or_default())),
        }
    }
    hunk
}

/// If edits follow a line with no mark, taking the hunk as ended there would apply only a part of it.
fn refuse_broken_hunk(rest: &[&str], is_adjoining: bool) -> Outcome<()> {
    let starts_anew = |at: usize| {
        ["```", "@@", "diff --git "].iter().any(|it| rest[at].starts_with(it)) || header(&rest[at..]).is_some()
    };
    let mut following = (0..rest.len()).take_while(|&at| !starts_anew(at)).map(|at| rest[at]);
    let is_edit = |line: &str| {
        line.starts_with(['+', '-']) && (is_adjoining || !line.starts_with("- ") || line.starts_with("-  "))
    };
    if following.any(is_edit) {
        return Err(format!("the line {:?} is inside a hunk, but does not start with a space, `+` or `-`", rest[0]));
    }
    Ok(())
}
