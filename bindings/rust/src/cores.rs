//! Shares work on many files among the cores.
//!
//! The threads end with the work. A pool would not survive the fork of a test process.

use std::thread;

/// In order. Fewer items than `least_share` are not worth another thread.
pub fn map<T: Sync, U: Send>(items: &[T], least_share: usize, work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let cores = if items.len() > least_share { thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    let mut shares = items.chunks(items.len().div_ceil(cores).max(least_share));
    let work_on = |share: &[T]| share.iter().map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(move || work_on(share))).collect();
        let mut results = work_on(own);
        for other in others {
            results.append(&mut other.join().expect("it only reads"));
        }
        results
    })
}
