//! Reads what a command agent printed: plain text, or the JSON of `codex exec --json` or `claude -p`.

use nightward_models::{Tokens, Trouble};
use nightward_process::{Ending, Finished};
use serde_json::Value;

use super::Reply;
use crate::record::tail;

/// `EX_TEMPFAIL` of sysexits.h.
const TRY_LATER: i32 = 75;
/// What a shell exits with for a program that is missing or cannot be run.
const NOT_STARTED: [i32; 2] = [126, 127];

pub fn read_output(finished: &Finished) -> Reply {
    let whole = serde_json::from_str::<Value>(&finished.stdout).ok();
    let by_line = || {
        finished.stdout.lines().filter(|line| line.starts_with('{')).filter_map(|line| serde_json::from_str(line).ok())
    };
    let events: Vec<Value> =
        whole.map_or_else(|| by_line().collect(), |one| one.as_array().cloned().unwrap_or(vec![one]));
    let plain = || Reply { text: Ok(finished.stdout.clone()), tokens: None, cost: None };
    let mut reply = claude(&events).or_else(|| codex(&events)).unwrap_or_else(plain);
    let problem = format!("the agent {}: {}", finished.ending, tail(finished.stderr.trim(), 5));
    let problem = problem.trim_end_matches(": ").to_owned();
    match finished.ending {
        Ending::Exited(0) => {}
        Ending::Exited(_) if reply.text.is_err() => {}
        Ending::Exited(TRY_LATER) => reply.text = Err(Trouble::Outage(problem)),
        Ending::Exited(code) if NOT_STARTED.contains(&code) => reply.text = Err(Trouble::Denied(problem)),
        _ => reply.text = Err(Trouble::Unusable(problem)),
    }
    reply
}

/// The first of `inputs` must be there.
fn tokens(usage: &Value, inputs: &[&str], output: &str) -> Tokens {
    usage[inputs[0]]
        .as_u64()
        .map(|_| inputs.iter().filter_map(|key| usage[key].as_u64()).sum())
        .zip(usage[output].as_u64())
}

fn total(usages: impl Iterator<Item = Tokens>) -> Tokens {
    usages.flatten().reduce(|so_far, more| (so_far.0 + more.0, so_far.1 + more.1))
}

fn claude(events: &[Value]) -> Option<Reply> {
    let result = events.iter().rfind(|event| event["type"] == "result" && event["subtype"].is_string())?;
    // Only `modelUsage` counts subagents.
    let by_model = result["modelUsage"].as_object().into_iter().flatten();
    let by_model = by_model.map(|(_, usage)| {
        tokens(usage, &["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"], "outputTokens")
    });
    let own = tokens(
        &result["usage"],
        &["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"],
        "output_tokens",
    );
    let said =
        result["result"].as_str().map_or_else(|| format!("{} {}", result["subtype"], result["errors"]), str::to_owned);
    let text = match result["api_error_status"].as_u64() {
        _ if result["is_error"] != true && result["subtype"] == "success" => Ok(said),
        Some(408 | 429 | 500..) => Err(Trouble::Outage(said)),
        Some(401..=404) => Err(Trouble::Denied(said)),
        _ => Err(classify(said)),
    };
    Some(Reply { text, tokens: total(by_model).or(own), cost: result["total_cost_usd"].as_f64() })
}

fn codex(events: &[Value]) -> Option<Reply> {
    let of_type =
        |wanted: &'static [&str]| events.iter().filter(move |event| wanted.iter().any(|kind| event["type"] == *kind));
    of_type(&["thread.started", "turn.started", "turn.completed", "turn.failed"]).next()?;
    let tokens =
        total(of_type(&["turn.completed"]).map(|turn| tokens(&turn["usage"], &["input_tokens"], "output_tokens")));
    let answer = of_type(&["item.completed"]).rfind(|event| event["item"]["type"] == "agent_message");
    let text = match of_type(&["turn.completed", "turn.failed", "error"]).next_back() {
        Some(last) if last["type"] == "turn.completed" => {
            Ok(answer.and_then(|it| it["item"]["text"].as_str()).unwrap_or_default().into())
        }
        Some(last) => Err(classify(
            last["error"]["message"].as_str().or(last["message"].as_str()).unwrap_or("codex failed").into(),
        )),
        None => Err(Trouble::Unusable("codex did not finish its turn".into())),
    };
    Some(Reply { text, tokens, cost: None })
}

/// These programs give no status for most errors, only words.
fn classify(message: String) -> Trouble {
    let has = |words: &[&str]| words.iter().any(|word| message.to_lowercase().contains(word));
    if has(&["unauthorized", "api key", "log in", "login", "credit balance"]) {
        Trouble::Denied(message)
    } else if has(&[
        "usage limit",
        "rate limit",
        "hit your limit",
        "overloaded",
        "capacity",
        "connect",
        "high demand",
        "status 5",
        "429",
    ]) {
        Trouble::Outage(message)
    } else {
        Trouble::Unusable(message)
    }
}
