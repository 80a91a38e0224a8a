//! Runs the test command so that it does not outlive us.

use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nightward_runtime::{Context, Result};

/// How long interrupted tests get to tear down.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);
/// What pytest exits with when it has crashed.
const CRASHED: i32 = 3;

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

pub fn was_interrupted() -> bool {
    INTERRUPTS.load(Ordering::Relaxed) > 0
}

/// The exit code, or None if we were interrupted. Output passes straight through.
pub fn run(command: &mut Command) -> Result<Option<i32>> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| drop(ctrlc::set_handler(|| _ = INTERRUPTS.fetch_add(1, Ordering::Relaxed))));
    let program = command.get_program().display().to_string();
    let mut child = tie_to_us(command).stdin(Stdio::null()).spawn().could_not(format!("start {program}"))?;
    let has_ended = |child: &mut Child| child.try_wait().could_not(format!("wait for {program}"));
    while !was_interrupted() {
        if let Some(status) = has_ended(&mut child)? {
            return Ok(Some(status.code().unwrap_or(CRASHED)));
        }
        std::thread::sleep(POLL);
    }
    stop_tree(&mut child, false);
    let deadline = Instant::now() + GRACE;
    while has_ended(&mut child)?.is_none() && Instant::now() < deadline && INTERRUPTS.load(Ordering::Relaxed) < 2 {
        std::thread::sleep(POLL);
    }
    stop_tree(&mut child, true);
    let _ = child.wait();
    Ok(None)
}

#[cfg(unix)]
fn tie_to_us(command: &mut Command) -> &mut Command {
    use std::os::unix::process::CommandExt;
    #[cfg(target_os = "linux")]
    // SAFETY: one system call, which is safe between fork and exec.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?));
    }
    command.process_group(0)
}

#[cfg(unix)]
fn stop_tree(child: &mut Child, by_force: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    let _ = kill_process_group(Pid::from_child(child), if by_force { Signal::KILL } else { Signal::INT });
}

#[cfg(not(unix))]
fn tie_to_us(command: &mut Command) -> &mut Command {
    command
}

/// The console has already sent Ctrl-C to the whole tree.
#[cfg(not(unix))]
fn stop_tree(child: &mut Child, by_force: bool) {
    if by_force {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    }
}
