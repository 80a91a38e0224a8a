//! Confined Python processes that run the engine's programs, a pair of them for every two cores.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use nightward_process::{Signal, signal_group, tie_to_us};
use nightward_runtime::compare::{Isolation, Round};
use serde_json::{Value, json};

use crate::child::was_interrupted;

const MOST_PER_REQUEST: usize = 128;
/// A request cannot be cut short, so it should not take much longer than this.
const REQUEST_TIME: Duration = Duration::from_millis(300);

pub struct Worker {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = tie_to_us(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, output })
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.output.read_line(&mut line)? == 0 { Err(io::Error::other("it ended early")) } else { Ok(line) }
    }

    /// Waits until it has loaded the project.
    pub fn is_confined(&mut self) -> io::Result<bool> {
        Ok(serde_json::from_str::<Value>(&self.line()?)?["ready"]["confined"] == true)
    }

    fn run(&mut self, request: &str, count: usize) -> io::Result<Vec<String>> {
        self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(request.as_bytes())?;
        (0..count).map(|_| self.line()).collect()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        signal_group(&self.child, Signal::Kill);
        let _ = self.child.wait();
    }
}

/// A worker of each side. Both get the same requests, so that what one program leaves behind is the same in both.
pub struct Pair {
    pub workers: [Worker; 2],
    per_request: usize,
}

/// The position of the first program, and each side's outcomes.
type Answer = (usize, [Vec<String>; 2]);

impl Pair {
    pub fn new(workers: [Worker; 2]) -> Self {
        Self { workers, per_request: 8 }
    }

    fn work(&mut self, round: &Round, next: &AtomicUsize, share: usize, deadline: Instant) -> io::Result<Vec<Answer>> {
        let mut answers = Vec::new();
        while !(was_interrupted() || round.is_search && Instant::now() >= deadline) {
            let count = self.per_request.min(share);
            let start = next.fetch_add(count, Ordering::Relaxed);
            let Some(programs) = round.programs.get(start..).filter(|rest| !rest.is_empty()) else { break };
            let programs = &programs[..count.min(programs.len())];
            let alone = round.isolation != Isolation::Together;
            let request = json!({ "programs": programs, "alone": alone, "salt": round.salt, "millis": round.millis });
            let (request, started, [before, now]) = (format!("{request}\n"), Instant::now(), &mut self.workers);
            let (before, now) = thread::scope(|scope| {
                let before = scope.spawn(|| before.run(&request, programs.len()));
                let now = now.run(&request, programs.len());
                (before.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), now)
            });
            answers.push((start, [before?, now?]));
            if round.is_search {
                let fitting = REQUEST_TIME.div_duration_f64(started.elapsed()) * programs.len() as f64;
                self.per_request = (fitting as usize).clamp(2, MOST_PER_REQUEST.min(2 * self.per_request));
            }
        }
        Ok(answers)
    }
}

/// Each side's outcomes. Those of programs that the deadline left out are empty.
pub fn run(pairs: &mut [Pair], round: &Round, deadline: Instant) -> io::Result<[Vec<String>; 2]> {
    let (next, share) = (AtomicUsize::new(0), round.programs.len().div_ceil(pairs.len()));
    let answers: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            pairs.iter_mut().map(|pair| scope.spawn(|| pair.work(round, &next, share, deadline))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let mut outcomes = [(); 2].map(|()| vec![String::new(); round.programs.len()]);
    for (start, sides) in answers.into_iter().collect::<io::Result<Vec<_>>>()?.into_iter().flatten() {
        for (all, some) in outcomes.iter_mut().zip(sides) {
            all.splice(start..start + some.len(), some);
        }
    }
    Ok(outcomes)
}
