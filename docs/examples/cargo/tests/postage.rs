use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use postage::postage;

/// Gives a test a shard of its own. If the test panics, the shard has no end, and the run is incomplete.
///
/// Names are written as they are, and values must be JSON. A larger project would use serde_json.
fn record(test: &str, body: impl FnOnce(&mut dyn FnMut(&str, &str))) -> io::Result<()> {
    let mut shard: Box<dyn Write> = match std::env::var_os("NIGHTWARD_SHARD_DIR") {
        Some(folder) => Box::new(File::create_new(Path::new(&folder).join(format!("{test}.jsonl")))?),
        None => Box::new(io::sink()),
    };
    writeln!(shard, r#"{{"type": "header", "format": 1}}"#)?;
    body(&mut |name, value| {
        writeln!(shard, r#"{{"type": "capture", "test": "{test}", "name": "{name}", "value": {value}}}"#).unwrap();
    });
    writeln!(shard, r#"{{"type": "test", "id": "{test}", "outcome": "passed"}}"#)?;
    writeln!(shard, r#"{{"type": "end"}}"#)
}

#[test]
fn price_list() -> io::Result<()> {
    record("price_list", |behavior| {
        for grams in (10..=2000).step_by(10) {
            behavior(&format!("postage-{grams}g"), &postage(grams).unwrap().to_string());
        }
    })
}

#[test]
fn too_heavy() -> io::Result<()> {
    record("too_heavy", |behavior| behavior("parcel-is-refused", &postage(2001).is_none().to_string()))
}
