//! Targets for what nightshift reads.

use nightshift_text::patch::{hunks, unified, whole_files};
use nightshift_text::queue::Queue;
use nightshift_text::reply::evaluation::Evaluation;
use nightshift_text::reply::{Review, Status, requests_in, without_thoughts};
use nightward_core::api::inspect::Answer;
use nightward_core::try_judge;

use super::parts;

/// A reply, then the file that it patches.
pub fn patch(input: &[u8]) {
    let parts = parts(input);
    let before = parts.get(1).map_or("", String::as_str);
    let _ = whole_files::parse(&parts[0]);
    for file in unified::parse(&parts[0]).into_iter().flatten() {
        let Ok(after) = hunks::apply(before, &file.hunks) else { continue };
        let marked = |wanted| file.hunks.iter().flat_map(|hunk| &hunk.lines).filter(move |(mark, _)| *mark == wanted);
        assert!(marked('+').all(|(_, line)| after.contains(line.trim_end())), "an added line was lost");
        // A last line that is empty and has no line feed cannot be counted.
        let expected = before.lines().count() + marked('+').count() - marked('-').count();
        assert!(after.lines().count().abs_diff(expected) <= 1, "{after:?} should have {expected} lines");
    }
}

/// Marking a task as done changes that task and no other.
pub fn tasks(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for is_markdown in [true, false] {
        let Ok(queue) = Queue::parse(text.to_string(), is_markdown) else { continue };
        let Some(next) = queue.ready().last() else { continue };
        let marked = Queue::parse(queue.marked(&next.id, true), is_markdown).expect("a marked queue is still read");
        let expected = queue.tasks.iter().map(|task| (&task.id, task.is_done || task.id == next.id));
        assert!(marked.tasks.iter().map(|task| (&task.id, task.is_done)).eq(expected), "another task was marked");
    }
}

/// Read as the reply of a reviewer, an evaluator and a judge. None may pass work without saying so.
pub fn reply(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (reply, lower) = (without_thoughts(&text), text.to_lowercase());
    assert!(Review::read(reply).status != Some(Status::Pass) || lower.contains("pass"));
    assert!(requests_in(reply).iter().all(|request| request.contains_key("tool")));
    if let Ok(evaluation) = Evaluation::read(reply, "", "1") {
        assert!(evaluation.score <= 10);
        let _ = evaluation.fixes(|_| true);
    }
    let judge = |answers| try_judge("ollama:any", vec![("It was sent.".into(), "It was shipped.".into())], answers);
    let id = judge(Vec::new()).unwrap().questions.remove(0).id;
    let rulings = judge(vec![Answer { id, reply: Ok(text.to_string()) }]).unwrap().rulings;
    // JSON may spell a letter as an escape.
    assert!(!rulings[0].as_ref().is_ok_and(|ruling| ruling.same) || lower.contains("same") || text.contains("\\u"));
}
