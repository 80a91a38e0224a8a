//! Sorts what has no order, then numbers ids in the order in which they appear.
//!
//! Invariant: the result does not depend on what the ids were. Items that differ only in their ids
//! are told apart by where else those ids occur. The order is committed, so it must never change.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Recipe;
use crate::json::{Value, tag};
use crate::rule::Selected;

const REFINEMENT_ROUNDS: usize = 8;

enum Node {
    Leaf(Value),
    Id(usize),
    List { items: Vec<Node>, unordered: bool, key: Option<String> },
    Object(Vec<(String, Node)>),
}

pub fn apply(recipe: &Recipe, mut value: Value) -> Value {
    let selected = Selected::new(recipe.rules.iter().copied(), &value);
    let mut builder = Builder { selected, scrub: recipe.scrub, ids: HashMap::default() };
    let mut root = builder.build(&mut value, false, false);
    let roles = refine(&root, builder.ids.len());
    root.sort(&|id| (0, roles[id]));
    root.number(&roles, &mut Numbering { given: vec![None; roles.len()], count: 0 })
}

struct Builder<'r> {
    selected: Selected<'r>,
    scrub: bool,
    ids: HashMap<Value, usize>,
}

impl Builder<'_> {
    fn build(&mut self, value: &mut Value, numbered: bool, is_set: bool) -> Node {
        let numbered = numbered || (self.scrub && self.selected.at(value).iter().any(|rule| rule.spec.number));
        let unordered = is_set || self.selected.is_unordered(value);
        let key = self.selected.key_at(value).map(str::to_owned);
        match value {
            Value::Array(items) => Node::List {
                items: items.iter_mut().map(|item| self.build(item, numbered, false)).collect(),
                unordered,
                key,
            },
            Value::Object(object) => {
                let fields = object.iter_mut().map(|(key, item)| {
                    (key.clone(), self.build(item, numbered && key != tag::TYPE, key == tag::SET || key == tag::MAP))
                });
                Node::Object(fields.collect())
            }
            Value::String(_) | Value::Number(_) if numbered => {
                let next = self.ids.len();
                Node::Id(*self.ids.entry(value.take()).or_insert(next))
            }
            _ => Node::Leaf(value.take()),
        }
    }
}

/// Gives each id a hash of the places where it occurs, until that tells no more ids apart.
fn refine(root: &Node, ids: usize) -> Vec<u64> {
    let mut roles = vec![0; ids];
    let mut distinct = 1;
    for _ in 0..REFINEMENT_ROUNDS {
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
    given: Vec<Option<u64>>,
    count: u64,
}

type IdRank<'a> = &'a dyn Fn(usize) -> (u64, u64);

impl Node {
    fn hash(&self, roles: &[u64]) -> u64 {
        match self {
            Self::Leaf(value) => mix(1, value.to_string().as_bytes()),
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
            Self::Leaf(_) => {}
            Self::Id(id) => next[*id] = next[*id].wrapping_add(mix(place, &[])),
            Self::List { items, unordered, .. } => {
                for (index, item) in items.iter().enumerate() {
                    let position = if *unordered { item.hash(roles) } else { index as u64 };
                    item.spread(mix(place, &position.to_le_bytes()), roles, next);
                }
            }
            Self::Object(fields) => {
                fields.iter().for_each(|(key, item)| item.spread(mix(place, key.as_bytes()), roles, next))
            }
        }
    }

    fn sort(&mut self, rank: IdRank) {
        match self {
            Self::List { items, .. } => items.iter_mut().for_each(|item| item.sort(rank)),
            Self::Object(fields) => fields.iter_mut().for_each(|(_, item)| item.sort(rank)),
            Self::Leaf(_) | Self::Id(_) => {}
        }
        self.sort_items(rank);
    }

    fn sort_items(&mut self, rank: IdRank) {
        let Self::List { items, unordered: true, key } = self else { return };
        let blind = &|_| (0, 0);
        items.sort_by(|a, b| {
            let by_key = match (a.field(key.as_deref()), b.field(key.as_deref())) {
                (Some(a), Some(b)) => a.compare(b, blind),
                (a, b) => a.is_some().cmp(&b.is_some()),
            };
            by_key.then_with(|| a.compare(b, blind)).then_with(|| a.compare(b, rank))
        });
    }

    fn field(&self, wanted: Option<&str>) -> Option<&Self> {
        let (Self::Object(fields), Some(wanted)) = (self, wanted) else { return None };
        fields.iter().find(|(key, _)| key == wanted).map(|(_, item)| item)
    }

    fn compare(&self, other: &Self, rank: IdRank) -> Ordering {
        let first_unequal = |orders: &mut dyn Iterator<Item = Ordering>| orders.filter(|order| order.is_ne()).next();
        match (self, other) {
            (Self::Leaf(Value::Bool(a)), Self::Leaf(Value::Bool(b))) => a.cmp(b),
            (Self::Leaf(Value::String(a)), Self::Leaf(Value::String(b))) => a.cmp(b),
            (Self::Leaf(Value::Number(a)), Self::Leaf(Value::Number(b))) => {
                let size = |text: &str| text.parse().unwrap_or(f64::INFINITY);
                size(a.as_str()).total_cmp(&size(b.as_str())).then_with(|| a.as_str().cmp(b.as_str()))
            }
            (Self::Id(a), Self::Id(b)) => rank(*a).cmp(&rank(*b)),
            (Self::List { items: a, .. }, Self::List { items: b, .. }) => {
                first_unequal(&mut a.iter().zip(b).map(|(a, b)| a.compare(b, rank))).unwrap_or(a.len().cmp(&b.len()))
            }
            (Self::Object(a), Self::Object(b)) => {
                let fields = &mut a.iter().zip(b).map(|(a, b)| a.0.cmp(&b.0).then_with(|| a.1.compare(&b.1, rank)));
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
            Self::Leaf(_) => 3,
            Self::Id(_) => 4,
            Self::List { .. } => 5,
            Self::Object(_) => 6,
        }
    }

    fn number(mut self, roles: &[u64], numbering: &mut Numbering) -> Value {
        if !roles.is_empty() {
            // Items that are still tied follow the numbers that their ids were given earlier.
            self.sort_items(&|id| (numbering.given[id].unwrap_or(u64::MAX), roles[id]));
        }
        match self {
            Self::Leaf(value) => value,
            Self::Id(id) => {
                let number = numbering.given[id].get_or_insert_with(|| {
                    numbering.count += 1;
                    numbering.count
                });
                format!("<ID {number}>").into()
            }
            Self::List { items, .. } => items.into_iter().map(|item| item.number(roles, numbering)).collect(),
            Self::Object(fields) => {
                fields.into_iter().map(|(key, item)| (key, item.number(roles, numbering))).collect()
            }
        }
    }
}
