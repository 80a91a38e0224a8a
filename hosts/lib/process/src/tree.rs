//! Reaches all descendants of a child: by its process group and, on Linux, by a mark in their environment.

use std::hash::{BuildHasher, RandomState};
use std::process::{Child, Command};

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Interrupt,
    Terminate,
    Kill,
}

pub fn new_tag() -> String {
    format!("{:016X}", RandomState::new().hash_one(std::process::id()))
}

fn variable(tag: &str) -> String {
    format!("STARTED_BY_NIGHTWARD_{tag}")
}

pub(crate) fn tag<'a>(command: &'a mut Command, tag: &str) -> &'a mut Command {
    command.env(variable(tag), "1")
}

/// Kills what left the group to become a daemon, and what a killed parent left behind.
pub fn end_tagged(tag: &str) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Signal, kill_process};
        let mark = format!("{}=1", variable(tag));
        let kill = |entry: std::fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = std::fs::read(entry.path().join("environ")).ok()?;
            environment.split(|&byte| byte == 0).find(|item| *item == mark.as_bytes())?;
            kill_process(pid, Signal::KILL).ok()
        };
        // One of them may fork while the others are being killed.
        for _ in 0..100 {
            if std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(kill).count() == 0 {
                break;
            }
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = tag;
}

/// Gives the child a group of its own and, on Linux, has it die with the calling thread.
#[cfg(unix)]
pub fn tie_to_us(command: &mut Command) -> &mut Command {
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
pub fn signal_group(child: &Child, signal: Signal) {
    use rustix::process::{Pid, Signal as Posix, kill_process_group};
    let signal = match signal {
        Signal::Interrupt => Posix::INT,
        Signal::Terminate => Posix::TERM,
        Signal::Kill => Posix::KILL,
    };
    let _ = kill_process_group(Pid::from_child(child), signal);
}

#[cfg(not(unix))]
pub fn tie_to_us(command: &mut Command) -> &mut Command {
    command
}

/// The console has already sent Ctrl-C to the whole tree, and there is no gentler way to end one.
#[cfg(not(unix))]
pub fn signal_group(child: &Child, signal: Signal) {
    if signal != Signal::Interrupt {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    }
}
