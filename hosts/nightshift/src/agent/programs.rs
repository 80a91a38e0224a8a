//! Reads what a command agent printed: plain text, or the JSON of `codex exec --json` or `claude -p`.

use nightward_models::{Tokens, Trouble};
use nightward_process::{Ending, Finished};
use serde_json::Value;

use super::Reply;
use super::failures::classify;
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
    let plain = || Reply { text: Ok(finished.stdout.clone()), tokens: None, cost: None, is_cut_off: false };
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
    Reply { is_cut_off: !matches!(finished.ending, Ending::Exited(_)), ..reply }
}

fn total(usages: impl Iterator<Item = Option<Tokens>>) -> Option<Tokens> {
    usages.flatten().reduce(Tokens::plus)
}

fn claude(events: &[Value]) -> Option<Reply> {
    let result = events.iter().rfind(|event| event["type"] == "result" && event["subtype"].is_string())?;
    // Only `modelUsage` counts subagents.
    let by_model = result["modelUsage"].as_object().into_iter().flatten();
    let keys = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
    let by_model = by_model.map(|(_, usage)| Tokens::with_cache_apart(usage, keys));
    let tokens = total(by_model).or_else(|| Tokens::of_anthropic(&result["usage"]));
    let said =
        result["result"].as_str().map_or_else(|| format!("{} {}", result["subtype"], result["errors"]), str::to_owned);
    let text = if result["is_error"] != true && result["subtype"] == "success" {
        Ok(said)
    } else {
        let code = events.iter().rfind(|event| event["type"] == "assistant").and_then(|event| event["error"].as_str());
        Err(classify(said, result["api_error_status"].as_u64(), code))
    };
    Some(Reply { text, tokens, cost: result["total_cost_usd"].as_f64(), is_cut_off: false })
}

fn tokens_of_codex(usage: &Value) -> Option<Tokens> {
    let count = |key: &str| usage[key].as_u64();
    Some(Tokens {
        input: count("input_tokens")?,
        output: count("output_tokens")?,
        read_from_cache: count("cached_input_tokens").unwrap_or(0),
        written_to_cache: count("cache_write_input_tokens").unwrap_or(0),
    })
}

fn codex(events: &[Value]) -> Option<Reply> {
    let of_type =
        |wanted: &'static [&str]| events.iter().filter(move |event| wanted.iter().any(|kind| event["type"] == *kind));
    of_type(&["thread.started", "turn.started", "turn.completed", "turn.failed"]).next()?;
    let tokens = total(of_type(&["turn.completed"]).map(|turn| tokens_of_codex(&turn["usage"])));
    let answer = of_type(&["item.completed"]).rfind(|event| event["item"]["type"] == "agent_message");
    let text = match of_type(&["turn.completed", "turn.failed", "error"]).next_back() {
        Some(last) if last["type"] == "turn.completed" => {
            Ok(answer.and_then(|it| it["item"]["text"].as_str()).unwrap_or_default().into())
        }
        Some(last) => Err(classify(
            last["error"]["message"].as_str().or(last["message"].as_str()).unwrap_or("codex failed").into(),
            None,
            None,
        )),
        None => Err(Trouble::Unusable("codex did not finish its turn".into())),
    };
    Some(Reply { text, tokens, cost: None, is_cut_off: false })
}
