//! Enters each call in the ledger, and holds the night to its budget.

use nightward_models::{Tokens, Trouble, USUAL_MAX_TOKENS};

use super::routing::Turn;
use super::{Night, spent};
use crate::agent::Reply;
use crate::config::{Agent, Backend};
use crate::error::Result;
use crate::record::{Call, Role, Usage};

const BYTES_IN_A_TOKEN: u64 = 4;

impl Night<'_> {
    /// `files` is where its prompt and its reply are kept.
    pub(super) fn begin_call(&mut self, turn: &Turn, agent: &Agent, prompt: &str, files: &str) -> Result<()> {
        let (budget, used) = (&self.config.budget, self.state.usage.plus(self.state.estimated()));
        spent("max_tokens", used.reported_tokens() as f64, budget.max_tokens.map(|limit| limit as f64))?;
        spent("max_cost_usd", used.cost_usd, budget.max_cost_usd)?;
        self.may_go_on()?;
        let call = Call {
            task: self.state.task(&turn.task.id).map(|task| task.id.clone()),
            attempt: turn.retries + 1,
            role: self.role(turn),
            agent: agent.id.clone(),
            files: files.into(),
            usage: Usage::of_call(None, None),
            estimate: Some(self.estimate(agent, prompt)),
        };
        self.state.calls.push(call);
        self.save()
    }

    pub(super) fn role(&self, turn: &Turn) -> Role {
        let stage = self.config.stages.iter().find(|stage| stage.id == turn.stage_id);
        if stage.is_some_and(|stage| stage.work.judges()) { Role::Evaluator } else { Role::Builder }
    }

    /// The prompt and the longest reply, or what the agent's dearest call so far used, if that is more.
    fn estimate(&self, agent: &Agent, prompt: &str) -> Usage {
        let limit = if let Backend::Model(model) = &agent.backend { model.max_tokens } else { None };
        let input = prompt.len() as u64 / BYTES_IN_A_TOKEN;
        let least = Tokens { input, output: limit.unwrap_or(USUAL_MAX_TOKENS), ..Tokens::default() };
        let earlier = || self.state.calls.iter().filter(|call| call.agent == agent.id).map(|call| call.usage);
        let tokens = earlier()
            .map(|usage| Tokens { input: usage.input_tokens, output: usage.output_tokens, ..Tokens::default() })
            .chain([least])
            .max_by_key(|tokens| tokens.input.saturating_add(tokens.output));
        let costs = earlier().filter_map(|usage| usage.cost()).chain(agent.prices.map(|prices| prices.cost(least)));
        Usage::of_call(tokens, costs.reduce(f64::max))
    }

    pub(super) fn end_call(&mut self, agent: &Agent, reply: &Reply) -> Result<()> {
        let call = self.state.calls.pop().unwrap_or_default();
        let was_refused = matches!(reply.text, Err(Trouble::Outage(_) | Trouble::Denied(_)));
        if was_refused && reply.tokens.is_none() {
            return self.save();
        }
        let cost = reply.cost.or(reply.tokens.zip(agent.prices).map(|(tokens, prices)| prices.cost(tokens)));
        let usage = Usage::of_call(reply.tokens, cost);
        let estimate = call.estimate.filter(|_| reply.is_cut_off && reply.tokens.is_none());
        let (budget, counted) = (&self.config.budget, estimate.unwrap_or(usage));
        for (key, is_blind) in [
            ("max_tokens", budget.max_tokens.is_some() && counted.tokens().is_none()),
            ("max_cost_usd", budget.max_cost_usd.is_some() && counted.cost().is_none()),
        ] {
            if is_blind {
                self.warn_once(format!(
                    "`budget.{key}` cannot count {}: its usage or its prices are unknown",
                    agent.id
                ));
            }
        }
        self.state.calls.push(Call { usage, estimate, ..call });
        self.save()
    }
}
