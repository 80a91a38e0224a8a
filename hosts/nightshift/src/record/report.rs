//! The morning report, and the account of one task. Both are markdown that also reads well in a terminal.

use std::collections::BTreeMap;

use super::{Carried, Phase, State, TaskRecord, TaskState, Usage, cut};

const MOST_BEHAVIORS: usize = 100;

/// An agent's words, as one line of code, so that they stay text wherever the report is shown.
fn quoted(text: &str) -> String {
    let text = cut(&text.split_whitespace().collect::<Vec<_>>().join(" "), 600);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{gap}{text}{gap}{fence}") }
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("- {line}\n")).collect();
    if body.is_empty() { body } else { format!("\n## {title}\n\n{body}") }
}

fn cost(usage: &Usage, seconds: f64) -> [String; 3] {
    let known = |sum: String, unreported: u32| match unreported {
        0 => sum,
        all if all == usage.calls => "unknown".into(),
        some => format!("at least {sum}, and unknown for {some} of the calls"),
    };
    let tokens = format!("{} in, {} out", usage.input_tokens, usage.output_tokens);
    [
        format!(
            "time: {:.0} min {:.0} s, in which agents were called {} times",
            (seconds / 60.0).floor(),
            (seconds % 60.0).floor(),
            usage.calls
        ),
        format!("tokens: {}", known(tokens, usage.calls_without_tokens)),
        format!("cost: {}", known(format!("${:.2}", usage.cost_usd), usage.calls_without_cost)),
    ]
}

fn estimate(usage: &Usage) -> Option<String> {
    let cost = usage.cost().map(|cost| format!(" and ${cost:.2}")).unwrap_or_default();
    let (tokens, calls) = (usage.reported_tokens(), usage.calls);
    if calls == 0 {
        return None;
    }
    Some(format!("a budget also counts an estimate of {tokens} tokens{cost}, as {calls} of the calls did not end"))
}

fn unallowed(state: &State) -> Vec<String> {
    let line = |change: &Carried| {
        let origin = match &change.task {
            Some(task) => format!("by task {task}, which is not done. Its edit is still there"),
            None => "found by the last full run of the gate".into(),
        };
        format!("{} {}, {origin}", change.kind, quoted(&change.name))
    };
    let rest = state.unallowed.len().checked_sub(MOST_BEHAVIORS + 1).map(|rest| format!("and {} more", rest + 1));
    state.unallowed.iter().take(MOST_BEHAVIORS).map(line).chain(rest).collect()
}

/// What `compare` says of the edits that were kept.
fn comparisons(state: &State) -> String {
    let (mut inputs, mut unreached, mut unchecked) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for task in state.tasks.iter().filter(|task| task.state != TaskState::Running) {
        let (id, Some(comparison)) = (&task.id, &task.comparison) else { continue };
        if let Some(why) = comparison.why_unchecked() {
            unchecked.entry(why).or_default().push(id.as_str());
        }
        if !task.state.is_success() {
            continue;
        }
        inputs.extend(comparison.differences.iter().map(|it| {
            let place = quoted(&format!("{}:{}", it.file, it.line));
            format!("{id}: {}: before {}, now {} ({place})", quoted(&it.call), quoted(&it.before), quoted(&it.now))
        }));
        for lines in comparison.unreached.chunk_by(|one, next| one.file == next.file) {
            let numbers: Vec<_> = lines.iter().map(|place| place.line.to_string()).collect();
            unreached.push(format!("{id}: {}", quoted(&format!("{}:{}", lines[0].file, numbers.join(", ")))));
        }
        if comparison.left_out > 0 {
            inputs.push(format!("{id}: {} more inputs and lines are in tasks/{id}/compare.json", comparison.left_out));
        }
    }
    let unchecked = unchecked.into_iter().map(|(why, ids)| format!("{}: {}", ids.join(", "), quoted(why)));
    section("Inputs that give another result now", inputs)
        + &section("Changed lines that nothing ran", unreached)
        + &section("Unchecked, since compare could not tell", unchecked)
}

pub fn morning(state: &State) -> String {
    let tasks = |wanted: TaskState| state.tasks.iter().filter(move |task| task.state == wanted);
    let line = |task: &TaskRecord| {
        let commit =
            task.commit.as_deref().filter(|_| task.state == TaskState::Complete).and_then(|commit| commit.get(..8));
        let more = commit.map(str::to_owned).into_iter().chain(task.reason.as_deref().map(quoted));
        let line = more.fold(format!("{} {}", task.id, quoted(&task.title)), |line, part| format!("{line}: {part}"));
        if task.left_edit { line + ". Its edit is still there." } else { line }
    };
    let mut text = format!("# Run {} of {}\n\n", state.id, quoted(&state.project));
    text += &format!(
        "{} of the {} tasks that were taken are complete.",
        tasks(TaskState::Complete).count(),
        state.tasks.len()
    );
    text.extend(state.branch.iter().map(|branch| format!(" The work is on the branch {branch}.")));
    text.push('\n');
    if state.state != Phase::Finished {
        let why = state.stopped_because.as_deref().map_or("it is still going, or it was killed".into(), quoted);
        text += &format!("\nThe run has not finished: {why}. `nightshift run --resume` goes on from there.\n");
    }
    for (title, wanted) in [
        ("Done", TaskState::Complete),
        ("Proposed, and not applied", TaskState::Proposed),
        ("Parked for a person", TaskState::Parked),
        ("Failed", TaskState::Failed),
        ("Blocked", TaskState::Blocked),
        ("Unfinished", TaskState::Running),
    ] {
        text += &section(title, tasks(wanted).map(line));
    }
    let tampering =
        state.tasks.iter().flat_map(|task| task.tampering.iter().map(|what| format!("{}: {}", task.id, quoted(what))));
    text += &section("Tampering, which was undone", tampering);
    let awaiting = state.awaiting_review.iter().take(MOST_BEHAVIORS).map(|change| {
        let origin = change.task.as_ref().map_or("from before the night".into(), |task| format!("by task {task}"));
        format!("{} {}, {origin}", change.kind, quoted(&change.name))
    });
    let rest = state.awaiting_review.len().checked_sub(MOST_BEHAVIORS + 1).map(|rest| format!("and {} more", rest + 1));
    text += &section("Behavior changes that await review", awaiting.chain(rest));
    if !state.awaiting_review.is_empty() {
        text += "\nWith this work checked out, a person sees them with `nightward run` and `nightward review`.\n";
    }
    text += &section("Behavior changes that no task was allowed to make", unallowed(state));
    text += &section("The last full run of the gate is incomplete", state.last_gate_problem.as_deref().map(quoted));
    text += &comparisons(state);
    text += &section("Cost", cost(&state.usage, state.seconds).into_iter().chain(estimate(&state.estimated())));
    text + &section("Experiment", state.experiment.iter().map(|it| quoted(it)))
}

pub fn task(task: &TaskRecord) -> String {
    let reason = task.reason.as_deref().map(|reason| format!(": {}", quoted(reason))).unwrap_or_default();
    let stages = task.stages.iter().map(|stage| {
        let output = stage.output.iter().map(|file| format!(" (tasks/{}/{file})", task.id)).collect::<String>();
        let words =
            format!("attempt {}, {}: {} {}", stage.attempt, stage.id, stage.result.name(), quoted(&stage.reason));
        words.trim_end().to_owned() + &output
    });
    let head = format!("# {} {}\n\nIt is {}{reason}\n", task.id, quoted(&task.title), task.state.name());
    head + &section("Stages", stages)
        + &section("Tampering, which was undone", task.tampering.iter().map(|it| quoted(it)))
}
