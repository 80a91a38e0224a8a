//! What the fuzzer tries. No input may panic, and each target also checks a promise of its parser.

mod edits;
mod gate;
mod shift;
mod values;

pub type Target = fn(&[u8]);

/// Each has a folder of its name in `inputs/`.
pub const TARGETS: [(&str, Target); 15] = [
    ("shards", gate::shard),
    ("store-files", gate::store_files),
    ("bundles", gate::bundle),
    ("signatures", gate::signatures),
    ("files", values::file),
    ("rules", values::rules),
    ("times", values::times),
    ("calls", values::calls),
    ("outlines", edits::outlines),
    ("traces", edits::traces),
    ("needs", edits::needs),
    ("recordings", edits::recordings),
    ("patches", shift::patch),
    ("tasks", shift::tasks),
    ("replies", shift::reply),
];

/// Inputs that hold several files set them off with a line of this.
const DIVIDER: &str = "\n%%\n";

fn parts(input: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(input).split(DIVIDER).map(str::to_owned).collect()
}

/// Those that the input lacks are empty.
fn first_parts<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = parts(input).into_iter();
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// Each part is a path, a line feed, and the file's text.
fn named_parts(input: &[u8]) -> Vec<(String, String)> {
    let split = |part: &String| part.split_once('\n').map(|(path, text)| (path.into(), text.into()));
    parts(input).iter().filter_map(split).collect()
}
