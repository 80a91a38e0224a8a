//! What `nightward compare` found about the edit of one task.

use serde::{Deserialize, Serialize};

use super::{Secrets, cut};

const MOST_DIFFERENCES: usize = 20;
const MOST_LINES: usize = 200;
const TEXT_CHARS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Differs,
    NoneFound,
    CouldNotTell,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Difference {
    pub file: String,
    pub line: u32,
    pub call: String,
    pub before: String,
    pub now: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Doubt {
    /// Or the kind of its error. Empty where `compare` did not run.
    #[serde(default)]
    pub code: String,
    pub message: String,
}

/// The keys are those of `compare --json`, but for `left_out`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub conclusion: Conclusion,
    pub differences: Vec<Difference>,
    pub unreached: Vec<Place>,
    pub doubt: Option<Doubt>,
    /// How many differences and lines were beyond the limits.
    #[serde(default)]
    pub left_out: usize,
}

impl Comparison {
    pub fn not_made(code: &str, why: &str) -> Self {
        let doubt = Some(Doubt { code: code.into(), message: why.into() });
        Self {
            conclusion: Conclusion::CouldNotTell,
            differences: Vec::new(),
            unreached: Vec::new(),
            doubt,
            left_out: 0,
        }
    }

    pub fn why_unchecked(&self) -> Option<&str> {
        let doubt = self.doubt.as_ref().map_or("no reason was given", |doubt| &doubt.message);
        if self.conclusion == Conclusion::CouldNotTell { Some(doubt) } else { None }
    }

    /// Short enough for the state, and with no secret.
    pub fn tidied(mut self, secrets: &Secrets) -> Self {
        let count = |it: &Self| it.differences.len() + it.unreached.len();
        let all = count(&self);
        self.differences.truncate(MOST_DIFFERENCES);
        self.unreached.truncate(MOST_LINES);
        self.left_out = all - count(&self);
        let texts = self.differences.iter_mut().flat_map(|it| [&mut it.call, &mut it.before, &mut it.now]);
        for text in texts.chain(self.doubt.iter_mut().map(|doubt| &mut doubt.message)) {
            *text = cut(&secrets.mask(text), TEXT_CHARS);
        }
        self
    }
}
