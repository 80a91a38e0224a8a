//! The stated limits. They are the same on every host, and `docs/formats.md` lists them.

/// Bytes of JSON in one captured value.
pub const VALUE_BYTES: usize = 128 << 20;
/// Bytes of one value once it is indented, and so of any file or shard line.
pub const TEXT_BYTES: usize = 512 << 20;
/// Levels of nesting in one value.
pub const DEPTH: usize = 1000;
/// Characters in a name or a group.
pub const NAME_CHARS: usize = 4096;
pub const BEHAVIORS: usize = 1_000_000;
/// Pixels of an image that is compared by them. A larger one is compared by its bytes.
pub const PIXELS: u64 = 50_000_000;
/// Recorded calls of one function.
pub const CALLS_OF_A_FUNCTION: usize = 200;
/// Files that differ from the base, for reach and blame.
pub const EDITED_FILES: usize = 1000;
/// What one call to the store should carry. Each batch reuses the memory of the last, and new memory is slow.
pub const BATCH_BYTES: u64 = 1 << 20;
