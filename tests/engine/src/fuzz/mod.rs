//! What the fuzzer tries. No input may panic, and each target also checks a promise of its parser.

mod gate;
mod shift;

pub type Target = fn(&[u8]);

/// Each has a folder of its name in `inputs/`.
pub const TARGETS: [(&str, Target); 7] = [
    ("shards", gate::shard),
    ("store-files", gate::store_files),
    ("bundles", gate::bundle),
    ("signatures", gate::signatures),
    ("patches", shift::patch),
    ("tasks", shift::tasks),
    ("replies", shift::reply),
];

/// Inputs that hold several files set them off with a line of this.
const DIVIDER: &str = "\n%%\n";

fn parts(input: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(input).split(DIVIDER).map(str::to_owned).collect()
}

/// Each part is a path, a line feed, and the file's text.
fn named_parts(input: &[u8]) -> Vec<(String, String)> {
    let split = |part: &String| part.split_once('\n').map(|(path, text)| (path.into(), text.into()));
    parts(input).iter().filter_map(split).collect()
}
