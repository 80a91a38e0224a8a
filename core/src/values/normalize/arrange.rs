//! Sorts what has no order, then numbers ids in the order in which they appear.
//!
//! Invariant: the result does not depend on what the ids were. Items that differ only in their ids
//! are told apart by where else those ids occur. The order is committed, so it must never change.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::values::json::Value;
use crate::values::json::tag::{self, FileKind};
use crate::values::rule::Selected;

/// Rounds of refinement times ids. A long chain of like records needs a round for each link.
const REFINEMENT_STEPS: usize = 1_000_000;

enum Node {
    Leaf(Value),
    /// A number under a tolerance. Its noise must not decide the order, so it only breaks the last ties.
    Noisy(Value),
    Id(usize),
    List {
        items: Vec<Node>,
        unordered: bool,
        key: Option<String>,
    },
    Object(Vec<(String, Node)>),
}

pub fn apply(selected: Selected, scrub: bool, value: &mut Value) {
    let mut builder = Builder { selected, scrub, ids: HashMap::default() };
    let mut root = builder.build(value, false, false, false);
    let roles = refine(&root, builder.ids.len());
    root.sort(&|id| (0, roles[id]));
    let mut numbering = Numbering { given: vec![None; roles.len()], roles, order: Vec::new() };
    if !numbering.roles.is_empty() {
        numbering.visit(&root);
        root.sort(&|id| numbering.rank(id));
    }
    *value = root.into_value(&numbering);
}

impl Node {
    /// For a part that no rule may touch.
    fn of_plain(mut value: Value) -> Self {
        match value {
            Value::Object(object) => {
                Self::Object(object.into_iter().map(|(key, item)| (key, Self::of_plain(item))).collect())
            }
            _ => Self::Leaf(value.take()),
        }
    }
}

struct Builder<'r> {
    selected: Selected<'r>,
    scrub: bool,
    ids: HashMap<Value, usize>,
}

impl Builder<'_> {
    fn build(&mut self, value: &mut Value, numbered: bool, noisy: bool, is_set: bool) -> Node {
        let here = self.selected.at(value);
        let is_masked = here.iter().any(|rule| rule.spec.mask_text().is_some() && rule.substitution.is_none());
        let numbered = (numbered && !is_masked) || (self.scrub && here.iter().any(|rule| rule.spec.number));
        let noisy = noisy || here.iter().any(|rule| rule.spec.tolerance.is_some());
        let unordered = is_set || self.selected.is_unordered(value);
        let key = self.selected.key_at(value).map(str::to_owned);
        match value {
            // Its digest and its size are no ids, whatever selects them.
            _ if matches!(tag::file(value), Some(FileKind::Binary { .. } | FileKind::Image { .. })) => {
                Node::of_plain(value.take())
            }
            Value::Array(items) => Node::List {
                items: items.iter_mut().map(|item| self.build(item, numbered, noisy, false)).collect(),
                unordered,
                key,
            },
            Value::Object(object) => {
                let fields = object.iter_mut().map(|(key, item)| {
                    if tag::is_numbering(key) && item.is_number() {
                        return (key.clone(), Node::Leaf(item.take()));
                    }
                    let is_set = key == tag::SET || key == tag::MAP;
                    (key.clone(), self.build(item, numbered && key != tag::TYPE, noisy, is_set))
                });
                Node::Object(fields.collect())
            }
            Value::String(_) | Value::Number(_) if numbered => {
                let next = self.ids.len();
                Node::Id(*self.ids.entry(value.take()).or_insert(next))
            }
            Value::Number(_) if noisy => Node::Noisy(value.take()),
            _ => Node::Leaf(value.take()),
        }
    }
}

/// Gives each id a hash of the places where it occurs, until that tells no more ids apart.
fn refine(root: &Node, ids: usize) -> Vec<u64> {
    let mut roles = vec![0; ids];
    let mut distinct = 1;
    for _ in 0..(REFINEMENT_STEPS / ids.max(1)).max(8) {
        if distinct >= ids {
            break;
        }
        let mut next = roles.clone();
        root.spread(0, &roles, &mut next);
        roles = next;
        let before = std::mem::replace(&mut distinct, roles.iter().collect::<BTreeSet<_>>().len());
        if before == distinct {
            break;
        }
    }
    roles
}

/// FNV-1a with a final fold. Library hashers do not promise the same output in every release.
fn mix(seed: u64, bytes: &[u8]) -> u64 {
    let hash = seed
        .to_le_bytes()
        .iter()
        .chain(bytes)
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    hash ^ (hash >> 32)
}

struct Numbering {
    roles: Vec<u64>,
    given: Vec<Option<u64>>,
    /// The ids that have a number, in the order of their numbers.
    order: Vec<usize>,
}

impl Numbering {
    fn rank(&self, id: usize) -> (u64, u64) {
        (self.given[id].unwrap_or(u64::MAX), self.roles[id])
    }

    fn visit(&mut self, node: &Node) {
        match node {
            Node::Id(id) if self.given[*id].is_none() => {
                self.order.push(*id);
                self.given[*id] = Some(self.order.len() as u64);
            }
            Node::Leaf(_) | Node::Noisy(_) | Node::Id(_) => {}
            Node::Object(fields) => {
                for (_, item) in fields {
                    self.visit(item);
                }
            }
            Node::List { items, unordered: false, .. } => {
                for item in items {
                    self.visit(item);
                }
            }
            Node::List { items, key, .. } => self.visit_unordered(items, key.as_deref()),
        }
    }

    /// Picking one of several tied items unties those that share its ids, so they are taken next.
    fn visit_unordered(&mut self, items: &[Node], key: Option<&str>) {
        let mut holders: HashMap<usize, Vec<usize>> = HashMap::default();
        for (at, item) in items.iter().enumerate() {
            item.each_id(&mut |id| holders.entry(id).or_default().push(at));
        }
        let mut is_done = vec![false; items.len()];
        let (mut stack, mut next): (Vec<usize>, Vec<usize>) = (Vec::new(), (0..items.len()).collect());
        loop {
            next.sort_by(|&a, &b| items[b].compare_as_item(&items[a], key, &|id| self.rank(id)));
            stack.append(&mut next);
            let Some(at) = std::iter::from_fn(|| stack.pop()).find(|&at| !is_done[at]) else { return };
            is_done[at] = true;
            let numbered = self.order.len();
            self.visit(&items[at]);
            next.extend(self.order[numbered..].iter().flat_map(|id| &holders[id]).filter(|&&holder| !is_done[holder]));
        }
    }
}

type IdRank<'a> = &'a dyn Fn(usize) -> (u64, u64);

impl Node {
    fn hash(&self, roles: &[u64]) -> u64 {
        match self {
            Self::Leaf(value) => mix(1, value.to_string().as_bytes()),
            Self::Noisy(_) => 6,
            Self::Id(id) => mix(2, &roles[*id].to_le_bytes()),
            Self::List { items, unordered: true, .. } => {
                items.iter().fold(3, |sum, item| sum.wrapping_add(item.hash(roles)))
            }
            Self::List { items, .. } => items.iter().fold(4, |hash, item| mix(hash, &item.hash(roles).to_le_bytes())),
            Self::Object(fields) => fields
                .iter()
                .fold(5, |hash, (key, item)| mix(mix(hash, key.as_bytes()), &item.hash(roles).to_le_bytes())),
        }
    }

    fn spread(&self, place: u64, roles: &[u64], next: &mut [u64]) {
        match self {
            Self::Leaf(_) | Self::Noisy(_) => {}
            Self::Id(id) => next[*id] = next[*id].wrapping_add(mix(place, &[])),
            Self::List { items, unordered, .. } => {
                for (index, item) in items.iter().enumerate() {
                    let position = if *unordered { item.hash(roles) } else { index as u64 };
                    item.spread(mix(place, &position.to_le_bytes()), roles, next);
                }
            }
            Self::Object(fields) => {
                for (key, item) in fields {
                    item.spread(mix(place, key.as_bytes()), roles, next);
                }
            }
        }
    }

    fn sort(&mut self, rank: IdRank) {
        match self {
            Self::List { items, .. } => {
                for item in items {
                    item.sort(rank);
                }
            }
            Self::Object(fields) => {
                for (_, item) in fields {
                    item.sort(rank);
                }
            }
            Self::Leaf(_) | Self::Noisy(_) | Self::Id(_) => {}
        }
        if let Self::List { items, unordered: true, key } = self {
            items.sort_by(|a, b| a.compare_as_item(b, key.as_deref(), rank));
        }
    }

    /// By the key, then by all but the ids, and only then by the ids.
    fn compare_as_item(&self, other: &Self, key: Option<&str>, rank: IdRank) -> Ordering {
        let blind = &|_| (0, 0);
        let by_key = match (self.field(key), other.field(key)) {
            (Some(a), Some(b)) => a.compare(b, blind, true),
            (a, b) => a.is_some().cmp(&b.is_some()),
        };
        by_key
            .then_with(|| self.compare(other, blind, false))
            .then_with(|| self.compare(other, rank, false))
            .then_with(|| self.compare(other, rank, true))
    }

    fn each_id(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Self::Leaf(_) | Self::Noisy(_) => {}
            Self::Id(id) => visit(*id),
            Self::List { items, .. } => {
                for item in items {
                    item.each_id(visit);
                }
            }
            Self::Object(fields) => {
                for (_, item) in fields {
                    item.each_id(visit);
                }
            }
        }
    }

    fn field(&self, wanted: Option<&str>) -> Option<&Self> {
        let (Self::Object(fields), Some(wanted)) = (self, wanted) else { return None };
        fields.iter().find(|(key, _)| key == wanted).map(|(_, item)| item)
    }

    fn compare(&self, other: &Self, rank: IdRank, with_noise: bool) -> Ordering {
        let first_unequal =
            |orders: &mut dyn Iterator<Item = Ordering>| Iterator::find(&mut &mut *orders, |order| order.is_ne());
        match (self, other) {
            (Self::Leaf(Value::Bool(a)), Self::Leaf(Value::Bool(b))) => a.cmp(b),
            (Self::Leaf(Value::String(a)), Self::Leaf(Value::String(b))) => a.cmp(b),
            (Self::Noisy(_), Self::Noisy(_)) if !with_noise => Ordering::Equal,
            (Self::Leaf(Value::Number(a)), Self::Leaf(Value::Number(b)))
            | (Self::Noisy(Value::Number(a)), Self::Noisy(Value::Number(b))) => {
                let size = |text: &str| text.parse().unwrap_or(f64::INFINITY);
                size(a.as_str()).total_cmp(&size(b.as_str())).then_with(|| a.as_str().cmp(b.as_str()))
            }
            (Self::Id(a), Self::Id(b)) => rank(*a).cmp(&rank(*b)),
            (Self::List { items: a, .. }, Self::List { items: b, .. }) => {
                first_unequal(&mut a.iter().zip(b).map(|(a, b)| a.compare(b, rank, with_noise)))
                    .unwrap_or(a.len().cmp(&b.len()))
            }
            (Self::Object(a), Self::Object(b)) => {
                let fields = &mut a.iter().zip(b).map(|((key, item), (other_key, other))| {
                    key.cmp(other_key).then_with(|| item.compare(other, rank, with_noise))
                });
                first_unequal(fields).unwrap_or(a.len().cmp(&b.len()))
            }
            _ => self.type_order().cmp(&other.type_order()),
        }
    }

    fn type_order(&self) -> u8 {
        match self {
            Self::Leaf(Value::Null) => 0,
            Self::Leaf(Value::Bool(_)) => 1,
            Self::Leaf(Value::Number(_)) => 2,
            Self::Noisy(_) => 3,
            Self::Leaf(_) => 4,
            Self::Id(_) => 5,
            Self::List { .. } => 6,
            Self::Object(_) => 7,
        }
    }

    fn into_value(self, numbering: &Numbering) -> Value {
        match self {
            Self::Leaf(value) | Self::Noisy(value) => value,
            Self::Id(id) => format!("<ID {}>", numbering.rank(id).0).into(),
            Self::List { items, .. } => items.into_iter().map(|item| item.into_value(numbering)).collect(),
            Self::Object(fields) => fields.into_iter().map(|(key, item)| (key, item.into_value(numbering))).collect(),
        }
    }
}
