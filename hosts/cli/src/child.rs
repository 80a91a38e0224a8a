//! Runs the test command so that it does not outlive us.

use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nightward_process::{Signal, signal_group, tie_to_us};
use nightward_runtime::{Context, Result};

use crate::output;

/// How long interrupted tests get to tear down.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);
/// What pytest exits with when it has crashed.
const CRASHED: i32 = 3;

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

pub fn catch_interrupts() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| drop(ctrlc::set_handler(|| _ = INTERRUPTS.fetch_add(1, Ordering::Relaxed))));
}

pub fn was_interrupted() -> bool {
    INTERRUPTS.load(Ordering::Relaxed) > 0
}

/// The exit code, or None if we were interrupted. Output passes straight through.
pub fn run(command: &mut Command) -> Result<Option<i32>> {
    catch_interrupts();
    let program = command.get_program().display().to_string();
    let mut child = tie_to_us(command).stdin(Stdio::null()).spawn().could_not(format!("start {program}"))?;
    let has_ended = |child: &mut Child| child.try_wait().could_not(format!("wait for {program}"));
    while !was_interrupted() {
        if let Some(status) = has_ended(&mut child)? {
            if status.code().is_none() {
                output::warn(&format!("{program} was ended by {status}, which counts as exit code {CRASHED}"));
            }
            return Ok(Some(status.code().unwrap_or(CRASHED)));
        }
        std::thread::sleep(POLL);
    }
    signal_group(&child, Signal::Interrupt);
    let deadline = Instant::now() + GRACE;
    while has_ended(&mut child)?.is_none() && Instant::now() < deadline && INTERRUPTS.load(Ordering::Relaxed) < 2 {
        std::thread::sleep(POLL);
    }
    signal_group(&child, Signal::Kill);
    let _ = child.wait();
    Ok(None)
}
