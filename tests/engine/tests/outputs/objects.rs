//! Objects that a value holds more than once.

use nightward_core::Recorder;
use nightward_core::api::types::ErrorKind;
use serde_json::{Value, json};

use crate::steps::*;

fn capture(masked: &str, value: Value) -> Result<String, ErrorKind> {
    let project = configured(&format!("[[rule]]\npath = \"{masked}\"\nmask = true\n"));
    let mut recorder = Recorder::open(project.config().as_ref(), false).unwrap();
    recorder.capture(&behavior("test_app.py", "order", value)).map_err(|error| error.kind)
}

#[test]
fn a_mask_over_the_one_stored_copy_of_an_object_is_refused() {
    let value = json!({
        "buyer": { "!type": "User", "!id": 1, "name": "a" },
        "line": { "!type": "Line", "!id": 1, "price": 2 },
        "payer": { "!type": "User", "!ref": 1 },
    });
    assert_eq!(capture("$.buyer", value.clone()), Err(ErrorKind::BadRule));
    for masked in ["$.payer", "$.buyer.name", "$['buyer','payer']"] {
        assert!(capture(masked, value.clone()).is_ok(), "{masked}");
    }
}

#[test]
fn a_plain_key_that_looks_like_a_reference_is_kept() {
    assert!(capture("$.other", json!({ "!ref": 1 })).unwrap().contains("!ref"));
}
