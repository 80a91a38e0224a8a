//! A changed text, by line and then by word.

use super::pieces::{INLINE_CHARS, UNLIMITED, added, removed, shortened};
use crate::analysis::diff::{Aligner, Region, words};
use crate::base::api::types::Line;
use crate::base::text::{counted, cut, faint, plain, warning};

const CONTEXT_CHARS: usize = 24;

/// Text with its line ends spelled out.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

/// About `budget` lines.
pub fn text_change(old: &str, new: &str, budget: usize) -> Vec<Line> {
    let [old_crlf, new_crlf] = [old, new].map(|text| text.matches("\r\n").count());
    if old_crlf.min(new_crlf) == 0 && old.replace("\r\n", "\n") == new.replace("\r\n", "\n") {
        let direction = if old_crlf == 0 { "LF → CRLF" } else { "CRLF → LF" };
        return vec![vec![plain(format!("line endings: {direction} ({})", counted(old_crlf.max(new_crlf), "line")))]];
    }
    let mut aligner = Aligner::default();
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let is_one_line = old.len() <= 1 && new.len() <= 1;
    let mut lines: Vec<Line> = Vec::new();
    let mut regions = aligner.regions(&old, &new).into_iter();
    while lines.len() < budget
        && let Some(Region { old: gone, new: came }) = regions.next()
    {
        if !is_one_line {
            let above = old[..gone.start].last().map(|line| line.trim_end()).filter(|line| !line.is_empty());
            let above = above.map(|line| format!(", after \"{}\"", cut(&escaped(line), 60)));
            lines.push(vec![faint(format!("line {}{}", came.start + 1, above.unwrap_or_default()))]);
        }
        let room = budget.saturating_sub(lines.len()).max(2);
        let (gone, came) = (&old[gone], &new[came]);
        let is_long = is_one_line || gone.iter().chain(came).any(|line| line.len() > INLINE_CHARS);
        let by_word = gone.iter().zip(came).map(|(old, new)| word_change(old, new, budget, &mut aligner));
        let places: Option<Vec<_>> = if is_long && gone.len() == came.len() { by_word.collect() } else { None };
        match places {
            Some(places) => lines.extend(at_most(places.concat(), room, "more place")),
            None => {
                // Each side gets its share, so that a long rewrite still shows what it became.
                let quoted = |mark: &str, line: &str| format!("{mark} \"{}\"", shortened(&escaped(line), budget));
                let share = |other: usize| room - other.min(room / 2);
                lines.extend(at_most(
                    gone.iter().map(|line| vec![removed(quoted("-", line))]).collect(),
                    share(came.len()),
                    "more removed line",
                ));
                lines.extend(at_most(
                    came.iter().map(|line| vec![added(quoted("+", line))]).collect(),
                    share(gone.len()),
                    "more added line",
                ));
            }
        }
    }
    if let left @ 1.. = regions.len() {
        lines.push(vec![faint(format!("cut short: {} in this text", counted(left, "more place")))]);
    }
    if aligner.coarse {
        lines.push(vec![warning("the text was too costly to align, so parts of it are compared by position")]);
    }
    lines
}

fn at_most(mut lines: Vec<Line>, room: usize, noun: &str) -> Vec<Line> {
    if let left @ 2.. = lines.len().saturating_sub(room) {
        lines.truncate(room);
        lines.push(vec![faint(format!("cut short: {}", counted(left, noun)))]);
    }
    lines
}

/// One line for each place that differs, with a little of the text around it. None for a rewrite.
fn word_change(old: &str, new: &str, budget: usize, aligner: &mut Aligner) -> Option<Vec<Line>> {
    let regions = words::regions(old, new, aligner);
    let replaced: usize = regions.iter().map(|region| region.old.len()).sum();
    if replaced * 2 > old.len() && (budget == UNLIMITED || old.len().max(new.len()) <= 2 * INLINE_CHARS) {
        return None;
    }
    let mut lines = Vec::new();
    // Places that are close share a line, so that neither shows up unmarked in the other's context.
    for near in regions.chunk_by(|a, b| b.new.start - a.new.end <= CONTEXT_CHARS).flat_map(|near| near.chunks(4)) {
        let before = &new[..near[0].new.start];
        let mut at = before.char_indices().rev().nth(CONTEXT_CHARS - 1).map_or(0, |(at, _)| at);
        let mut line = vec![faint(if at > 0 { "…" } else { "" })];
        for region in near {
            line.push(faint(escaped(&new[at..region.new.start])));
            if !region.old.is_empty() {
                line.push(removed(format!("[-{}-]", shortened(&escaped(&old[region.old.clone()]), budget))));
            }
            if !region.new.is_empty() {
                line.push(added(format!("{{+{}+}}", shortened(&escaped(&new[region.new.clone()]), budget))));
            }
            at = region.new.end;
        }
        line.push(faint(escaped(&cut(&new[at..], CONTEXT_CHARS))));
        lines.push(line);
    }
    Some(lines)
}
