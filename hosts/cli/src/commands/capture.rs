//! `nightward capture`: one value, in a shard of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use nightward_runtime::capture::Behavior;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};
use serde_json::{Value, json};

use crate::{Exit, args};

/// Just over the engine's limit, so that endless input is refused by it and not read for ever.
const MOST_BYTES: u64 = (128 << 20) + 1;

pub fn open_shard() -> Result<File> {
    let folder = std::env::var_os("NIGHTWARD_SHARD_DIR").ok_or_else(|| {
        Error::new(ErrorKind::NoRun, "`nightward capture` works only inside a run")
            .hint("call it from the command of a [[suite]], and start that with `nightward run`")
    })?;
    tempfile::Builder::new()
        .suffix(".jsonl")
        .tempfile_in(folder)
        .and_then(|shard| Ok(shard.keep()?.0))
        .could_not("create a shard")
}

pub fn capture(project: &Project, args: &args::Capture) -> Result<Exit> {
    // Opened first, so that being killed leaves a shard with no end.
    let mut shard = open_shard()?;
    let behavior = Behavior {
        name: args.name.clone(),
        alternatives: Vec::new(),
        group: args.group.clone(),
        semantic: args.semantic,
        scrub: !args.no_scrub,
        value: value(args)?,
        test: String::new(),
        file: String::new(),
        attempt: 0,
        site: None,
    };
    let is_probe = std::env::var_os("NIGHTWARD_PROBE").is_some_and(|flag| flag == "1");
    let line = project.recorder(is_probe)?.capture(&behavior)?;
    let (header, end) = (json!({ "type": "header", "format": 1 }), json!({ "type": "end" }));
    shard.write_all(format!("{header}\n{line}{end}\n").as_bytes()).could_not("write the shard")?;
    Ok(Exit::Fine)
}

fn value(args: &args::Capture) -> Result<String> {
    if let Some(path) = &args.file {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
        read.could_not(format!("read {}", path.display()))?;
        let extension = path.extension().map_or("bin".into(), |extension| extension.to_string_lossy());
        return Ok(
            json!({ "!type": "file", "extension": extension, "base64": BASE64_STANDARD.encode(bytes) }).to_string()
        );
    }
    if let Some((program, arguments)) = args.command.split_first() {
        let output = nightward_process::program(program, Path::new("."), None)
            .args(arguments)
            .stdin(Stdio::inherit())
            .output()
            .could_not(format!("run {}", program.display()))?;
        let exit_code = output.status.code().map_or_else(|| Value::from(output.status.to_string()), Value::from);
        return Ok(json!({ "exit_code": exit_code, "stdout": text_or_bytes(output.stdout), "stderr": text_or_bytes(output.stderr) }).to_string());
    }
    let mut input = Vec::new();
    std::io::stdin().take(MOST_BYTES).read_to_end(&mut input).could_not("read standard input")?;
    if args.text {
        return Ok(text_or_bytes(input).to_string());
    }
    String::from_utf8(input).map_err(|_| {
        Error::new(ErrorKind::BadValue, "standard input is not UTF-8").hint("send JSON in UTF-8, or add --text")
    })
}

fn text_or_bytes(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes)
        .map_or_else(|error| json!({ "!bytes": error.as_bytes().escape_ascii().to_string() }), Value::from)
}
