//! Shares work on many files among the cores.
//!
//! The threads end with the work. A pool would not survive the fork of a test process.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// A thread that shares its core with other work then takes fewer pieces, and keeps no other thread waiting.
const PIECES_OF_A_SHARE: usize = 4;
/// Where the number of items is not known ahead, or each thread needs much memory.
pub const MOST_THREADS: usize = 8;

/// In order. Fewer items than `least_share` are not worth another thread.
pub fn map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    least_share: usize,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let pieces = map_pieces(items, least_share, |piece| piece.into_iter().map(&work).collect::<Vec<_>>());
    let mut results = Vec::with_capacity(pieces.iter().map(Vec::len).sum());
    pieces.into_iter().for_each(|mut piece| results.append(&mut piece));
    results
}

/// As `map`, with one result for several items. The same items are always cut into the same pieces.
pub fn map_pieces<T: Send, U: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    least_share: usize,
    work: impl Fn(Vec<T>) -> U + Sync,
) -> Vec<U> {
    let mut items = items.into_iter().fuse();
    let most_threads = items.size_hint().1.map_or(MOST_THREADS, |count| count.div_ceil(least_share));
    let first: Vec<_> = items.by_ref().take(least_share + 1).collect();
    if first.len() <= least_share {
        return vec![work(first)];
    }
    let queue = Mutex::new((first.into_iter().chain(items), 0));
    let next_piece = || {
        let (items, position) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        let piece: Vec<_> = items.take(least_share.div_ceil(PIECES_OF_A_SHARE)).collect();
        *position += 1;
        if piece.is_empty() { None } else { Some((*position, piece)) }
    };
    let take_pieces =
        || -> Vec<_> { std::iter::from_fn(next_piece).map(|(position, piece)| (position, work(piece))).collect() };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(most_threads);
    let mut done = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(take_pieces)).collect();
        let mut done = take_pieces();
        for other in others {
            done.append(&mut other.join().expect("it only reads"));
        }
        done
    });
    done.sort_unstable_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_the_items() {
        for (count, least_share) in [(0, 1), (1, 1), (2, 1), (999, 7), (20_000, 1000)] {
            let doubled: Vec<usize> = (0..count).map(|item| 2 * item).collect();
            assert_eq!(super::map(0..count, least_share, |item| 2 * item), doubled);
            let uncounted = (0..).take_while(|&item| item < count);
            assert_eq!(super::map(uncounted, least_share, |item| 2 * item), doubled);
        }
    }
}
