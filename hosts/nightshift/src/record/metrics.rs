//! `metrics.json`, in the shape that AgentForge's dashboard reads. What was not reported is null.

use nightshift_text::queue::Task;
use serde_json::{Map, Value, json};

use super::ledger::rounded_cost;
use super::{Attempt, State, TaskRecord, TaskState};

fn id(text: &str) -> Value {
    text.parse::<u64>().map_or_else(|_| text.into(), Value::from)
}

fn attempt((index, attempt): (usize, &Attempt)) -> Value {
    let mut entry = spending(attempt);
    entry["iteration"] = json!(index + 1);
    entry["score"] = json!(attempt.score);
    entry["scored"] = json!(attempt.given_score().is_some());
    entry["feedback"] = json!(attempt.feedback);
    entry
}

fn spending(attempt: &Attempt) -> Value {
    let both = attempt.builder.plus(attempt.evaluator);
    json!({
        "tokens_coder": attempt.builder.tokens(),
        "tokens_evaluator": attempt.evaluator.tokens(),
        "cost_usd": both.cost(),
        "duration_sec": attempt.seconds,
        "at_least": {
            "tokens_coder": attempt.builder.reported_tokens(),
            "tokens_evaluator": attempt.evaluator.reported_tokens(),
            "cost_usd": both.cost_usd,
        },
    })
}

fn feature(task: &TaskRecord) -> Value {
    let is_passed = task.state == TaskState::Complete;
    let mut entry = json!({
        "id": id(&task.id),
        "description": task.title,
        "category": task.category,
        "status": match task.state {
            TaskState::Complete => "passed",
            TaskState::Running | TaskState::Proposed => "pending",
            TaskState::Failed | TaskState::Parked | TaskState::Blocked => "skipped",
        },
        "state": task.state.name(),
        "final_score": task.best_score(),
        "attempts": task.attempts.iter().enumerate().map(attempt).collect::<Vec<_>>(),
        "started_at": task.started_at,
        "completed_at": task.finished_at,
        "lines_added": if task.lines_unknown { None } else { Some(task.lines_added) },
        "commit": task.commit,
        "commit_sha": task.commit.as_deref().filter(|_| is_passed).unwrap_or_default(),
    });
    if entry["status"] == "skipped" {
        entry["skip_reason"] = task.reason.clone().into();
    }
    entry
}

/// An entry that another program or release wrote has only the plain key.
fn at_least<'a>(spending: &'a Value, key: &str) -> &'a Value {
    &spending.get("at_least").unwrap_or(spending)[key]
}

fn seconds_by_run(state: &State, earlier: &Value) -> Map<String, Value> {
    let mut seconds = earlier["seconds_by_run"].as_object().cloned().unwrap_or_default();
    if let Some(total) = earlier["totals"]["elapsed_sec"].as_f64().filter(|_| seconds.is_empty()) {
        seconds.insert(earlier["run"].as_str().unwrap_or("earlier").into(), total.into());
    }
    seconds.insert(state.id.clone(), state.seconds.into());
    seconds
}

/// `earlier` is a file that these tasks are added to. `waiting` are those that the run has not taken yet.
pub fn of(state: &State, waiting: &[&Task], earlier: &Value) -> String {
    let mut features = earlier["features"].as_array().cloned().unwrap_or_default();
    let not_taken = |task: &&Task| {
        let mut entry = feature(&TaskRecord::of(task));
        entry["state"] = "waiting".into();
        entry
    };
    for entry in state.tasks.iter().map(feature).chain(waiting.iter().map(not_taken)) {
        match features.iter_mut().find(|known| known["id"] == entry["id"]) {
            Some(known) => *known = entry,
            None => features.push(entry),
        }
    }
    let mut planning = earlier["planning"].as_object().cloned().unwrap_or_default();
    if state.planning.builder.calls > 0 {
        planning.insert(state.id.clone(), spending(&state.planning));
    }
    let spendings = || features.iter().filter_map(|it| it["attempts"].as_array()).flatten().chain(planning.values());
    let tokens = |key: &str| {
        spendings().map(|it| it[key].as_u64()).try_fold(0, |sum: u64, more| Some(sum.saturating_add(more?)))
    };
    let least_tokens = |key: &str| spendings().filter_map(|it| at_least(it, key).as_u64()).fold(0, u64::saturating_add);
    let seconds = seconds_by_run(state, earlier);
    let totals = json!({
        "tokens_coder": tokens("tokens_coder"),
        "tokens_evaluator": tokens("tokens_evaluator"),
        "cost_usd": spendings().map(|it| it["cost_usd"].as_f64()).sum::<Option<f64>>().map(rounded_cost),
        "elapsed_sec": seconds.values().filter_map(Value::as_f64).sum::<f64>(),
        "at_least": {
            "tokens_coder": least_tokens("tokens_coder"),
            "tokens_evaluator": least_tokens("tokens_evaluator"),
            "cost_usd": rounded_cost(spendings().filter_map(|it| at_least(it, "cost_usd").as_f64()).sum()),
        },
    });
    let started_at = earlier["started_at"].as_str().unwrap_or(&state.started_at);
    let metrics = json!({
        "project": state.project,
        "run": state.id,
        "started_at": started_at,
        "features": features,
        "planning": planning,
        "seconds_by_run": seconds,
        "totals": totals,
    });
    format!("{metrics:#}\n")
}
