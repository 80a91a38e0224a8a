//! Makes text that a regular expression of the changed code matches.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

const SAMPLES: usize = 12;
const LONGEST_SAMPLE: usize = 200;

/// Nothing, for text that does not look like a pattern.
pub fn samples(text: &str, rng: &mut Rng) -> Vec<String> {
    if !text.contains(['\\', '[', '|', '+', '*', '?', '^']) {
        return Vec::new();
    }
    // The parser knows no look-around, and a sample need not honour it.
    let text = ["(?=", "(?!", "(?<=", "(?<!"].iter().fold(text.replace("\\Z", "$"), |text, it| text.replace(it, "(?:"));
    let is_spread_out = text.contains("\n  ");
    let parser = regex_syntax::ParserBuilder::new().ignore_whitespace(is_spread_out).build().parse(&text);
    let Ok(pattern) = parser else { return Vec::new() };
    let sample = |_| {
        let mut text = String::new();
        write_sample(&pattern, rng, &mut text);
        text
    };
    (0..SAMPLES).map(sample).collect()
}

fn write_sample(pattern: &Hir, rng: &mut Rng, text: &mut String) {
    if text.len() > LONGEST_SAMPLE {
        return;
    }
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let is_member = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            let ordinary: Vec<_> = (' '..='~').chain(['\n']).filter(is_member).collect();
            text.extend(rng.choice(ordinary).or(class.ranges().first().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) => {
            let least = repetition.min.min(LONGEST_SAMPLE as u32);
            let most = repetition.max.unwrap_or(least + 3).clamp(least, least + 40);
            let count = [least, most, rng.u32(least..=most)][rng.usize(..3)];
            (0..count).for_each(|_| write_sample(&repetition.sub, rng, text));
        }
        HirKind::Capture(capture) => write_sample(&capture.sub, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_sample(part, rng, text)),
        HirKind::Alternation(choices) => write_sample(&choices[rng.usize(..choices.len())], rng, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}
