//! `metrics.json`, in the shape that AgentForge's dashboard reads. What was not reported is null.

use nightshift_text::queue::Task;
use serde_json::{Value, json};

use super::{Attempt, State, TaskRecord, TaskState};

fn id(text: &str) -> Value {
    text.parse::<u64>().map_or_else(|_| text.into(), Value::from)
}

fn attempt((index, attempt): (usize, &Attempt)) -> Value {
    let mut entry = spending(attempt);
    entry["iteration"] = json!(index + 1);
    entry["score"] = json!(attempt.score);
    entry["feedback"] = json!(attempt.feedback);
    entry
}

fn spending(attempt: &Attempt) -> Value {
    json!({
        "tokens_coder": attempt.builder.tokens(),
        "tokens_evaluator": attempt.evaluator.tokens(),
        "cost_usd": attempt.builder.cost().zip(attempt.evaluator.cost()).map(|(builder, evaluator)| builder + evaluator),
        "duration_sec": attempt.seconds,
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
        "final_score": task.best_score(),
        "attempts": task.attempts.iter().enumerate().map(attempt).collect::<Vec<_>>(),
        "started_at": task.started_at,
        "completed_at": task.finished_at,
        "lines_added": task.lines_added,
        "commit_sha": task.commit.as_deref().filter(|_| is_passed).unwrap_or_default(),
    });
    if entry["status"] == "skipped" {
        entry["skip_reason"] = task.reason.clone().into();
    }
    entry
}

/// `earlier` is a file that these tasks are added to. `waiting` are those that the run has not taken yet.
pub fn of(state: &State, waiting: &[&Task], earlier: &Value) -> String {
    let mut features = earlier["features"].as_array().cloned().unwrap_or_default();
    for entry in
        state.tasks.iter().cloned().chain(waiting.iter().copied().map(TaskRecord::of)).map(|task| feature(&task))
    {
        match features.iter_mut().find(|known| known["id"] == entry["id"]) {
            Some(known) => *known = entry,
            None => features.push(entry),
        }
    }
    let mut planning = earlier["planning"].as_object().cloned().unwrap_or_default();
    if state.planning.builder.calls > 0 {
        planning.insert(state.id.clone(), spending(&state.planning));
    }
    let values = |key: &'static str| {
        let attempts = features.iter().filter_map(|it| it["attempts"].as_array()).flatten();
        attempts.chain(planning.values()).map(move |it| &it[key])
    };
    let totals = json!({
        "tokens_coder": values("tokens_coder").map(Value::as_u64).sum::<Option<u64>>(),
        "tokens_evaluator": values("tokens_evaluator").map(Value::as_u64).sum::<Option<u64>>(),
        "cost_usd": values("cost_usd").map(Value::as_f64).sum::<Option<f64>>(),
        "elapsed_sec": values("duration_sec").filter_map(Value::as_f64).sum::<f64>(),
    });
    let started_at = earlier["started_at"].as_str().unwrap_or(&state.started_at);
    let metrics = json!({
        "project": state.project,
        "run": state.id,
        "started_at": started_at,
        "features": features,
        "planning": planning,
        "totals": totals,
    });
    format!("{metrics:#}\n")
}
