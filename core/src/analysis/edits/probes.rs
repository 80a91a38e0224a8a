//! The places that must report when they are reached, and what each report means.

use std::collections::BTreeMap;

use serde_json::json;

use crate::base::api::compare::Side;
use crate::evidence::calls::ProbeId;
use crate::evidence::calls::outline::Statement;
use crate::evidence::run::position::Position;

#[derive(Default)]
pub struct Probe {
    /// The changed lines that it is.
    pub executes: Vec<usize>,
    /// The changed lines that it depends on, if those ran on import.
    pub reads: Vec<usize>,
    /// On the base: the edit that changed or deleted it.
    pub replaced_by: Option<usize>,
    /// The edit whose function it is in.
    pub guides: Option<usize>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    Statement {
        side: Side,
        file: String,
        line: u32,
        column: u32,
    },
    DataFile(String),
    /// A name that a recorded call uses itself. The engine sees that without the host.
    Name(String),
}

/// A statement of the working tree that reads what changed lines define.
pub struct Reader<'a> {
    pub file: &'a str,
    pub position: Position,
    pub reads: &'a [usize],
}

#[derive(Default)]
pub struct Probes {
    probes: Vec<Probe>,
    ids: BTreeMap<Spot, ProbeId>,
}

impl Probes {
    pub fn at(&mut self, side: Side, file: &str, statement: &Statement) -> &mut Probe {
        self.on(Spot::Statement { side, file: file.into(), line: statement.line, column: statement.column })
    }

    pub fn on_open(&mut self, file: &str) -> &mut Probe {
        self.on(Spot::DataFile(file.into()))
    }

    pub fn on_name(&mut self, name: &str) -> &mut Probe {
        self.on(Spot::Name(name.into()))
    }

    fn on(&mut self, spot: Spot) -> &mut Probe {
        let id = *self.ids.entry(spot).or_insert(self.probes.len() as ProbeId) as usize;
        if id == self.probes.len() {
            self.probes.push(Probe::default());
        }
        &mut self.probes[id]
    }

    pub fn get(&self, id: ProbeId) -> Option<&Probe> {
        self.probes.get(id as usize)
    }

    pub fn of_name(&self, name: &str) -> Option<ProbeId> {
        self.ids.get(&Spot::Name(name.into())).copied()
    }

    pub fn readers(&self) -> impl Iterator<Item = Reader<'_>> {
        self.ids.iter().filter_map(|(spot, &id)| {
            let Spot::Statement { side: Side::Now, file, line, column } = spot else { return None };
            Some(Reader { file, position: Position::Statement(*line, *column), reads: &self.probes[id as usize].reads })
        })
    }

    pub fn job(&self, of_side: Side) -> serde_json::Value {
        let (mut statements, mut data) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (spot, &id) in &self.ids {
            match spot {
                Spot::Statement { side, file, line, column } if *side == of_side => {
                    let probe = &self.probes[id as usize];
                    // A reader guides too: it holds the comparison with a changed threshold.
                    let guides = probe.guides.is_some() || !probe.reads.is_empty();
                    statements.entry(file).or_default().push(json!([line, column, id, guides]));
                }
                Spot::DataFile(file) => _ = data.insert(file, id),
                _ => {}
            }
        }
        json!({ "probes": statements, "data": data })
    }
}
