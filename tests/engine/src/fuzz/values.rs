//! Targets for what the engine makes of a captured value.

use nightward_core::api::capture::Behavior;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::Boundary;
use nightward_core::{Recorder, Result, tests_to_repeat};
use serde_json::{Value, json};

use super::first_parts;
use super::gate::{approve_and_run_again, ask_everything};
use crate::{Project, Shard};

const TIME_RULE: &str = "[[rule]]\nmask_as = \"time\"\nexcept = [\"2020-01-01\"]\n";
const TOLERANCE: &str = "[[rule]]\ntolerance = { color = 1, pixels = 1 }\n";
const APPROVED_IMAGE: &[u8] = include_bytes!("../../inputs/files/png");
/// A few bytes can claim to be an image that takes the fuzzer seconds to compare.
const MOST_PIXELS: u64 = 1 << 16;

fn configured(config: &str) -> Project {
    let mut project = Project::default();
    project.write("nightward.toml", config);
    project
}

/// The shard of a host that has the engine normalize `value`.
fn recorded(project: &Project, value: String) -> Result<Vec<u8>> {
    let mut recorder = Recorder::open(project.config().as_ref(), false)?.with_store(project.files());
    recorder.set_root("/home/shop".into());
    recorder.set_clock(1_767_323_045.0, 3600);
    let behavior = Behavior {
        name: "order".into(),
        alternatives: Vec::new(),
        group: None,
        semantic: false,
        scrub: true,
        value,
        test: "t.py::order".into(),
        file: "t.py".into(),
        attempt: 0,
        site: None,
    };
    Ok(Shard::default().line(&recorder.capture(&behavior)?).outcome("order", "passed").into())
}

/// A value that the recorder accepts can be approved, and is then intact.
fn check_round_trip(config: &str, value: &str) {
    let mut project = configured(config);
    let Ok(shard) = recorded(&project, value.into()) else { return };
    approve_all(&mut project, &shard).expect("a recorded value can be approved");
    let again = recorded(&project, value.into()).expect("the same value is recorded again");
    project.run([again], 0).unwrap();
    assert_eq!(project.inspect().unwrap().verdict().counts.unchanged, 1);
}

fn approve_all(project: &mut Project, shard: &[u8]) -> Result<()> {
    project.run([shard], 0)?;
    ask_everything(&project.inspect()?)?;
    project.review()?;
    project.decide(&[Decision::ApproveAll]).map(drop)
}

/// A rule in TOML, such as one with the functions of JSONPath, then the value that it is applied to.
pub fn rules(input: &[u8]) {
    let [rule, value] = first_parts::<2>(input);
    // A further table could set up anything else, such as suites that this run lacks.
    if !rule.lines().any(|line| line.trim_start().starts_with('[')) {
        check_round_trip(&format!("[[rule]]\n{rule}\n"), &value);
    }
}

/// Text with times in it, which is also tried as a number.
pub fn times(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let value = json!([text, text.trim().parse::<f64>().ok()]).to_string();
    check_round_trip(TIME_RULE, &value);
    check_round_trip("", &value);
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut text = String::new();
    for chunk in bytes.chunks(3) {
        let bits =
            (0..3_usize).fold(0_usize, |bits, at| (bits << 8) | usize::from(chunk.get(at).copied().unwrap_or(0)));
        for at in 0..4 {
            text.push(if at <= chunk.len() { char::from(DIGITS[(bits >> (18 - 6 * at)) & 63]) } else { '=' });
        }
    }
    text
}

fn file_value(bytes: &[u8]) -> String {
    json!({ "!type": "file", "extension": "png", "base64": base64(bytes) }).to_string()
}

/// The bytes of a file that takes the place of an approved image. No content is refused.
pub fn file(input: &[u8]) {
    let normalized = Recorder::open(None, false).unwrap().normalize(&file_value(input), false, None).unwrap();
    let stored: Value = serde_json::from_str(&normalized.text).unwrap();
    let [width, height] = ["width", "height"].map(|key| stored[key].as_u64().unwrap_or(0));
    if width * height > MOST_PIXELS {
        return;
    }
    let mut project = configured(TOLERANCE);
    let approved = recorded(&project, file_value(APPROVED_IMAGE)).unwrap();
    approve_all(&mut project, &approved).unwrap();
    let shard = recorded(&project, file_value(input)).unwrap();
    project.run([shard.as_slice()], 0).unwrap();
    let run = project.inspect().unwrap();
    assert!(run.verdict().boundary != Boundary::Intact || width > 0, "what is no image passed for one");
    let _ = (run.pictures("order"), run.picture_sheet("order"));
    let _ = approve_and_run_again(&mut project, &shard);
}

/// A shard with recorded calls, then the shard of the tests that were repeated.
pub fn calls(input: &[u8]) {
    let [first, repeated] = first_parts::<2>(input);
    let mut project = configured("record = [\"shop.fee\"]\n");
    let mut run = || -> Result<()> {
        let folder = project.begin(None)?;
        project.write(&format!("{folder}/0.jsonl"), first.as_str());
        if !tests_to_repeat(&project.files())?.is_empty() {
            project.write(&format!("{folder}/0.repeat.jsonl"), repeated.as_str());
        }
        project.finish(0, Vec::new())?;
        let run = project.inspect()?;
        assert!(run.verdict().boundary != Boundary::Intact, "intact with nothing approved");
        ask_everything(&run)
    };
    let _ = run();
}
