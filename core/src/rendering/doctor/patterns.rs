//! Finds patterns that mask just the parts in which texts vary.

use std::sync::LazyLock;

use regex::Regex;

use crate::analysis::diff::{Aligner, words};
use crate::values::rule::{Mask, RuleSpec};
use crate::values::substitution::Substitution;

const ANCHOR_CHARS: usize = 16;
const MOST_GUESSES: usize = 4;
const NUMBER: &str = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?";
const TOKEN: &str = "[0-9A-Za-z_-]+";
const DOTTED_TOKENS: &str = r"[0-9A-Za-z_-]+(?:\.[0-9A-Za-z_-]+)*";
const BASE64: &str = "[0-9A-Za-z+/]+={0,2}";
/// After a mask, a shorter anchor would match all over a page.
const LEAST_ANCHOR_CHARS: usize = 3;

/// The usual suspects, in the order in which they are tried.
const KNOWN: [(&str, &str); 10] = [
    (r"(?:[A-Za-z]:)?(?:[/\\][\w.~-]+)*[/\\]pytest-\d+(?:[/\\]popen-gw\d+)?", "<TMP>"),
    (r"(?:[A-Za-z]:)?(?:[/\\][\w.~-]+)*[/\\]tmp[a-z0-9_]{8}", "<TMP>"),
    (r"0x[0-9a-fA-F]{6,}", "<ADDRESS>"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:[.,]\d+)?", "<TIMESTAMP>"),
    (r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT", "<TIMESTAMP>"),
    (r"\b\d{4}[-/.]\d\d[-/.]\d\d\b", "<DATE>"),
    (r"\b\d\d?[-/.]\d\d?[-/.]\d{4}\b", "<DATE>"),
    (r"\b\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?\b", "<CLOCK>"),
    (r"(?<=127\.0\.0\.1:|localhost:)\d+", "<PORT>"),
    (r"\d+(?:\.\d+)?(?:e-\d+)?(?= ?(?:[nuµm]?s|secs?|seconds)\b)", "<DURATION>"),
];

/// One comparison does not show that these are noise: they are just as often a result.
const NEED_PROOF: [&str; 3] = ["<DURATION>", "<DATE>", "<CLOCK>"];

pub fn whole_mask() -> RuleSpec {
    RuleSpec { mask: Some(Mask::On(true)), ..RuleSpec::default() }
}

/// The known pattern that accounts for all that differs between two texts.
pub fn usual_suspect(old: &str, new: &str) -> Option<RuleSpec> {
    KNOWN.iter().filter(|(_, token)| !NEED_PROOF.contains(token)).find_map(|(pattern, token)| {
        let mut samples = Samples([vec![old.to_owned()], vec![new.to_owned()]]);
        samples.try_rule(pattern, token).filter(|_| samples.first_disagreement().is_none())
    })
}

/// Rules that make the two lists of texts agree. None if no narrow ones were found.
pub fn infer(first: Vec<String>, second: Vec<String>) -> Option<Vec<RuleSpec>> {
    let mut samples = Samples([first, second]);
    let mut rules = Vec::new();
    for (pattern, token) in KNOWN {
        rules.extend(samples.try_rule(pattern, token));
    }
    for _ in 0..MOST_GUESSES {
        let Some((old, new)) = samples.first_disagreement() else { return Some(rules) };
        let region = words::regions(old, new, &mut Aligner::default()).into_iter().next()?;
        let varying = [&old[region.old.clone()], &new[region.new]].concat();
        let is_number = varying.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        // Digits before a decimal point agree by chance as often as not.
        let before = old[..region.old.start].trim_end_matches(|c: char| is_number && (c.is_ascii_digit() || c == '.'));
        let parts: &[&str] = if is_number { &[NUMBER] } else { &[TOKEN, DOTTED_TOKENS, BASE64] };
        let tried = parts.iter().filter_map(|part| {
            // A signed token starts with the time, whose first characters hold still only for a while.
            let before = match *part {
                DOTTED_TOKENS => before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c)),
                BASE64 => before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "+/".contains(c)),
                _ => before,
            };
            let mut masked = Samples(samples.0.clone());
            masked.try_rule(&format!("{}{part}", anchor(before)?), "<MASKED>").map(|rule| (rule, masked))
        });
        let (rule, masked) = tried.min_by_key(|(_, masked)| masked.disagreement())?;
        rules.push(rule);
        samples = masked;
    }
    samples.first_disagreement().is_none().then_some(rules)
}

/// Matches after the end of `before`. It holds nothing that a mask has put there, so that it works by itself.
fn anchor(before: &str) -> Option<String> {
    static MASK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("<(MASKED|TMP|ADDRESS|TIMESTAMP|DATE|CLOCK|PORT|DURATION|UUID|ROOT|(ID|TIME|TOKEN|ANY) [^>]*)>")
            .expect("a valid pattern")
    });
    if before.is_empty() {
        return Some("^".into());
    }
    let own = &before[MASK.find_iter(before).last().map_or(0, |mask| mask.end())..];
    let end = &own[own.char_indices().rev().nth(ANCHOR_CHARS - 1).map_or(0, |(at, _)| at)..];
    let is_too_short = own.len() < before.len() && end.chars().count() < LEAST_ANCHOR_CHARS;
    if is_too_short { None } else { Some(format!("(?<={})", regex::escape(end))) }
}

pub fn is_of_tokens(pattern: &str) -> bool {
    [TOKEN, DOTTED_TOKENS, BASE64].iter().any(|part| pattern.ends_with(part))
}

struct Samples([Vec<String>; 2]);

impl Samples {
    /// The texts that only one side has.
    fn unmatched(&self) -> impl Iterator<Item = (&str, &str)> {
        let [first, second] = [0, 1].map(|side| {
            let others: std::collections::BTreeSet<_> = self.0[1 - side].iter().collect();
            self.0[side].iter().filter(move |text| !others.contains(text)).map(String::as_str)
        });
        first.zip(second)
    }

    fn first_disagreement(&self) -> Option<(&str, &str)> {
        self.unmatched().next()
    }

    fn disagreement(&self) -> usize {
        let size = |(old, new): (&str, &str)| {
            words::regions(old, new, &mut Aligner::default())
                .iter()
                .map(|region| region.old.len() + region.new.len())
                .sum::<usize>()
        };
        self.unmatched().take(200).map(size).sum()
    }

    /// Applies the pattern, if that brings the two sides closer.
    fn try_rule(&mut self, pattern: &str, token: &str) -> Option<RuleSpec> {
        let substitution = Substitution::compile(pattern, token).ok()?;
        let mask =
            |text: &String| substitution.apply(text).ok().flatten().map_or_else(|| text.clone(), |(masked, _)| masked);
        let masked = Self([0, 1].map(|side| self.0[side].iter().map(mask).collect()));
        if masked.disagreement() >= self.disagreement() {
            return None;
        }
        *self = masked;
        let mask = if token == "<MASKED>" { Mask::On(true) } else { Mask::Text(token.into()) };
        Some(RuleSpec { mask: Some(mask), pattern: Some(pattern.into()), ..RuleSpec::default() })
    }
}
