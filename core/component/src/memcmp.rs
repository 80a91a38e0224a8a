//! WebAssembly's standard `memcmp` goes byte by byte, and the engine compares names and digests all the time.

/// # Safety
///
/// As in C: both must point to `length` readable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    const WORD: usize = size_of::<u64>();
    let mut at = 0;
    // SAFETY: every read is within the first `length` bytes.
    unsafe {
        while length - at >= WORD {
            let difference = left.add(at).cast::<u64>().read_unaligned() ^ right.add(at).cast::<u64>().read_unaligned();
            if difference != 0 {
                // The first byte is the lowest one.
                at += difference.trailing_zeros() as usize / 8;
                break;
            }
            at += WORD;
        }
        while at < length && *left.add(at) == *right.add(at) {
            at += 1;
        }
        if at == length { 0 } else { i32::from(*left.add(at)) - i32::from(*right.add(at)) }
    }
}
