//! Says on standard error what `compare` is doing: in one line on a terminal, and now and then in a log.

use std::time::{Duration, Instant};

use console::Term;

use crate::output;

const LOG_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    terminal: Option<Term>,
    logged: Instant,
}

impl Progress {
    pub fn new() -> Self {
        Self { terminal: Some(Term::stderr()).filter(Term::is_term), logged: Instant::now() }
    }

    pub fn stage(&mut self, text: &str) {
        self.logged = Instant::now();
        match &self.terminal {
            Some(terminal) => _ = terminal.clear_line().and_then(|()| terminal.write_str(&format!("compare: {text}"))),
            None => output::quote("compare:", text),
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
