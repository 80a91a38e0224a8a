//! Files as values. `docs/formats.md` has their forms.
//!
//! A text file holds its text, so rules and diffs work on it as on any other. Any other file holds only a
//! digest, of its pixels if it is an image, and its bytes travel beside the value.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::values::image::{self, Image};
use crate::values::json::Value;
use crate::values::json::tag::{self, FileKind};

/// The bytes of the files in a value that are not text, by the digest that the value holds.
pub type Contents = BTreeMap<String, Rc<[u8]>>;

/// Gives the value of an image whose bytes have this digest, if it has been decoded before.
pub type KnownImages<'a> = &'a dyn Fn(&str) -> Option<Value>;

const MOST_EXTENSION_CHARS: usize = 10;

/// Visits each object that is tagged as a file, in the order of the canonical text.
pub fn each_mut(value: &mut Value, visit: &mut impl FnMut(&mut Value) -> Result<()>) -> Result<()> {
    if tag::file_extension(value).is_some() {
        return visit(value);
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| each_mut(item, visit)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| each_mut(item, visit)),
        _ => Ok(()),
    }
}

/// Undoes what a pattern did to the digests that stand for images and binary files: it would hide the whole
/// file. False if `after` has other files than `before`.
pub fn restore_digests(before: &mut Value, after: &mut Value) -> Result<bool> {
    let (mut files, mut count) = (Vec::new(), 0);
    each_mut(before, &mut |file| {
        files.push(file.clone());
        Ok(())
    })?;
    each_mut(after, &mut |file| {
        if let Some(original) = files.get(count).filter(|original| tag::is_opaque(original)) {
            file.clone_from(original);
        }
        count += 1;
        Ok(())
    })?;
    Ok(count == files.len() || !files.iter().any(tag::is_opaque))
}

/// Turns the files that a host captured into the form that is compared.
pub fn take_in(value: &mut Value, contents: &mut Contents, known: Option<KnownImages>) -> Result<()> {
    each_mut(value, &mut |file| {
        let bytes = match (file.get("text"), file.get("base64")) {
            _ if file.as_object().is_some_and(|fields| fields.len() != 3) => return Ok(()),
            (Some(Value::String(text)), _) => text.clone().into_bytes(),
            (_, Some(Value::String(text))) => BASE64_STANDARD.decode(text).map_err(|error| {
                Error::new(ErrorKind::BadValue, format!("the bytes of a file are not base64 ({error})"))
            })?,
            _ => return Ok(()),
        };
        let extension = checked_extension(tag::file_extension(file).unwrap_or_default())?;
        *file = of_bytes(&extension, bytes, contents, known);
        Ok(())
    })
}

pub fn checked_extension(given: &str) -> Result<String> {
    let extension = given.trim().trim_start_matches('.').to_ascii_lowercase();
    if (1..=MOST_EXTENSION_CHARS).contains(&extension.len()) && extension.bytes().all(|it| it.is_ascii_alphanumeric()) {
        return Ok(extension);
    }
    Err(Error::new(ErrorKind::BadValue, format!("{given:?} is not the extension of a file"))
        .hint(format!("give up to {MOST_EXTENSION_CHARS} letters and digits, such as html or png")))
}

pub fn of_bytes(extension: &str, bytes: Vec<u8>, contents: &mut Contents, known: Option<KnownImages>) -> Value {
    if let Some(text) = std::str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) {
        return json!({ tag::TYPE: tag::FILE, "extension": extension, "text": text });
    }
    let sha256 = Digest::of(&bytes).to_string();
    let decoded = || {
        let image = Image::decode(&bytes)?;
        let (pixels, Image { width, height, .. }) = (image.digest().to_string(), image);
        Some(json!({ tag::TYPE: tag::FILE, "pixels": pixels, "width": width, "height": height }))
    };
    let image = image::media_type(&bytes).and_then(|_| known.and_then(|known| known(&sha256)).or_else(decoded));
    let mut file = image.unwrap_or_else(|| json!({ tag::TYPE: tag::FILE, "sha256": sha256 }));
    file["extension"] = extension.into();
    contents.extend(content_key(&file).map(|key| (key, bytes.into())));
    file
}

/// Images of two shapes or formats may have the same pixels, so the width and the extension are part of it.
pub fn content_key(file: &Value) -> Option<String> {
    match tag::file(file)? {
        FileKind::Text(_) => None,
        FileKind::Binary { sha256 } => Some(sha256.into()),
        FileKind::Image { pixels, width, .. } => Some(format!("{pixels} {width} {}", tag::file_extension(file)?)),
    }
}

/// The bytes of an image, be it a file or plain bytes. None for any other value.
pub fn image_bytes<'a>(value: &Value, contents: &'a Contents) -> Option<Cow<'a, [u8]>> {
    // How the first bytes of a PNG and of a JPEG look in base64.
    const STARTS: [&str; 2] = ["base64:iVBORw0KGg", "base64:/9j/"];
    if let Some(key) = content_key(value) {
        return contents.get(&key).map(|bytes| Cow::from(&**bytes)).filter(|bytes| image::media_type(bytes).is_some());
    }
    let (_, text) =
        tag::scalar(value).filter(|(name, text)| *name == "bytes" && STARTS.iter().any(|it| text.starts_with(it)))?;
    BASE64_STANDARD.decode(text.strip_prefix("base64:")?).ok().map(Cow::from)
}

pub fn image(value: &Value, contents: &Contents) -> Option<Image> {
    Image::decode(&image_bytes(value, contents)?)
}

pub fn to_base64(contents: &Contents) -> BTreeMap<&str, String> {
    contents.iter().map(|(key, bytes)| (key.as_str(), BASE64_STANDARD.encode(bytes))).collect()
}

pub fn from_base64(texts: BTreeMap<String, Cow<str>>) -> Option<Contents> {
    texts.into_iter().map(|(key, text)| Some((key, BASE64_STANDARD.decode(&*text).ok()?.into()))).collect()
}
