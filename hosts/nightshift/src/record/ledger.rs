//! The record of calls to agents. Every figure of tokens and cost is a sum over it.

use nightward_models::Tokens;
use serde::{Deserialize, Serialize};

use super::State;

/// The sums cover only the calls that reported them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    pub calls_without_tokens: u32,
    pub calls_without_cost: u32,
}

impl Usage {
    pub fn of_call(tokens: Option<Tokens>, cost: Option<f64>) -> Self {
        Self {
            calls: 1,
            input_tokens: tokens.map_or(0, |tokens| tokens.input),
            output_tokens: tokens.map_or(0, |tokens| tokens.output),
            cost_usd: rounded_cost(cost.unwrap_or_default().max(0.0)),
            calls_without_tokens: tokens.is_none().into(),
            calls_without_cost: cost.is_none().into(),
        }
    }

    pub fn plus(self, more: Self) -> Self {
        Self {
            calls: self.calls + more.calls,
            input_tokens: self.input_tokens.saturating_add(more.input_tokens),
            output_tokens: self.output_tokens.saturating_add(more.output_tokens),
            cost_usd: rounded_cost(self.cost_usd + more.cost_usd),
            calls_without_tokens: self.calls_without_tokens + more.calls_without_tokens,
            calls_without_cost: self.calls_without_cost + more.calls_without_cost,
        }
    }

    pub fn reported_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn tokens(&self) -> Option<u64> {
        if self.calls_without_tokens == 0 { Some(self.reported_tokens()) } else { None }
    }

    pub fn cost(&self) -> Option<f64> {
        if self.calls_without_cost == 0 { Some(self.cost_usd) } else { None }
    }
}

/// Makes a sum the same in whichever order it is added up, and never minus zero.
pub fn rounded_cost(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9 + 0.0
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Builder,
    Evaluator,
}

/// It is entered before the agent is asked, so that a kill cannot lose it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// None for a round that looks for gaps.
    pub task: Option<String>,
    /// From 1. What was spent before a task started over counts toward its first attempt.
    pub attempt: usize,
    pub role: Role,
    pub agent: String,
    /// From the run's folder, and without the endings `.prompt.md` and `.reply.txt`.
    pub files: String,
    pub usage: Usage,
    /// What the budget takes it to have used, as long as it has not ended by itself.
    pub estimate: Option<Usage>,
}

impl State {
    /// Brings the sums of the run, of each attempt and of planning up to date.
    pub fn sum_calls(&mut self) {
        (self.usage, self.planning.builder) = Default::default();
        for attempt in self.tasks.iter_mut().flat_map(|task| &mut task.attempts) {
            (attempt.builder, attempt.evaluator) = Default::default();
        }
        for call in &self.calls {
            let task = self.tasks.iter_mut().find(|task| Some(&task.id) == call.task.as_ref());
            let sum = match task.and_then(|task| task.attempts.get_mut(call.attempt.saturating_sub(1))) {
                Some(attempt) if call.role == Role::Evaluator => &mut attempt.evaluator,
                Some(attempt) => &mut attempt.builder,
                None => &mut self.planning.builder,
            };
            *sum = sum.plus(call.usage);
            self.usage = self.usage.plus(call.usage);
        }
    }

    pub fn estimated(&self) -> Usage {
        self.calls.iter().filter_map(|call| call.estimate).fold(Usage::default(), Usage::plus)
    }

    /// Release 0.4.0 kept only the sums. Each becomes one entry.
    pub(super) fn enter_sums_as_calls(&mut self) {
        let mut calls = vec![Call { usage: self.planning.builder, ..Call::default() }];
        for task in &self.tasks {
            for (attempt, sums) in (1..).zip(&task.attempts) {
                for (role, usage) in [(Role::Builder, sums.builder), (Role::Evaluator, sums.evaluator)] {
                    calls.push(Call { task: Some(task.id.clone()), attempt, role, usage, ..Call::default() });
                }
            }
        }
        calls.retain(|call| call.usage.calls > 0);
        self.calls = calls;
    }
}
