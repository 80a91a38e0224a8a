//! Places hunks in a file by their content. Everything that they do not change keeps its bytes.

use super::unified::Hunk;
use crate::{Outcome, without_bom};

pub fn apply(before: &str, hunks: &[Hunk]) -> Outcome<String> {
    let text = without_bom(before);
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let line_end = if lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let mut placed = Vec::new();
    for (number, hunk) in (1..).zip(hunks) {
        placed.push((locate(&lines, hunk).map_err(|problem| format!("hunk {number} {problem}"))?, hunk));
    }
    placed.sort_by_key(|(start, _)| *start);

    let mut after = before[..before.len() - text.len()].to_owned();
    let mut push = |line: &str| after.extend([line, if line.ends_with('\n') { "" } else { line_end }]);
    let (mut at, mut ends_bare) = (0, !text.is_empty() && !text.ends_with('\n'));
    for (start, hunk) in placed {
        // Context may be shared with the hunk before, but nothing that changes.
        let shared = at.max(start) - start;
        if hunk.lines.iter().take(shared).any(|&(mark, _)| mark != ' ') {
            return Err("two hunks overlap".into());
        }
        lines[at..at.max(start)].iter().for_each(|line| push(line));
        at = at.max(start);
        let changed = hunk.lines.iter().rposition(|&(mark, _)| mark != ' ').map_or(0, |last| last + 1);
        for &(mark, line) in hunk.lines.iter().take(changed).skip(shared) {
            match mark {
                '+' => push(line),
                '-' => {}
                _ => push(lines[at]),
            }
            at += usize::from(mark != '+');
        }
        if at == lines.len() {
            ends_bare = hunk.ends_bare.1 || (ends_bare && !hunk.ends_bare.0);
        }
    }
    lines[at..].iter().for_each(|line| push(line));
    Ok(if ends_bare { after.strip_suffix(line_end).unwrap_or(&after).to_owned() } else { after })
}

/// The one place where the hunk's old lines are: exactly, or else apart from white space.
fn locate(lines: &[&str], hunk: &Hunk) -> Outcome<usize> {
    let old: Vec<_> = hunk.lines.iter().filter(|(mark, _)| *mark != '+').map(|(_, line)| without_bom(line)).collect();
    if old.is_empty() {
        return if lines.is_empty() { Ok(0) } else { Err("has no context, so it could go anywhere".into()) };
    }
    let exactly = |line: &str, wanted: &str| line.trim_end_matches(['\r', '\n']) == wanted;
    let loosely = |line: &str, wanted: &str| line.split_whitespace().eq(wanted.split_whitespace());
    for is_same in [exactly, loosely] {
        let fits = |(_, window): &(usize, &[&str])| window.iter().zip(&old).all(|(line, wanted)| is_same(line, wanted));
        match lines.windows(old.len()).enumerate().filter(fits).map(|(start, _)| start).take(2).collect::<Vec<_>>()[..]
        {
            [] => {}
            [start] => return Ok(start),
            [first, second, ..] => {
                return Err(format!(
                    "is ambiguous: it fits at line {} and at line {}; give it more context",
                    first + 1,
                    second + 1
                ));
            }
        }
    }
    let missing = old.iter().find(|wanted| lines.iter().all(|line| !loosely(line, wanted)));
    Err(missing.map_or("does not fit: its lines are not in that order".into(), |line| {
        format!("does not fit: there is no line {line:?}")
    }))
}
