//! Runs a child so that nothing that it starts outlives its time.

mod program;
mod tree;

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{fmt, thread};

pub use program::program;
pub use tree::{Signal, end_tagged, new_tag, signal_group, tie_to_us};

/// How long a child gets to clean up. It is longer than `nightward run` gives its own tests.
const GRACE: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(5);
/// Of each stream, only this much of the end is kept.
const KEPT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// A death by signal is 128.
    Exited(i32),
    TimedOut(Duration),
    Cancelled,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Errors,
}

pub struct Job<'a> {
    pub input: &'a [u8],
    pub timeout: Option<Duration>,
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// Marks every descendant. See [`end_tagged`].
    pub tag: &'a str,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with code {code}"),
            Self::TimedOut(limit) => write!(out, "timed out after {} s", limit.as_secs_f32().ceil()),
            Self::Cancelled => write!(out, "was interrupted"),
        }
    }
}

/// A line for the system's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(command.arg("/S").arg("/C"), format!("\"{line}\""));
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

impl Job<'_> {
    /// `on_output` sees what the child prints, as it comes.
    pub fn run(&self, command: &mut Command, mut on_output: impl FnMut(Stream, &[u8])) -> io::Result<Finished> {
        let started = Instant::now();
        tree::tag(tie_to_us(command), self.tag).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        // The threads are never joined: a process that got away may hold the pipes for ever.
        let (stdin, input) = (child.stdin.take(), self.input.to_vec());
        thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
        let (sender, chunks) = mpsc::sync_channel(64);
        forward(child.stdout.take(), Stream::Output, sender.clone());
        forward(child.stderr.take(), Stream::Errors, sender);

        let mut kept = [Tail::default(), Tail::default()];
        let mut listen = |wait| match chunks.recv_timeout(wait) {
            Ok((stream, chunk)) => {
                on_output(stream, &chunk);
                kept[stream as usize].push(&chunk);
                true
            }
            Err(error) => error == RecvTimeoutError::Timeout,
        };
        let ending = self.wait(&mut child, started, &mut listen);
        signal_group(&child, Signal::Kill);
        end_tagged(self.tag);
        let _ = child.wait();
        let (elapsed, deadline) = (started.elapsed(), Instant::now() + GRACE);
        while listen(POLL) && Instant::now() < deadline {}
        let [stdout, stderr] = kept.map(Tail::into_text);
        Ok(Finished { ending: ending?, stdout, stderr, elapsed })
    }

    fn wait(
        &self,
        child: &mut Child,
        started: Instant,
        listen: &mut impl FnMut(Duration) -> bool,
    ) -> io::Result<Ending> {
        let mut stopping: Option<(Ending, Instant)> = None;
        loop {
            match (child.try_wait()?, stopping) {
                (status, Some((ending, since))) if status.is_some() || since.elapsed() > GRACE => return Ok(ending),
                (Some(status), None) => return Ok(Ending::Exited(status.code().unwrap_or(128))),
                (_, Some(_)) => {}
                (None, None) => {
                    let late = self.timeout.filter(|&limit| started.elapsed() > limit).map(Ending::TimedOut);
                    if let Some(ending) = (self.is_cancelled)().then_some(Ending::Cancelled).or(late) {
                        signal_group(child, Signal::Terminate);
                        stopping = Some((ending, Instant::now()));
                    }
                }
            }
            if !listen(POLL) {
                thread::sleep(POLL / 5);
            }
        }
    }
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: Stream, sender: SyncSender<(Stream, Vec<u8>)>) {
    thread::spawn(move || {
        let (mut pipe, mut buffer) = (pipe?, vec![0; 1 << 16]);
        loop {
            let count = pipe.read(&mut buffer).ok().filter(|&count| count > 0)?;
            if sender.send((stream, buffer[..count].to_vec())).is_err() {
                return Some(());
            }
        }
    });
}

#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Tail {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        if self.bytes.len() > 2 * KEPT_BYTES {
            self.dropped += self.bytes.drain(..KEPT_BYTES).len();
        }
    }

    fn into_text(self) -> String {
        let note =
            if self.dropped > 0 { format!("[the first {} bytes are left out]\n", self.dropped) } else { String::new() };
        note + &String::from_utf8_lossy(&self.bytes)
    }
}
