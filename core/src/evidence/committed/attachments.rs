//! The files of a value, committed as real files in `baseline/files`.
//!
//! Invariant: the baseline holds no digest of a text file, so two branches that change different lines merge.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{BASELINE, Record};
use crate::base::error::{Error, Result};
use crate::base::hash::Digest;
use crate::base::store::Files;
use crate::values::file::{self, content_key};
use crate::values::json::Value;
use crate::values::json::tag::{self, FileKind};
use crate::values::names;

pub const FOLDER: &str = "baseline/files";
/// Without these, a project's own settings could keep a file out of git, or change its bytes on checkout.
pub const GIT_SETTINGS: [(&str, &str); 2] = [
    (
        "baseline/files/.gitattributes",
        "# Approved files keep their bytes.\n* -text -filter -ident -working-tree-encoding\n",
    ),
    ("baseline/files/.gitignore", "# Approved files are committed, whatever their type.\n!*\n"),
];
/// In a baseline, the key of a file that says where its bytes are.
const STORED: &str = "stored";
const INFIX: &str = ".approved";
/// Leaves room for the infix, a number and the extension in a 255-byte file name.
const MOST_STEM_BYTES: usize = 200;

/// Digests by path.
pub type Listed = BTreeMap<String, Digest>;

pub fn is_attachment(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}

/// Leaves out what a file manager drops there, such as `.DS_Store`.
pub fn list(files: &Files) -> Result<Listed> {
    let mut entries = files.list(FOLDER, "")?;
    entries.retain(|entry| owner(&entry.path).is_some() || GIT_SETTINGS.iter().any(|(path, _)| *path == entry.path));
    Ok(entries.into_iter().filter_map(|entry| Some((entry.path, Digest::from_hex(&entry.digest)?))).collect())
}

/// How the paths of the files of one baseline begin.
pub fn prefix(baseline_path: &str) -> String {
    let stem = BASELINE.stem(baseline_path).unwrap_or(baseline_path);
    let stem = if stem.len() > MOST_STEM_BYTES { names::hashed_stem(stem, stem) } else { stem.to_owned() };
    format!("{FOLDER}/{stem}{INFIX}")
}

/// The `prefix` of the baseline that a file belongs to.
pub fn owner(path: &str) -> Option<&str> {
    let (without_extension, _) = path.rsplit_once('.')?;
    Some(&path[..without_extension.rfind(INFIX)? + INFIX.len()])
}

/// The `prefix` of each baseline of which a file is not as it was.
pub fn moved_owners<'a>(then: &'a Listed, now: &'a Listed) -> BTreeSet<&'a str> {
    let paths = then.keys().filter(|path| is_attachment(path)).chain(now.keys());
    paths.filter(|path| then.get(*path) != now.get(*path)).filter_map(|path| owner(path)).collect()
}

fn path(baseline_path: &str, number: usize, extension: &str) -> String {
    let number = if number == 1 { String::new() } else { format!("-{number}") };
    format!("{}{number}.{extension}", prefix(baseline_path))
}

/// Whether a baseline's text may refer to a file. This is far quicker than parsing it.
pub fn may_have(baseline: &[u8]) -> bool {
    memchr::memmem::find(baseline, br#""stored""#).is_some()
}

/// Takes the files out of a record that is about to be committed, and returns their bytes by path.
pub fn detach(record: &mut Record, baseline_path: &str) -> Result<BTreeMap<String, Vec<u8>>> {
    let (mut detached, contents) = (BTreeMap::new(), &record.contents);
    file::each_mut(&mut record.payload, &mut |file| {
        let extension = tag::file_extension(file).unwrap_or_default();
        let bytes = match (tag::file(file), content_key(file).and_then(|key| contents.get(&key))) {
            _ if file::checked_extension(extension).is_ok_and(|checked| checked != extension) => return Ok(()),
            (Some(FileKind::Text(text)), _) if !text.contains('\0') => text.as_bytes().to_vec(),
            (_, Some(bytes)) => bytes.to_vec(),
            // A rule has masked it.
            _ => return Ok(()),
        };
        let Ok(extension) = file::checked_extension(extension) else { return Ok(()) };
        let path = path(baseline_path, detached.len() + 1, &extension);
        if matches!(tag::file(file), Some(FileKind::Image { .. })) {
            // With this, the pixels need not be decoded to be compared.
            file["sha256"] = Digest::of(&bytes).to_string().into();
        } else {
            *file = json!({ tag::TYPE: tag::FILE, "extension": extension });
        }
        file[STORED] = path.as_str().into();
        detached.insert(path, bytes);
        Ok(())
    })?;
    Ok(detached)
}

/// Puts the files back into a record that was read from `baseline_path`. With `listed`, only its identity is
/// wanted, so an image that is as it was approved is not read.
pub fn attach(files: &Files, baseline_path: &str, record: &mut Record, listed: Option<&Listed>) -> Result<()> {
    let contents = &mut record.contents;
    file::each_mut(&mut record.payload, &mut |file| {
        let Some(path) = file.get(STORED).and_then(Value::as_str).map(str::to_owned) else { return Ok(()) };
        if owner(&path) != Some(&prefix(baseline_path)) {
            return Err(Error::corrupt_store(baseline_path, format!("refers to {path}, which is another baseline's")));
        }
        let known = |sha256: &str| known_image(file, sha256);
        if let Some(image) = listed.and_then(|listed| known(&listed.get(&path)?.to_string())) {
            *file = image;
            return Ok(());
        }
        let bytes = files.read(&path)?.ok_or_else(|| Error::corrupt_store(&path, "is missing"))?;
        *file = file::of_bytes(tag::file_extension(file).unwrap_or_default(), bytes, contents, Some(&known));
        Ok(())
    })
}

/// The value of a committed image, if its bytes have this digest.
fn known_image(committed: &Value, sha256: &str) -> Option<Value> {
    let mut image = committed.as_object().filter(|_| committed["sha256"] == sha256)?.clone();
    image.retain(|key, _| key != STORED && key != "sha256");
    Some(Value::from(image)).filter(|image| matches!(tag::file(image), Some(FileKind::Image { .. })))
}

/// Spares a recorder the decoding of an image that is byte for byte the approved one.
pub fn approved_image(files: &Files, name: &str, sha256: &str) -> Option<Value> {
    let bytes = files.read(&BASELINE.path(&names::Stems::new([name]).of(name))).ok()??;
    let mut baseline = crate::values::json::parse(std::str::from_utf8(&bytes).ok()?).ok()?;
    let mut found = None;
    let mut look = |file: &mut Value| {
        found = found.take().or_else(|| known_image(file, sha256));
        Ok(())
    };
    file::each_mut(&mut baseline, &mut look).ok()?;
    found
}
