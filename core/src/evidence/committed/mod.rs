//! What people have decided: baselines, rejections, the policy and the judge's rulings.
//!
//! Invariant: a file that cannot be understood is an error. It never counts as absent.

pub mod attachments;
mod digests;
pub mod file;
pub mod ledger;
mod record;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use digests::{content_digest, describe, listing_digest};
use foldhash::HashMap;
use ledger::Ledger;
pub use record::{Env, Identity, NEWLY_KEPT, Record, token};
use serde::{Deserialize, Serialize};

use crate::base::api::store::{Change, Entry};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::base::limits;
use crate::base::store::{Files, overwrite, replace};
use crate::settings::policy::{self, Policy};
use crate::values::json::{self, Value};

/// A folder of the store, and how the names of its files end.
pub struct StoreFolder {
    pub folder: &'static str,
    pub suffix: &'static str,
}

pub const BASELINE: StoreFolder = StoreFolder { folder: "baseline", suffix: ".approved.json" };
pub const REJECTED: StoreFolder = StoreFolder { folder: "rejected", suffix: ".rejected.json" };
pub const SIGNATURES: StoreFolder = StoreFolder { folder: "signatures", suffix: ".json" };
pub const SIGNERS: &str = "allowed_signers";
pub const PROJECT_ID: &str = "project-id";

impl StoreFolder {
    pub fn path(&self, stem: &str) -> String {
        format!("{}/{stem}{}", self.folder, self.suffix)
    }

    pub fn stem<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(self.folder)?.strip_prefix('/')?.strip_suffix(self.suffix)
    }
}

/// A baseline file, without its payload. Seals and bundles hold these fields in this order, so they must stay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approved {
    pub name: String,
    pub identity: Identity,
    pub source: Option<String>,
    pub path: String,
    pub file_digest: String,
    pub size: u64,
    /// The file holds a merge conflict, and the fields describe its first side.
    pub conflicted: bool,
}

/// Sorted by name. The seal shares it while no file has moved.
pub type Baseline = Rc<Vec<Approved>>;

#[derive(Clone)]
pub struct Rejected {
    pub path: String,
    pub file_digest: String,
    pub record: Record,
    pub identity: Identity,
}

impl Rejected {
    /// Very old versions wrote records that only served as notes.
    pub fn is_binding(&self) -> bool {
        self.record.extra.contains_key("rejected_by") || self.record.extra.contains_key("token")
    }

    /// A rejected removal stores the approved value, which only the token tells from a rejected value.
    pub fn is_of_removal(&self) -> bool {
        self.has_token(token(Some(&self.identity), None))
    }

    /// Whether a judge had ruled this value the same as `approved`.
    pub fn overrules_judge(&self, approved: &Identity) -> bool {
        // The rejection was made when both sides had the same group. If a new group has been approved since,
        // the approved text is still the same, so the token is worked out with the rejection's own flags.
        let judged = Identity { fingerprint: approved.fingerprint, ..self.identity.clone() };
        self.record.extra.contains_key("overrules") && self.has_token(token(Some(&judged), Some(&self.identity)))
    }

    pub fn by(&self) -> &str {
        self.record.extra_text("rejected_by").unwrap_or("unknown")
    }

    fn has_token(&self, token: Digest) -> bool {
        self.record.extra_text("token").and_then(Digest::from_hex) == Some(token)
    }
}

pub struct Pinned {
    pub policy: Policy,
    /// The other side of a merge conflict.
    pub theirs: Option<Policy>,
    pub file_digest: String,
}

pub struct Committed {
    pub baseline: Baseline,
    pub attachments: attachments::Listed,
    pub rejections: BTreeMap<String, Vec<Rejected>>,
    pub pinned: Option<Pinned>,
    pub ledger: Ledger,
    /// Splits each conflicted rejection file in two. Both values were rejected, so both stand.
    pub repairs: Vec<Change>,
}

/// The store as it was read earlier.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub baseline: &'a Baseline,
    /// It may have other files too.
    pub attachments: &'a attachments::Listed,
}

impl Committed {
    /// A baseline whose files have the digests that they have in `known` is not read again.
    pub fn load(files: &Files, known: Option<Known>) -> Result<Self> {
        let (entries, attachments) = (files.list(BASELINE.folder, BASELINE.suffix)?, attachments::list(files)?);
        Self::with(files, load_baseline(files, entries, &attachments, known)?, attachments)
    }

    /// Takes the baseline to be the known one, and reads the rest. None if one of its attachments has moved,
    /// or if its names are not as reading would leave them: sorted, and each there once.
    pub fn load_around(files: &Files, known: Known) -> Result<Option<Self>> {
        let attachments = attachments::list(files)?;
        let is_sorted = known.baseline.is_sorted_by(|a, b| a.name < b.name);
        if !is_sorted || !attachments::moved_owners(known.attachments, &attachments).is_empty() {
            return Ok(None);
        }
        Self::with(files, known.baseline.clone(), attachments).map(Some)
    }

    fn with(files: &Files, baseline: Baseline, attachments: attachments::Listed) -> Result<Self> {
        let mut repairs = Vec::new();
        Ok(Self {
            baseline,
            attachments,
            rejections: load_rejections(files, &mut repairs)?,
            repairs,
            pinned: load_policy(files)?,
            ledger: Ledger::load(files)?,
        })
    }

    pub fn as_known(&self) -> Known<'_> {
        Known { baseline: &self.baseline, attachments: &self.attachments }
    }

    pub fn approved(&self, name: &str) -> Option<&Approved> {
        find(&self.baseline, name)
    }

    pub fn rejections_of(&self, name: &str) -> &[Rejected] {
        self.rejections.get(name).map_or(&[], Vec::as_slice)
    }

    /// What each file outside the baseline says, however it is laid out.
    pub fn other_meanings(&self) -> BTreeMap<String, Digest> {
        let rejections = self
            .rejections
            .values()
            .flatten()
            .map(|rejected| (rejected.path.clone(), rejection_meaning(&rejected.record)));
        let policy = self.pinned.iter().map(|pinned| (policy::FILE.to_owned(), pinned.policy.fingerprint()));
        rejections.chain(policy).chain(self.ledger.meanings()).chain(self.attachments.clone()).collect()
    }

    pub fn conflicts(&self) -> Vec<String> {
        let policy = self.pinned.iter().filter(|pinned| pinned.theirs.is_some()).map(|_| policy::FILE.to_owned());
        self.baseline
            .iter()
            .filter(|approved| approved.conflicted)
            .map(|approved| approved.path.clone())
            .chain(policy)
            .collect()
    }
}

/// The disk store keeps this file only between the first and the last write of a commit.
pub fn require_settled_store(files: &Files) -> Result<()> {
    if files.read("run/journal")?.is_none() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Stale, "the store holds an unfinished decision")
        .hint("any command of the native `nightward` finishes it, such as `nightward status`"))
}

pub fn find<'a>(baseline: &'a [Approved], name: &str) -> Option<&'a Approved> {
    baseline.binary_search_by(|approved| approved.name.as_str().cmp(name)).ok().map(|index| &baseline[index])
}

/// The file of a rejection whose behavior already has one.
pub fn further_rejection_path(name: &str, token: &str) -> String {
    REJECTED.path(&crate::values::names::hashed_stem(name, &format!("{name}\n{token}")))
}

pub fn rejection_meaning(record: &Record) -> Digest {
    Digest::of(record.clone().into_file_text())
}

/// `entries` are sorted by path.
fn is_listed_exactly(known: &[Approved], entries: &[Entry]) -> bool {
    let mut files: Vec<_> = known.iter().map(|approved| (&approved.path, &approved.file_digest)).collect();
    files.sort_by_key(|(path, _)| *path);
    files.into_iter().eq(entries.iter().map(|entry| (&entry.path, &entry.digest)))
}

/// The records of a baseline file, with their files: its own, and the other branch's if it holds a merge conflict.
pub fn read_baseline(
    files: &Files,
    path: &str,
    bytes: &[u8],
    listed: Option<&attachments::Listed>,
) -> Result<(Record, Option<Record>)> {
    let (mut ours, mut theirs) = file::parse_sides(path, bytes, Record::from_value)?;
    if attachments::may_have(bytes) {
        attachments::attach(files, path, &mut ours, listed)?;
        // The merge may not have kept the other branch's files.
        let _ = theirs.as_mut().map(|theirs| attachments::attach(files, path, theirs, listed));
    }
    Ok((ours, theirs))
}

pub fn read_approved(files: &Files, entry: &Entry, bytes: &[u8], listed: &attachments::Listed) -> Result<Approved> {
    let skimmed = if attachments::may_have(bytes) { None } else { Record::skim(bytes) };
    let (identity, record, theirs) = match skimmed {
        Some((record, identity)) => (identity, record, None),
        None => read_baseline(files, &entry.path, bytes, Some(listed))
            .map(|(ours, theirs)| (ours.identity(), ours, theirs))?,
    };
    if theirs.as_ref().is_some_and(|theirs| theirs.name != record.name) {
        return Err(file::conflict(&entry.path));
    }
    if record.name == policy::NAME {
        return Err(Error::corrupt_store(&entry.path, "has a name that is reserved for the policy"));
    }
    Ok(Approved {
        identity,
        name: record.name,
        source: record.source,
        path: entry.path.clone(),
        file_digest: entry.digest.clone(),
        size: entry.size,
        conflicted: theirs.is_some(),
    })
}

fn load_baseline(
    files: &Files,
    entries: Vec<Entry>,
    listed: &attachments::Listed,
    known: Option<Known>,
) -> Result<Baseline> {
    if entries.len() > limits::BEHAVIORS {
        return Err(too_many_behaviors());
    }
    let moved = known.map(|known| attachments::moved_owners(known.attachments, listed)).unwrap_or_default();
    if let Some(known) = known.filter(|known| moved.is_empty() && is_listed_exactly(known.baseline, &entries)) {
        return Ok(known.baseline.clone());
    }
    let known = known.into_iter().flat_map(|known| known.baseline.iter());
    let known =
        known.filter(|approved| moved.is_empty() || !moved.contains(attachments::prefix(&approved.path).as_str()));
    let known: HashMap<&str, &Approved> = known.map(|approved| (approved.path.as_str(), approved)).collect();
    let mut baseline = Vec::with_capacity(entries.len());
    let mut unread = Vec::new();
    for entry in entries {
        match known.get(entry.path.as_str()).filter(|approved| approved.file_digest == entry.digest) {
            Some(&approved) => baseline.push(approved.clone()),
            None => unread.push(entry),
        }
    }
    files.each(&unread, |entry, bytes| read_approved(files, entry, bytes, listed).map(|it| baseline.push(it)))?;
    baseline.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| a.path.cmp(&b.path)));
    match baseline.array_windows().find(|[a, b]| a.name == b.name) {
        Some([a, b]) => Err(Error::new(
            ErrorKind::CorruptStore,
            format!("store files {} and {} both hold the behavior `{}`", a.path, b.path, a.name),
        )
        .hint("ask a person which is the approved one, and delete the other")),
        None => Ok(baseline.into()),
    }
}

pub fn too_many_behaviors() -> Error {
    Error::new(ErrorKind::OverLimit, format!("a store holds at most {} behaviors", limits::BEHAVIORS))
        .hint("capture related cases as one list, or give parts of the project stores of their own")
}

fn load_rejections(files: &Files, repairs: &mut Vec<Change>) -> Result<BTreeMap<String, Vec<Rejected>>> {
    let mut rejections: BTreeMap<String, Vec<Rejected>> = BTreeMap::new();
    files.each(&files.list(REJECTED.folder, REJECTED.suffix)?, |entry, bytes| {
        let (record, theirs) = file::parse_sides(&entry.path, bytes, Record::from_value)?;
        if let Some(theirs) = &theirs {
            repairs.push(replace(&entry.path, Some(&entry.digest), Some(record.clone().into_file_text())));
            if theirs.identity() != record.identity() || theirs.extra_text("token") != record.extra_text("token") {
                let path = further_rejection_path(&theirs.name, theirs.extra_text("token").unwrap_or_default());
                repairs.push(overwrite(&path, theirs.clone().into_file_text()));
            }
        }
        for record in [record].into_iter().chain(theirs) {
            let rejected = Rejected {
                path: entry.path.clone(),
                file_digest: entry.digest.clone(),
                identity: record.identity(),
                record,
            };
            rejections.entry(rejected.record.name.clone()).or_default().push(rejected);
        }
        Ok(())
    })?;
    Ok(rejections)
}

fn load_policy(files: &Files) -> Result<Option<Pinned>> {
    let mut pinned = None;
    files.each(files.find(policy::FILE)?.as_slice(), |entry, bytes| {
        let (policy, theirs) = file::parse_sides(&entry.path, bytes, policy_from)?;
        pinned = Some(Pinned { policy, theirs, file_digest: entry.digest.clone() });
        Ok(())
    })?;
    Ok(pinned)
}

fn policy_from(value: Value) -> std::result::Result<Policy, String> {
    match value.get("format").and_then(Value::as_u64) {
        Some(format) if format == u64::from(policy::FORMAT) => {}
        Some(format) => return Err(format!("has format {format}, which needs a newer nightward")),
        None => return Err("has no `format`".into()),
    }
    let policy: Policy =
        serde_json::from_str(&json::compact(&value)).map_err(|error| format!("is not a policy ({error})"))?;
    crate::values::rule::Rule::compile_all(&policy.rules)
        .map_err(|error| format!("has a bad rule: {}", error.message))?;
    Ok(policy)
}

/// The digest of each committed file, by its path.
pub fn committed_digests(files: &Files) -> Result<BTreeMap<String, String>> {
    let mut entries = Vec::new();
    for (folder, suffix) in [
        (BASELINE.folder, BASELINE.suffix),
        (REJECTED.folder, REJECTED.suffix),
        (ledger::FOLDER, ".json"),
        (SIGNATURES.folder, SIGNATURES.suffix),
    ] {
        entries.extend(files.list(folder, suffix)?);
    }
    for name in [policy::FILE, SIGNERS, PROJECT_ID, ledger::LEGACY_FILE] {
        entries.extend(files.find(name)?);
    }
    let attached = attachments::list(files)?.into_iter().map(|(path, digest)| (path, digest.to_string()));
    Ok(entries.into_iter().map(|entry| (entry.path, entry.digest)).chain(attached).collect())
}
