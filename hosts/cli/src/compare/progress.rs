//! Says on standard error what a long command is doing: in one line on a terminal, and now and then in a log.

use std::time::{Duration, Instant};

use console::Term;
use nightward_runtime::printable;

use crate::output;

const LOG_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    label: &'static str,
    terminal: Option<Term>,
    logged: Instant,
}

impl Progress {
    pub fn new(label: &'static str) -> Self {
        Self { label, terminal: Some(Term::stderr()).filter(Term::is_term), logged: Instant::now() }
    }

    pub fn stage(&mut self, text: &str) {
        self.logged = Instant::now();
        let line = format!("{} {}", self.label, printable(text));
        match &self.terminal {
            Some(terminal) => _ = terminal.clear_line().and_then(|()| terminal.write_str(&line)),
            None => output::quote(self.label, text),
        }
    }

    pub fn update(&mut self, text: &str) {
        if self.terminal.is_some() || self.logged.elapsed() >= LOG_EVERY {
            self.stage(text);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.terminal.iter().for_each(|terminal| _ = terminal.clear_line());
    }
}
