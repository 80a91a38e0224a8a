//! Differences within a text.

use unicode_security::skeleton;

use super::align::{Aligner, Region};
use crate::base::text::is_invisible;

/// A longer run of letters, such as base64, is compared in pieces.
const WORD_BYTES: usize = 32;

/// The lengths in bytes of what two texts share at their start and at their end.
pub fn common_ends(old: &str, new: &str) -> (usize, usize) {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
    };
    let start = shared(&mut old.chars().zip(new.chars()));
    (start, shared(&mut old[start..].chars().rev().zip(new[start..].chars().rev())))
}

fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text
            .char_indices()
            .find(|&(at, c)| !c.is_alphanumeric() || at >= WORD_BYTES)
            .map_or(text.len(), |(at, _)| at);
        let word;
        (word, text) = text.split_at(run.max(first.len_utf8()));
        words.push(word);
    }
    words
}

/// The words that differ, as ranges of bytes.
pub fn regions(old: &str, new: &str, aligner: &mut Aligner) -> Vec<Region> {
    let (start, end) = common_ends(old, new);
    let partial_word = |chars: &mut dyn Iterator<Item = char>| {
        chars.take(WORD_BYTES / 2).take_while(|c| c.is_alphanumeric()).map(char::len_utf8).sum::<usize>()
    };
    let start = start - partial_word(&mut old[..start].chars().rev());
    let end = end - partial_word(&mut old[old.len() - end..].chars());
    let [old_words, new_words] = [old, new].map(|text| words(&text[start..text.len() - end]));
    let [old_at, new_at] = [&old_words, &new_words].map(|words| {
        let ends = words.iter().scan(start, |at, word| {
            *at += word.len();
            Some(*at)
        });
        [start].into_iter().chain(ends).collect::<Vec<_>>()
    });
    let mut merged: Vec<Region> = Vec::new();
    for Region { old, new } in aligner.regions(&old_words, &new_words) {
        let region = Region { old: old_at[old.start]..old_at[old.end], new: new_at[new.start]..new_at[new.end] };
        match merged.last_mut() {
            // One shared space or dot between two changes is chance, not common ground.
            Some(last) if region.old.start - last.old.end <= 1 => {
                (last.old.end, last.new.end) = (region.old.end, region.new.end)
            }
            _ => merged.push(region),
        }
    }
    merged
}

/// If two different texts look the same, the code points by which they differ.
pub fn look_alike(old: &str, new: &str) -> Option<String> {
    if (old.is_ascii() && new.is_ascii()) || old == new {
        return None;
    }
    let appearance = |text: &str| skeleton(text).filter(|&c| c.is_whitespace() || !is_invisible(c)).collect::<String>();
    let code_points =
        |text: &str| match text.chars().take(6).map(|c| format!("U+{:04X}", u32::from(c))).collect::<Vec<_>>() {
            none if none.is_empty() => "nothing".to_owned(),
            points => points.join(" "),
        };
    let culprits = regions(old, new, &mut Aligner::default()).into_iter().filter_map(|region| {
        let (old, new) = (&old[region.old], &new[region.new]);
        let (start, end) = common_ends(old, new);
        let [before, after] = [old, new].map(|text| code_points(&text[start..text.len() - end]));
        let looks_alike = !(old.is_ascii() && new.is_ascii()) && appearance(old) == appearance(new);
        if looks_alike { Some(format!("{before} → {after}")) } else { None }
    });
    let culprits: Vec<_> = culprits.take(4).collect();
    if culprits.is_empty() {
        None
    } else {
        Some(format!("invisible or look-alike characters: {}", culprits.join("; ")))
    }
}
