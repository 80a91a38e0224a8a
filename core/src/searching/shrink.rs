//! Smaller programs to try in place of one that differs.

use super::program::Program;
use super::vary::text::tokens;
use crate::evidence::calls::node::{Kind, Node};

/// Shorter text is a name or a word, and is easier to read as it is.
const SHORT_TEXT: usize = 10;

/// The smallest first.
pub fn smaller(program: &Program) -> Vec<Program> {
    let positions = 0..program.steps.len() - 1;
    let mut programs: Vec<_> = positions.flat_map(|at| [program.up_to(at), program.without(at)]).flatten().collect();
    for site in program.sites(|_| true) {
        programs.extend(simpler(program.at(&site)).into_iter().map(|node| program.with(&site, node)));
    }
    let size = program.size();
    programs.retain(|smaller| smaller.size() < size);
    programs.sort_by_cached_key(Program::size);
    programs.dedup();
    programs
}

fn simpler(node: &Node) -> Vec<Node> {
    let with_parts = |parts| Node { parts, ..node.clone() };
    match node.kind {
        Kind::Call => {
            let is_optional = |&at: &usize| node.parts[at].kind == Kind::Keyword || at + 1 == node.parts.len();
            let without = |at: usize| with_parts([&node.parts[..at], &node.parts[at + 1..]].concat());
            (1..node.parts.len()).filter(is_optional).map(without).collect()
        }
        Kind::List | Kind::Tuple | Kind::Set | Kind::Dict => {
            let items: Vec<_> = node.parts.chunks(if node.kind == Kind::Dict { 2 } else { 1 }).collect();
            with_gaps(&items).into_iter().map(|items| with_parts(items.concat())).collect()
        }
        Kind::Str | Kind::Bytes if node.text.len() > SHORT_TEXT => {
            let (lines, tokens): (Vec<_>, _) = (node.text.split_inclusive('\n').collect(), tokens(&node.text));
            let mut texts: Vec<_> =
                [lines, tokens.clone()].iter().flat_map(|it| with_gaps(it)).map(|it| it.concat()).collect();
            for token in tokens.iter().filter(|token| token.len() > 2 * SHORT_TEXT) {
                let half: String = token.chars().take(token.chars().count() / 2).collect();
                texts.push(node.text.replacen(token, &half, 1));
            }
            texts.into_iter().map(|text| Node::leaf(node.kind, text)).collect()
        }
        Kind::Int | Kind::Float if node.text.len() > 2 => {
            let value = node.number().unwrap_or_default();
            let rounded = (0..6).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
            let values = rounded.chain([1.0, 1.5f64.copysign(value), value / 10.0, value / 1e6]);
            let whole = |value: f64| Node::leaf(Kind::Int, value as i128);
            let as_integer = node
                .text
                .strip_suffix(".0")
                .filter(|digits| *digits != "-0")
                .map(|digits| Node::leaf(Kind::Int, digits));
            let same_kind = values.map(|value| if node.kind == Kind::Int { whole(value) } else { Node::float(value) });
            as_integer.into_iter().chain(same_kind).collect()
        }
        _ => Vec::new(),
    }
}

/// With a half left out, then a quarter, and so on. Short lists lose every run of up to three items.
fn with_gaps<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    const MOST_GAPS: usize = 32;
    let without = |start: usize, width: usize| [&items[..start], &items[items.len().min(start + width)..]].concat();
    let mut lists = Vec::new();
    let mut width = items.len();
    while width > 0 && items.len() / width <= MOST_GAPS {
        lists.extend((0..items.len()).step_by(width).map(|start| without(start, width)));
        width /= 2;
    }
    if items.len() <= MOST_GAPS {
        lists.extend((0..items.len()).flat_map(|start| [2, 3].map(|width| without(start, width))));
    }
    lists
}
