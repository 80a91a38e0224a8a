//! Rules on whether two outputs of a semantic behavior mean the same.

mod ledger;
mod persona;

pub use ledger::{FOLDER as LEDGER_FOLDER, LEGACY_FILE as LEGACY_LEDGER, Ledger};
use persona::Persona;

use crate::api::store::Change;
use crate::committed::Record;
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone)]
pub struct Judge {
    pub spec: String,
    /// None for a model, whose rulings come from the ledger.
    persona: Option<Persona>,
}

#[derive(Clone)]
pub struct Ruling {
    pub same: bool,
    pub model: String,
    pub reason: String,
    pub replayed: bool,
}

/// What came of judging, beyond the rulings themselves.
#[derive(Default)]
pub struct Proceedings {
    /// Why some behavior got no ruling.
    pub unavailable: Option<String>,
    pub compared_exactly: Vec<String>,
    /// Behaviors whose recorded verdict differs from the fresh one.
    pub ledger_mismatch: Vec<String>,
    /// Ledger files that could not be replayed, with the cause.
    pub ledger_rejected: Vec<String>,
    /// Ledger files to write.
    pub entries: Vec<Change>,
}

impl Judge {
    pub fn parse(spec: &str) -> Result<Self> {
        let persona = match spec.split_once(':') {
            Some(("persona", "editor")) => Some(Persona::Editor),
            Some(("persona", "lenient")) => Some(Persona::Lenient),
            Some(("persona", "strict")) => Some(Persona::Strict),
            Some(("anthropic", model)) if !model.is_empty() => None,
            _ => {
                return Err(Error::new(ErrorKind::BadConfig, format!("{spec:?} is not a judge"))
                    .hint("use persona:editor, persona:lenient, persona:strict or anthropic:MODEL"));
            }
        };
        Ok(Self { spec: spec.into(), persona })
    }

    /// None if the judge cannot rule, which leaves the exact comparison standing.
    pub fn rule(&self, old: &Record, new: &Record, ledger: &Ledger, proceedings: &mut Proceedings) -> Option<Ruling> {
        let case = ledger.case(&self.spec, old, new);
        let Some(persona) = self.persona else {
            let ruling = case.replay(proceedings);
            if ruling.is_none() {
                proceedings.unavailable.get_or_insert_with(|| {
                    format!("the ledger has no ruling of {}, and this version does not call models", self.spec)
                });
                proceedings.compared_exactly.push(new.name.clone());
            }
            return ruling;
        };
        let same = persona.finds_same(&old.payload, &new.payload);
        let ruling = Ruling { same, model: self.spec.clone(), reason: persona.reason(same).into(), replayed: false };
        case.record(&ruling, persona::RULES_VERSION, proceedings);
        Some(ruling)
    }
}
