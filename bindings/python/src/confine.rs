//! Confines this process for good, so that `compare` can call project code with invented inputs.
//!
//! Landlock guards files. A list of the allowed system calls guards the rest, so a call that nobody
//! thought of fails.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
/// A call with no rules matches whatever its arguments are.
type Calls = BTreeMap<i64, Vec<SeccompRule>>;

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files, as far as Landlock allows.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_lseek,
    SYS_openat, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fcntl, SYS_flock, SYS_fsync,
    SYS_fdatasync, SYS_ftruncate, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat,
    SYS_faccessat2, SYS_getdents64, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_unlinkat,
    SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_umask, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr,
    SYS_llistxattr, SYS_flistxattr, SYS_memfd_create,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_membarrier,
    // Threads, children and signals. `forbid_processes` narrows these.
    SYS_clone, SYS_wait4, SYS_waitid, SYS_exit, SYS_exit_group, SYS_futex, SYS_set_robust_list, SYS_set_tid_address,
    SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_kill, SYS_tgkill, SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_sigaltstack, SYS_restart_syscall,
    SYS_prctl, SYS_seccomp,
    // Waiting, and the socket pair of an event loop.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_sendto,
    SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    SYS_setsockopt,
    // Clocks, and facts about this process.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_setitimer,
    SYS_getitimer, SYS_times, SYS_getrusage, SYS_getrandom, SYS_uname, SYS_sysinfo, SYS_getpid, SYS_getppid,
    SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getgroups, SYS_getresuid, SYS_getresgid,
    SYS_getpgid, SYS_getsid, SYS_getcpu,
];

/// Older forms of the same calls.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir, SYS_rmdir, SYS_unlink,
    SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait,
    SYS_sendfile, SYS_alarm, SYS_pause, SYS_time, SYS_getpgrp, SYS_getrlimit, SYS_arch_prctl,
];
/// `renameat` and `sendfile`, which the libc crate does not name for every C library.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[38, 71];

/// Nothing outside `writable` can be changed afterwards. An error means that the system cannot promise that.
pub fn confine(writable: &[PathBuf]) -> Outcome {
    let changes = AccessFs::from_write(ABI::V3);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(changes)?
        .create()?
        .add_rules(path_beneath_rules(writable, changes & !(AccessFs::MakeChar | AccessFs::MakeBlock)))?
        .add_rules(path_beneath_rules(["/dev/null"], changes))?
        .restrict_self()?;

    let mut allowed: Calls = ALLOWED.iter().chain(ALLOWED_HERE).map(|&call| (call, Vec::new())).collect();
    let requests = [FIONBIO, FIONREAD, FIOCLEX, FIONCLEX, TCGETS, TIOCGWINSZ];
    let requests = requests.map(|request| argument(1, SeccompCmpOp::Eq, request as _));
    allowed.insert(SYS_ioctl, requests.into_iter().collect::<Outcome<_>>()?);
    // One end of a datagram pair could send to any other socket.
    allowed.insert(SYS_socketpair, vec![argument(1, SeccompCmpOp::MaskedEq(0xf), SOCK_STREAM as u64)?]);
    // Only this process's own limits.
    allowed.insert(SYS_prlimit64, vec![argument(0, SeccompCmpOp::Eq, 0)?]);
    // C libraries try an older call when a newer one "does not exist".
    filter(allowed, SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))
}

/// After [`confine`]: threads may start but processes may not, signals reach no other process, and this one ends
/// with its parent.
pub fn forbid_processes() -> Outcome {
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let other_process = || argument(0, SeccompCmpOp::Ne, std::process::id().into());
    let forbidden = Calls::from([
        (SYS_clone, vec![argument(0, SeccompCmpOp::MaskedEq(CLONE_THREAD as u64), 0)?]),
        (SYS_kill, vec![other_process()?]),
        (SYS_tgkill, vec![other_process()?]),
        (SYS_prctl, vec![argument(0, SeccompCmpOp::Eq, PR_SET_PDEATHSIG as u64)?]),
    ]);
    filter(forbidden, SeccompAction::Errno(EPERM as u32), SeccompAction::Allow)
}

fn argument(index: u8, comparison: SeccompCmpOp, value: u64) -> Outcome<SeccompRule> {
    Ok(SeccompRule::new(vec![SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value)?])?)
}

fn filter(calls: Calls, matched: SeccompAction, otherwise: SeccompAction) -> Outcome {
    let filter = SeccompFilter::new(calls, otherwise, matched, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?)
}
