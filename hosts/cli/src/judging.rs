//! Puts the engine's questions to a judge. The replies go back unread: the engine decides what they mean.

use std::io::Write;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use nightward_models::{Model, Tokens, Trouble, USUAL_MAX_TOKENS};
use nightward_process::{Ending, Job, Stream};
use nightward_runtime::capture::JudgeUsage;
use nightward_runtime::inspect::{Answer, Question};
use nightward_runtime::{Inspection, Project, Result};
use serde_json::json;

use crate::{child, output, pytest};

const USUAL_JOBS: usize = 4;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
/// A program is given up on when it has printed nothing for this long. A first start may download a model.
const LONGEST_SILENCE: Duration = Duration::from_secs(900);

type Reply = std::result::Result<String, String>;

/// Inspects the last run, after asking its judge whatever is open. The caller holds the lock.
pub fn settle(project: &Project, mut inspection: Inspection) -> Result<Inspection> {
    let Some(docket) = inspection.docket()? else { return Ok(inspection) };
    drop(inspection);
    let (answers, usage) = ask(project, &docket.judge, docket.questions);
    project.take_answers(&answers, usage)?;
    if child::was_interrupted() { Err(crate::commands::interrupted()) } else { project.inspect() }
}

pub fn ask(project: &Project, judge: &str, questions: Vec<Question>) -> (Vec<Answer>, JudgeUsage) {
    child::catch_interrupts();
    let ids: Vec<_> = questions.iter().map(|question| question.id.clone()).collect();
    let mut progress = Progress::new(judge, ids.len());
    let (replies, usage) = match Model::from_spec(judge) {
        Some(model) => ask_service(model, questions, &mut progress),
        None => {
            let replies = ask_program(project, judge, &questions, &mut progress);
            let replies =
                replies.map_or_else(|why| vec![Err(why); ids.len()], |lines| lines.into_iter().map(Ok).collect());
            (replies, JudgeUsage { calls: ids.len() as u32, input_tokens: None, output_tokens: None })
        }
    };
    (ids.into_iter().zip(replies).map(|(id, reply)| Answer { id, reply }).collect(), usage)
}

fn ask_service(model: Model, questions: Vec<Question>, progress: &mut Progress) -> (Vec<Reply>, JudgeUsage) {
    let fields =
        json!({ "verdict": { "type": "string", "enum": ["SAME", "DIFFERENT"] }, "reason": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": fields, "required": ["verdict", "reason"], "additionalProperties": false });
    let limit = std::env::var("NIGHTWARD_JUDGE_MAX_TOKENS").ok().and_then(|limit| limit.trim().parse().ok());
    let limit = limit.unwrap_or(USUAL_MAX_TOKENS);
    let model = Model { schema: Some(schema), max_tokens: Some(limit), timeout: REQUEST_TIMEOUT, ..model };
    let jobs =
        std::env::var("NIGHTWARD_JUDGE_JOBS").ok().and_then(|jobs| jobs.trim().parse().ok()).unwrap_or(USUAL_JOBS);
    let count = questions.len();
    // Once the service is down or has refused the key, the other questions are not sent.
    let shared = Arc::new((model, Mutex::new(questions.into_iter().enumerate()), OnceLock::<String>::new()));
    let (sender, results) = mpsc::channel();
    for _ in 0..jobs.clamp(1, 64).min(count) {
        let (shared, sender) = (shared.clone(), sender.clone());
        std::thread::spawn(move || {
            let (model, queue, given_up) = &*shared;
            while let Some((index, question)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                if given_up.get().is_some() {
                    break;
                }
                let answer = model.ask(Some(&question.instructions), &question.message);
                if let Err(Trouble::Outage(why) | Trouble::TimedOut(why) | Trouble::Denied(why)) = &answer.text {
                    given_up.get_or_init(|| why.clone());
                }
                let _ = sender.send((index, answer));
            }
        });
    }
    drop(sender);
    let (mut replies, mut calls, mut tokens): (Vec<Option<Reply>>, _, _) =
        (vec![None; count], 0, Some(Tokens::default()));
    while !child::was_interrupted() {
        match results.recv_timeout(Duration::from_millis(50)) {
            Ok((index, answer)) => {
                calls += 1;
                tokens = tokens.zip(answer.tokens).map(|(sum, more)| sum.plus(more));
                replies[index] = Some(answer.text.map_err(|trouble| trouble.text().to_owned()));
                progress.advance(1);
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    let why = shared.2.get_or_init(|| "the judge was interrupted".into());
    let (input_tokens, output_tokens) = tokens.map(|tokens| (tokens.input, tokens.output)).unzip();
    let replies = replies.into_iter().map(|reply| reply.unwrap_or_else(|| Err(why.clone())));
    (replies.collect(), JudgeUsage { calls, input_tokens, output_tokens })
}

fn program(project: &Project, judge: &str) -> Option<Command> {
    if let Some(model) = judge.strip_prefix("local:") {
        // Not `-m`, which would let a file of the project stand in for the judge.
        let start = "import runpy, sys; sys.path[:] = filter(None, sys.path); runpy.run_module('nightward.local_judge', run_name='__main__', alter_sys=True)";
        let mut command = Command::new(pytest::python(project));
        command.args(["-c", start, model.trim()]);
        return Some(command);
    }
    let words = shlex::split(judge.strip_prefix("command:")?)?;
    let search_path = crate::suites::search_path(project);
    let mut command = nightward_process::program(words.first()?, &project.root, Some(search_path.as_os_str()));
    command.args(&words[1..]);
    Some(command)
}

/// One line for each question. Replies are matched by their order, so any other number of them is of no use.
fn ask_program(
    project: &Project,
    judge: &str,
    questions: &[Question],
    progress: &mut Progress,
) -> std::result::Result<Vec<String>, String> {
    let mut command = program(project, judge).ok_or("the judge's command has an unclosed quote")?;
    let input: String = questions.iter().map(|it| json!({ "old": it.old, "new": it.new }).to_string() + "\n").collect();
    let heard = std::cell::Cell::new(Instant::now());
    let is_cancelled = || child::was_interrupted() || heard.get().elapsed() > LONGEST_SILENCE;
    let job =
        Job { input: input.as_bytes(), timeout: None, is_cancelled: &is_cancelled, tag: &nightward_process::new_tag() };
    let finished = job.run(command.current_dir(&project.root).env("PYTHONUTF8", "1"), |stream, chunk| {
        heard.set(Instant::now());
        match stream {
            Stream::Output => progress.advance(chunk.iter().filter(|&&byte| byte == b'\n').count()),
            Stream::Errors => drop(std::io::stderr().write_all(chunk)),
        }
    });
    let finished = finished
        .map_err(|error| format!("the judge could not be started: {}: {error}", command.get_program().display()))?;
    let lines: Vec<_> = finished.stdout.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
    match finished.ending {
        Ending::Exited(0) if lines.len() == questions.len() => Ok(lines),
        Ending::Exited(0) => Err(format!("the judge printed {} lines for {} questions", lines.len(), questions.len())),
        ending => {
            Err(format!("the judge {ending}: {}", finished.stderr.trim().lines().last().unwrap_or("it said nothing")))
        }
    }
}

struct Progress {
    total: usize,
    done: usize,
    shown: Instant,
}

impl Progress {
    fn new(judge: &str, total: usize) -> Self {
        output::progress(&format!("asking {judge} about {total} of the texts"));
        Self { total, done: 0, shown: Instant::now() }
    }

    fn advance(&mut self, count: usize) {
        self.done += count;
        if count > 0 && (self.done == self.total || self.shown.elapsed() > Duration::from_secs(2)) {
            output::progress(&format!("{}/{} asked", self.done, self.total));
            self.shown = Instant::now();
        }
    }
}
