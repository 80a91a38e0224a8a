//! The types of `wit/`, in the shapes that jco gives them, so that callers can use either.

use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;
use nightward_runtime::inspect::{Cause, Change, Counts, Display, NotRun, Sides, Verdict};
use nightward_runtime::json::case;
pub use nightward_runtime::json::{decision, lines};
use nightward_runtime::{capture, inspect, types};
use serde_json::{Value, json};

#[napi(object)]
pub struct Page {
    pub start: u32,
    pub count: u32,
}

impl From<Page> for types::Page {
    fn from(Page { start, count }: Page) -> Self {
        Self { start, count }
    }
}

#[napi(object)]
pub struct Receipt {
    pub name: String,
    pub token: String,
}

impl From<Receipt> for types::Receipt {
    fn from(Receipt { name, token }: Receipt) -> Self {
        Self { name, token }
    }
}

#[napi(object)]
pub struct Picture {
    pub media_type: String,
    pub bytes: Uint8Array,
}

#[napi(object)]
pub struct PictureChange {
    pub path: String,
    pub approved: Option<Picture>,
    pub received: Option<Picture>,
    pub difference: Option<Picture>,
    pub summary: String,
}

impl From<inspect::PictureChange> for PictureChange {
    fn from(inspect::PictureChange { path, approved, received, difference, summary }: inspect::PictureChange) -> Self {
        let [approved, received, difference] = [approved, received, difference]
            .map(|picture| picture.map(|it| Picture { media_type: it.media_type, bytes: it.bytes.into() }));
        Self { path, approved, received, difference, summary }
    }
}

#[napi(object)]
pub struct Site {
    pub file: String,
    pub line: u32,
}

#[napi(object)]
pub struct Behavior {
    pub name: String,
    pub alternatives: Vec<String>,
    pub group: Option<String>,
    pub semantic: bool,
    pub scrub: bool,
    pub value: String,
    pub test: String,
    pub file: String,
    pub attempt: u32,
    pub site: Option<Site>,
}

impl From<Behavior> for capture::Behavior {
    fn from(
        Behavior { name, alternatives, group, semantic, scrub, value, test, file, attempt, site }: Behavior,
    ) -> Self {
        let site = site.map(|Site { file, line }| types::Site { file, line });
        Self { name, alternatives, group, semantic, scrub, value, test, file, attempt, site }
    }
}

/// An option that is none is a missing key.
fn record(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    value
}

pub fn verdict(verdict: Verdict) -> Value {
    let Counts { total, unchanged, new, changed, removed, not_run, judged_same } = verdict.counts;
    json!({
        "boundary": case(verdict.boundary),
        "counts": {
            "total": total, "unchanged": unchanged, "new": new, "changed": changed, "removed": removed,
            "notRun": not_run, "judgedSame": judged_same,
        },
        "digest": verdict.digest,
        "staleBecause": verdict.stale_because,
        "incompleteBecause": verdict.incomplete_because,
        "conflicts": verdict.conflicts,
    })
}

pub fn change(change: Change) -> Value {
    record(json!({
        "name": change.name,
        "kind": case(change.kind),
        "group": change.group,
        "token": change.token,
        "depth": case(change.depth),
        "test": change.test,
        "site": change.site.map(|site| json!({ "file": site.file, "line": site.line })),
        "rejection": change.rejection.map(|rejection| record(json!({ "by": rejection.by, "reason": rejection.reason }))),
        "reviewed": change.reviewed,
        "causes": change.causes,
        "explained": change.explained,
        "renamed": change.renamed,
    }))
}

pub fn not_run(NotRun { name, group, why }: NotRun) -> Value {
    record(json!({ "name": name, "group": group, "why": case(why) }))
}

pub fn cause(Cause { id, path, summary, differences, behaviors, example }: Cause) -> Value {
    json!({ "id": id, "path": path, "summary": summary, "differences": differences, "behaviors": behaviors, "example": example })
}

pub fn sides(Sides { approved, received, notes }: Sides) -> Value {
    record(json!({ "approved": approved, "received": received, "notes": notes }))
}

pub fn display(display: Display) -> Value {
    let receipts: Value =
        display.receipts.iter().map(|receipt| json!({ "name": receipt.name, "token": receipt.token })).collect();
    json!({ "lines": lines(&display.lines), "warnings": display.warnings, "receipts": receipts })
}
