//! Rules on whether two outputs of a semantic behavior mean the same.
//!
//! Invariant: the engine has the last word. A model is asked only about wording, after everything
//! that can be checked here agrees, and no reply but a clear SAME lets a difference through.

mod facts;
mod model;
mod persona;
mod replay;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use model::Replies;
use model::{Finding, Wording};
use persona::Persona;
use replay::LedgerQuestion;

use crate::base::api::inspect::{self as api, Answer, JudgeTrial, Question};
use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::limits;
use crate::evidence::committed::Record;
use crate::evidence::committed::ledger::Ledger;
use crate::evidence::run::manifest::Asked;
use crate::settings::judge_spec::{self, JudgeKind};
use crate::values::json::Value;

#[derive(Clone)]
pub struct Judge {
    pub spec: String,
    /// None for a model, which the host asks.
    persona: Option<Persona>,
}

#[derive(Clone)]
pub struct Ruling {
    pub same: bool,
    pub model: String,
    pub reason: String,
    pub replayed: bool,
}

/// Where a model's rulings can come from.
pub struct RulingSources<'a> {
    pub ledger: &'a Ledger,
    pub asked: &'a Asked,
    pub replies: &'a Replies,
    /// A SAME counts only if it was given in this run. A DIFFERENT stays, or a retry could pass by luck.
    pub rejudge: bool,
    /// Texts and keys may go to this judge.
    pub may_ask: bool,
}

/// Why a semantic behavior was compared exactly.
pub enum Unavailable {
    NoJudge,
    /// A person has rejected a text that the judge let through.
    Overruled,
    NotAskedYet,
    NotPinned,
    /// What the judge or its host said.
    Trouble(String),
}

/// What came of judging, beyond the rulings themselves.
#[derive(Default)]
pub struct JudgeLog {
    /// Why some behavior got no ruling.
    pub unavailable: Option<Unavailable>,
    pub compared_exactly: Vec<String>,
    /// Behaviors whose recorded verdict differs from the fresh one.
    pub ledger_mismatch: Vec<String>,
    /// Ledger files that could not be replayed, with the cause.
    pub ledger_rejected: Vec<String>,
    /// Ledger files to write.
    pub entries: Vec<Change>,
    /// The keys of the rulings that came from new replies.
    pub answered: Vec<String>,
    /// The ledger keys that this comparison looked for.
    pub consulted: BTreeSet<String>,
    /// By id.
    pub questions: BTreeMap<String, Question>,
}

impl Judge {
    pub fn parse(spec: &str) -> Result<Self> {
        let persona = match judge_spec::parse(spec)? {
            JudgeKind::Editor => Some(Persona::Editor),
            JudgeKind::Lenient => Some(Persona::Lenient),
            JudgeKind::Strict => Some(Persona::Strict),
            JudgeKind::Model => None,
        };
        Ok(Self { spec: spec.into(), persona })
    }

    /// None if the judge cannot rule, which leaves the exact comparison standing.
    pub fn rule(
        &self,
        old: &Record,
        new: &Record,
        sources: &RulingSources,
        judge_log: &mut JudgeLog,
    ) -> Option<Ruling> {
        let case = LedgerQuestion::new(sources.ledger, &self.spec, old, new);
        let key = case.key().to_owned();
        judge_log.consulted.insert(key.clone());
        let wording = match self.rule_alone(&old.payload, &new.payload) {
            Ok(finding) => {
                let ruling = self.ruling(finding);
                if self.persona.is_some() {
                    case.record(&ruling, Some(persona::RULES_VERSION), judge_log);
                }
                return Some(ruling);
            }
            Err(wording) => wording,
        };
        let is_fresh = sources.asked.keys.contains(&key);
        if let Some(ruling) = case.replay(judge_log).filter(|ruling| is_fresh || !sources.rejudge || !ruling.same) {
            return Some(Ruling { replayed: !is_fresh, ..ruling });
        }
        match wording.weigh(sources.replies, &mut judge_log.questions) {
            Ok(finding) => {
                let ruling = self.ruling(finding);
                case.record(&ruling, None, judge_log);
                judge_log.answered.push(key);
                Some(ruling)
            }
            Err(trouble) => {
                let why = match trouble.or_else(|| sources.asked.trouble.clone()) {
                    Some(trouble) => Unavailable::Trouble(trouble),
                    None if sources.may_ask => Unavailable::NotAskedYet,
                    None => Unavailable::NotPinned,
                };
                judge_log.unavailable.get_or_insert(why);
                judge_log.compared_exactly.push(new.name.clone());
                None
            }
        }
    }

    /// What the engine can say by itself, or else what is left for a model.
    fn rule_alone(&self, old: &Value, new: &Value) -> std::result::Result<Finding, Wording> {
        let Some(persona) = self.persona else { return model::screen(old, new) };
        let same = persona.finds_same(old, new, limits::DEPTH);
        Ok(Finding { same, reason: persona.reason(same).into() })
    }

    fn ruling(&self, Finding { same, reason }: Finding) -> Ruling {
        Ruling { same, model: self.spec.clone(), reason, replayed: false }
    }
}

pub fn try_judge(spec: &str, pairs: Vec<(String, String)>, answers: Vec<Answer>) -> Result<JudgeTrial> {
    let (judge, replies, mut questions) = (Judge::parse(spec)?, Replies::new(answers), BTreeMap::new());
    let rule = |(old, new): (String, String)| {
        let (Finding { same, reason }, by_engine) = match judge.rule_alone(&old.into(), &new.into()) {
            Ok(finding) => (finding, true),
            Err(wording) => {
                let weighed = wording.weigh(&replies, &mut questions);
                (weighed.map_err(|trouble| trouble.unwrap_or_else(|| "the judge was not asked".into()))?, false)
            }
        };
        Ok(api::Ruling { same, reason, by_engine })
    };
    let rulings = pairs.into_iter().map(rule).collect();
    Ok(JudgeTrial { rulings, questions: questions.into_values().collect() })
}
