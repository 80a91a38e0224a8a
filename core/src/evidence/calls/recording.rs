//! What the tests did: how each ended, and the calls that they made.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::ProbeId;
use super::node::{Kind, Node};

/// The scope of steps that outlive a test.
pub const SHARED: u64 = 0;

#[derive(Deserialize)]
pub struct Step {
    id: u64,
    pub node: Node,
    pub scope: u64,
    #[serde(default)]
    pub hits: Vec<ProbeId>,
    #[serde(default)]
    pub raised: bool,
    #[serde(default)]
    pub micros: u64,
    /// Which recording it is from. Steps of two processes have nothing to do with each other.
    #[serde(skip)]
    pub process: usize,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    pub positional: bool,
    pub keyword: bool,
    #[serde(default)]
    pub hints: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Deserialize)]
pub struct Test {
    pub id: String,
    pub file: String,
    pub line: Option<u32>,
    pub outcome: Ending,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub hits: Vec<ProbeId>,
}

#[derive(Clone, Deserialize)]
pub struct Foreign {
    pub module: String,
    pub file: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Step(Step),
    Signature {
        id: u64,
        parameters: Vec<Parameter>,
    },
    Test(Test),
    Loaded {
        #[serde(default)]
        hits: Vec<ProbeId>,
    },
    Foreign(Foreign),
    Finished {},
}

/// The calls of every run so far. In nodes, steps and signatures are named by their index here.
#[derive(Default)]
pub struct Calls {
    pub steps: Vec<Step>,
    pub signatures: Vec<Vec<Parameter>>,
    processes: usize,
}

/// One run of the tests.
#[derive(Default)]
pub struct Tested {
    pub tests: BTreeMap<String, Test>,
    /// The probes that ran outside any test.
    pub loaded: BTreeSet<ProbeId>,
    pub foreign: Option<Foreign>,
    pub is_finished: bool,
}

impl Calls {
    pub fn read(&mut self, recordings: &[String]) -> Tested {
        let mut tested = Tested { is_finished: !recordings.is_empty(), ..Tested::default() };
        for recording in recordings {
            self.processes += 1;
            let (mut steps, mut signatures) = (BTreeMap::new(), BTreeMap::new());
            let mut is_finished = false;
            // A process that was killed may leave half a line, and then has no last line either.
            for line in recording.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                match line {
                    Line::Step(step) => self.add_step(step, &mut steps, &signatures),
                    Line::Signature { id, mut parameters } => {
                        for parameter in &mut parameters {
                            parameter.hints.retain(|hint| hint.is_well_formed() && hint.steps_used().is_empty());
                        }
                        signatures.insert(id.to_string(), self.signatures.len());
                        self.signatures.push(parameters);
                    }
                    Line::Test(test) => _ = tested.tests.insert(test.id.clone(), test),
                    Line::Loaded { hits } => tested.loaded.extend(hits),
                    Line::Foreign(foreign) => tested.foreign = Some(foreign),
                    Line::Finished {} => is_finished = true,
                }
            }
            tested.is_finished &= is_finished;
        }
        tested
    }

    /// A step that needs one which was not recorded is of no use.
    fn add_step(&mut self, mut step: Step, steps: &mut BTreeMap<String, usize>, signatures: &BTreeMap<String, usize>) {
        let mut is_usable = step.node.is_well_formed();
        step.node.walk_mut(&mut |node| match node.kind {
            Kind::Step | Kind::End => match steps.get(&node.text) {
                Some(index) => node.text = index.to_string(),
                None => is_usable = false,
            },
            Kind::Call => node.text = signatures.get(&node.text).map(usize::to_string).unwrap_or_default(),
            _ => {}
        });
        if is_usable {
            steps.insert(step.id.to_string(), self.steps.len());
            self.steps.push(Step { process: self.processes, ..step });
        }
    }

    pub fn signature(&self, call: &Node) -> &[Parameter] {
        let index = call.text.parse::<usize>().ok();
        index.and_then(|index| self.signatures.get(index)).map_or(&[], Vec::as_slice)
    }
}
