//! A few recorded steps that can run without their test. The last one is the call that is compared.

use crate::evidence::calls::node::{Kind, Node};

/// What recordings call a test's temporary folder.
const TEMPORARY_FOLDER: &str = "temporary";

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What `step` nodes call it.
    pub id: usize,
    pub node: Node,
}

/// It has at least one step, and each uses only earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub steps: Vec<Step>,
}

/// Where a node is: its step, and the index of each part on the way down.
#[derive(Clone)]
pub struct Site {
    pub step: usize,
    pub path: Vec<usize>,
}

impl Program {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        self.steps.iter().for_each(|step| step.node.walk(visit));
    }

    /// About its length as text.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |node| {
            size += 3 + if matches!(node.kind, Kind::Call | Kind::Step) { 0 } else { node.text.len() }
        });
        size
    }

    pub fn has_input(&self) -> bool {
        self.steps.iter().any(|step| step.node.any(&|node| node.is_scalar() || node.is_container()))
    }

    pub fn at(&self, site: &Site) -> &Node {
        site.path.iter().fold(&self.steps[site.step].node, |node, &part| &node.parts[part])
    }

    pub fn at_mut(&mut self, site: &Site) -> &mut Node {
        site.path.iter().fold(&mut self.steps[site.step].node, |node, &part| &mut node.parts[part])
    }

    pub fn with(&self, site: &Site, node: Node) -> Self {
        let mut changed = self.clone();
        *changed.at_mut(site) = node;
        changed
    }

    /// The nodes that pass `test`, but not the names under which credentials and patches are looked up.
    pub fn sites(&self, test: impl Fn(&Node) -> bool) -> Vec<Site> {
        let mut sites = Vec::new();
        for (step, Step { node, .. }) in self.steps.iter().enumerate() {
            collect_sites(node, &mut Site { step, path: Vec::new() }, &test, &mut sites);
        }
        sites
    }

    /// Without that step and all that need it. None if the last one does.
    pub fn without(&self, position: usize) -> Option<Self> {
        let mut gone = vec![self.steps[position].id];
        let mut steps = Vec::new();
        for step in &self.steps {
            if gone.contains(&step.id) || step.node.steps_used().iter().any(|used| gone.contains(used)) {
                gone.push(step.id);
            } else {
                steps.push(step.clone());
            }
        }
        (!gone.contains(&self.steps[self.steps.len() - 1].id)).then_some(Self { steps })
    }

    /// With that step as the last. None if it is nothing to compare.
    pub fn up_to(&self, position: usize) -> Option<Self> {
        can_be_last(&self.steps[position].node).then(|| Self { steps: self.steps[..=position].to_vec() })
    }

    /// Callers cannot rely on what a leading underscore marks, so no example may use it.
    pub fn is_public(&self) -> bool {
        let is_private = |name: &str| name.starts_with('_') && !(name.starts_with("__") && name.ends_with("__"));
        let names_private = |node: &Node| match node.kind {
            Kind::Attribute | Kind::Import => node.text.split(['.', ':']).any(is_private),
            Kind::Call => node.parts.iter().any(|part| part.kind == Kind::Keyword && is_private(&part.text)),
            _ => false,
        };
        !self.steps.iter().any(|step| step.node.any(&names_private))
    }
}

pub fn can_be_last(node: &Node) -> bool {
    !matches!(node.kind, Kind::With | Kind::End | Kind::Definition | Kind::Source)
}

fn collect_sites(node: &Node, site: &mut Site, test: &impl Fn(&Node) -> bool, sites: &mut Vec<Site>) {
    let is_lookup = node.kind == Kind::Index && node.last_name() == "environ";
    let is_patch =
        node.kind == Kind::Call && ["patch", "setattr", "setenv", "delenv", "mkdir"].contains(&node.last_name());
    // Its folder is made by one step and named by others.
    let is_temporary = node.kind == Kind::Str && node.text == TEMPORARY_FOLDER;
    if is_lookup || is_patch || is_temporary {
        return;
    }
    if test(node) {
        sites.push(site.clone());
    }
    for (index, part) in node.parts.iter().enumerate() {
        site.path.push(index);
        collect_sites(part, site, test, sites);
        site.path.pop();
    }
}
