//! Decides whether two outcomes differ for a caller, and in what way.

use crate::evidence::calls::outcome::{Outcome, Raised, State};

/// What differs, from the most telling to the least.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Result,
    NowRaises,
    NoLongerRaises,
    NeverReturns,
    Arguments,
    Files,
    Printed,
    Warnings,
    ErrorClass,
    ErrorMessage,
}

impl Way {
    pub fn is_between_errors(&self) -> bool {
        matches!(self, Self::ErrorClass | Self::ErrorMessage)
    }
}

/// The base must be this many times faster than the limit, for a timeout to be more than a slow call.
const TIMEOUT_MARGIN: u64 = 20;

pub struct Pair {
    pub before: Outcome,
    pub now: Outcome,
}

impl Pair {
    /// `imports` is how many lines of imports the program has.
    pub fn way(&self, imports: usize, millis: u32) -> Option<Way> {
        let Self { before, now } = self;
        // A name that one side lacks is for the tests to find, which know where it should come from.
        let failed_import = |outcome: &Outcome| {
            outcome.raised.as_ref().and_then(|raised| raised.line).is_some_and(|line| (2..2 + imports).contains(&line))
        };
        if before.state != State::Done || failed_import(before) || failed_import(now) {
            return None;
        }
        match now.state {
            State::Done => difference(before, now),
            State::Timeout if before.micros * TIMEOUT_MARGIN < u64::from(millis) * 1000 => Some(Way::NeverReturns),
            _ => None,
        }
    }

    /// Whether each side did the same again.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let is_same =
            |a: &Outcome, b: &Outcome| a.state == b.state && (a.state != State::Done || difference(a, b).is_none());
        is_same(&self.before, &earlier.before) && is_same(&self.now, &earlier.now)
    }

    pub fn hits(&self) -> Vec<u32> {
        [&self.before.hits[..], &self.now.hits].concat()
    }
}

fn difference(before: &Outcome, now: &Outcome) -> Option<Way> {
    let of_ending = match (&before.raised, &now.raised) {
        (None, None) => (before.result != now.result).then_some(Way::Result),
        (None, Some(_)) => Some(Way::NowRaises),
        (Some(_), None) => Some(Way::NoLongerRaises),
        (Some(before), Some(now)) => between_errors(before, now),
    };
    let of_effects = [
        (before.watched != now.watched, Way::Arguments),
        (before.files != now.files, Way::Files),
        (before.printed != now.printed, Way::Printed),
        (before.warnings != now.warnings, Way::Warnings),
    ];
    of_ending.or(of_effects.into_iter().find(|(differs, _)| *differs).map(|(_, way)| way))
}

/// The interpreter's own messages name local variables and private helpers, which are no behavior.
fn between_errors(before: &Raised, now: &Raised) -> Option<Way> {
    if before.class != now.class {
        Some(Way::ErrorClass)
    } else if before.message != now.message && (before.deliberate || now.deliberate) {
        Some(Way::ErrorMessage)
    } else {
        None
    }
}
