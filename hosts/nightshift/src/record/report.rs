//! The morning report, and the account of one task. Both are markdown that also reads well in a terminal.

use super::{Phase, State, TaskRecord, TaskState, Usage, cut};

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
        some => format!("{sum}, and unknown for {some} of the calls"),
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

pub fn morning(state: &State) -> String {
    let tasks = |wanted: TaskState| state.tasks.iter().filter(move |task| task.state == wanted);
    let line = |task: &TaskRecord| {
        let commit =
            task.commit.as_deref().filter(|_| task.state == TaskState::Complete).and_then(|commit| commit.get(..8));
        let more = commit.map(str::to_owned).into_iter().chain(task.reason.as_deref().map(quoted));
        more.fold(format!("{} {}", task.id, quoted(&task.title)), |line, part| format!("{line}: {part}"))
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
    text += &section("Cost", cost(&state.usage, state.seconds));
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
