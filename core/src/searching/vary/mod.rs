//! Makes a new program from one that came near an edit.

pub mod material;
pub mod numbers;
mod patterns;
pub mod text;
mod types;

use fastrand::Rng;

use self::material::{Hints, Material, slot};
use crate::evidence::calls::node::{Kind, Node};
use crate::evidence::calls::recording::Calls;
use crate::searching::program::{Program, Site, Step, can_be_last};

const MOST_STEPS: usize = 48;
const MOST_ITEMS: usize = 200;
/// Text up to this length may be a key or a mode, which the code is likely to name.
const KEY_BYTES: usize = 24;

pub struct Varier<'a> {
    pub rng: &'a mut Rng,
    pub calls: &'a Calls,
    pub material: &'a Material,
    /// Of the edit that is aimed at.
    pub hints: &'a Hints,
    /// How many values were given a type that their test did not use.
    pub oddness: u32,
}

impl Varier<'_> {
    pub fn vary(&mut self, program: &mut Program) {
        for _ in 0..[1, 1, 1, 1, 2, 2, 3, 5][self.rng.usize(..8)] {
            match self.rng.usize(..100) {
                0..14 => self.change_arguments(program),
                14..22 => self.change_steps(program),
                _ => self.change_value(program),
            }
        }
    }

    /// Later steps are likelier, since the first often only set things up.
    fn pick(&mut self, sites: &[Site]) -> Option<Site> {
        let [one, other] = [self.rng.choice(sites)?, self.rng.choice(sites)?];
        Some(if self.rng.bool() && other.step > one.step { other } else { one }.clone())
    }

    fn change_value(&mut self, program: &mut Program) {
        let sites = program.sites(|node| node.is_scalar() || node.is_container() || is_time(node));
        let (Some(mut site), Some(other)) = (self.pick(&sites), self.pick(&sites)) else { return };
        // Text has far more ways to vary than a flag has, and the more the longer it is.
        let room = |site| if program.at(site).is_text() { program.at(site).text.len() + 1 } else { 0 };
        if room(&other) > room(&site) && self.rng.bool() {
            site = other;
        }
        let node = program.at(&site).clone();
        let like = self.same_argument(program, &site);
        let varied = match (self.rng.usize(..100), like) {
            (0..12, Some(like)) => like,
            (12..20, _) => {
                self.oddness += 1;
                types::neighbour(&node, self.rng)
            }
            (20..22, _) => {
                self.oddness += 1;
                self.material.of_tests.any.pick(self.rng).cloned().unwrap_or(node)
            }
            // A key of a document, or an id that an earlier step made.
            (22..32, _) if node.is_scalar() => self.of_same_program(program, &node, &sites),
            (32..40, _) if node.is_text() && node.text.len() <= KEY_BYTES => {
                let pool = if self.rng.bool() { &self.hints.changed.texts } else { &self.hints.nearby.texts };
                pool.pick(self.rng).map_or(node.clone(), |literal| Node::leaf(node.kind, &literal.text))
            }
            (_, like) => self.value(&node, like.as_ref()),
        };
        if self.rng.usize(..8) == 0 {
            replace_everywhere(program, &site, &varied);
        } else {
            *program.at_mut(&site) = varied;
        }
    }

    /// What another call passed in this place, or what the signature suggests.
    fn same_argument(&mut self, program: &Program, site: &Site) -> Option<Node> {
        let mut holder = site.clone();
        let mut part = holder.path.pop()?;
        if program.at(&holder).kind == Kind::Keyword {
            part = holder.path.pop()?;
        }
        let call = Some(program.at(&holder)).filter(|call| call.kind == Kind::Call && part > 0)?;
        let parameters = self.calls.signature(call);
        let parameter = match &call.parts[part] {
            Node { kind: Kind::Keyword, text, .. } => parameters.iter().find(|parameter| parameter.name == *text),
            _ => parameters.get(part - 1),
        };
        let hint = parameter.filter(|_| self.rng.usize(..4) == 0).and_then(|it| self.rng.choice(&it.hints));
        hint.or_else(|| self.material.argument(&slot(call, part), self.rng)).cloned()
    }

    fn of_same_program(&mut self, program: &Program, node: &Node, sites: &[Site]) -> Node {
        match self.rng.choice(sites).map(|site| program.at(site)) {
            Some(other) if other.is_text() && node.is_text() && node.text.len() < other.text.len() => {
                let words =
                    text::tokens(&other.text).into_iter().filter(|token| token.starts_with(char::is_alphanumeric));
                Node::leaf(node.kind, self.rng.choice(words.collect::<Vec<_>>()).unwrap_or_default())
            }
            Some(other) if other.kind == node.kind && other != node => other.clone(),
            _ => self.value(node, None),
        }
    }

    fn value(&mut self, node: &Node, like: Option<&Node>) -> Node {
        match node.kind {
            Kind::Bool => Node::leaf(Kind::Bool, if node.text == "True" { "False" } else { "True" }),
            Kind::Int | Kind::Float => self.number(node),
            Kind::Str | Kind::Bytes => {
                let like = like.filter(|like| like.is_text()).or_else(|| self.material.of_tests.texts.pick(self.rng));
                Node::leaf(node.kind, self.text(&node.text, like.map_or("", |like| &like.text)))
            }
            Kind::List | Kind::Tuple | Kind::Set | Kind::Dict => self.container(node, like),
            Kind::None => like.cloned().unwrap_or_else(|| self.anything()),
            _ => types::neighbour(node, self.rng),
        }
    }

    fn anything(&mut self) -> Node {
        let pools = [&self.hints.changed.any, &self.hints.nearby.any, &self.material.of_tests.any];
        let pool = pools[self.rng.usize(..pools.len())];
        pool.pick(self.rng).cloned().unwrap_or_else(|| Node::leaf(Kind::Int, 1))
    }

    fn container(&mut self, node: &Node, like: Option<&Node>) -> Node {
        let width = if node.kind == Kind::Dict { 2 } else { 1 };
        let mut items: Vec<Vec<Node>> = node.parts.chunks(width).map(<[Node]>::to_vec).collect();
        let (one, other) = (self.rng.usize(..items.len().max(1)), self.rng.usize(..=items.len()));
        let donor =
            like.filter(|like| like.kind == node.kind).and_then(|like| self.rng.choice(like.parts.chunks(width)));
        match (self.rng.usize(..10), donor) {
            (0..3, Some(item)) => items.insert(other, item.to_vec()),
            _ if items.is_empty() => items.push((0..width).map(|_| self.anything()).collect()),
            (0 | 3, _) => items.clear(),
            (4 | 5, _) => _ = items.remove(one),
            (6, _) => items.swap(one, other.saturating_sub(1)),
            (7, _) => {
                items =
                    items.iter().cycle().take(self.integer(3).clamp(0, MOST_ITEMS as i128) as usize).cloned().collect()
            }
            (choice, _) => {
                let mut item = items[one].clone();
                if choice > 1 {
                    item[0] = self.value(&item[0], None);
                }
                items.insert(other, item);
            }
        }
        Node::of(node.kind, items.concat())
    }

    /// Adds an argument that the signature or another test knows of, or drops one.
    fn change_arguments(&mut self, program: &mut Program) {
        let Some(site) = self.pick(&program.sites(|node| node.kind == Kind::Call)) else { return };
        let call = program.at_mut(&site);
        let positional = call.parts[1..].iter().take_while(|part| part.kind != Kind::Keyword).count();
        let unused = self.calls.signature(call).iter().enumerate().skip(positional);
        let parameter = self.rng.choice(unused.collect::<Vec<_>>());
        let known = self.material.keyword(call.last_name(), self.rng);
        let added = match (self.rng.usize(..8), parameter, known) {
            (0, ..) | (_, None, None) => {
                if call.parts.len() > 1 {
                    call.parts.remove(self.rng.usize(positional.max(1)..call.parts.len()));
                }
                return;
            }
            (1..4, _, Some(known)) | (_, None, Some(known)) => known.clone(),
            (_, Some((position, parameter)), _) => {
                let hint = self.rng.choice(&parameter.hints).cloned().unwrap_or_else(|| self.anything());
                let value = if self.rng.bool() { self.value(&hint, None) } else { hint };
                let is_next = position == positional && parameter.positional;
                if is_next && (!parameter.keyword || position == 0 || self.rng.usize(..4) == 0) {
                    return call.parts.insert(positional + 1, value);
                }
                if !parameter.keyword {
                    return;
                }
                Node::keyword(&parameter.name, value)
            }
        };
        call.parts.retain(|part| part.kind != Kind::Keyword || part.text != added.text);
        call.parts.push(added);
    }

    /// Drops or repeats a step, or does to an object what another test did to one like it.
    fn change_steps(&mut self, program: &mut Program) {
        let position = self.rng.usize(..program.steps.len());
        let id = program.steps.iter().map(|step| step.id).max().unwrap_or_default() + 1;
        let Step { id: object, node } = program.steps[position].clone();
        match self.rng.usize(..6) {
            _ if program.steps.len() >= MOST_STEPS => {}
            0 => *program = program.without(position).unwrap_or_else(|| program.clone()),
            1 if can_be_last(&node) => program.steps.insert(position + 1, Step { id, node }),
            choice => {
                let Some(mut node) = self.material.follow_up(node.last_name(), self.rng).cloned() else { return };
                node.walk_mut(&mut |node| node.step().into_iter().for_each(|_| node.text = object.to_string()));
                let end = program.steps.len();
                let at = if choice < 4 { end } else { self.rng.usize(position + 1..=end) };
                program.steps.insert(at, Step { id, node });
            }
        }
    }
}

/// A time is written as a call, and is varied as a whole too, to give it a zone.
fn is_time(node: &Node) -> bool {
    node.kind == Kind::Call && ["datetime", "time"].contains(&node.last_name())
}

/// A name that a test writes and then reads back must change in both places.
fn replace_everywhere(program: &mut Program, site: &Site, new: &Node) {
    let old = program.at(site).clone();
    for site in program.sites(|node| *node == old) {
        *program.at_mut(&site) = new.clone();
    }
}
