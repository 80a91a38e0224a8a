//! `allowed_signers`, in the format that ssh-keygen and git use.

use nightward_text::NameGlob;
use ssh_key::PublicKey;
use ssh_key::public::KeyData;

use super::NAMESPACE;
use crate::base::error::{Error, Result};
use crate::base::store::Files;
use crate::base::text::{decode, with_line_feeds};

pub use crate::evidence::committed::SIGNERS as FILE;

struct Signer {
    principal: String,
    key: KeyData,
    /// Times as 14 digits, which compare as text.
    valid_after: Option<String>,
    valid_before: Option<String>,
}

pub struct Signers(Vec<Signer>);

impl Signers {
    pub fn read(files: &Files) -> Result<Option<Self>> {
        let Some(bytes) = files.read(FILE)? else { return Ok(None) };
        let text = decode(&bytes).map(with_line_feeds).map_err(|problem| Error::corrupt_store(FILE, problem))?;
        let mut signers = Vec::new();
        for (index, line) in
            text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        {
            let corrupt = |problem| {
                Error::corrupt_store(FILE, format!("has {problem} on line {}", index + 1))
                    .hint("a line is an email address, then the contents of a .pub file")
            };
            signers.extend(parse_line(line).map_err(corrupt)?);
        }
        Ok(Some(Self(signers)))
    }

    /// Who holds `key` at the time `at`, written as in `2026-01-02T03:04:05+00:00`.
    pub fn principal(&self, key: &KeyData, at: &str) -> Option<&str> {
        let at = digits_of(at);
        let is_valid = |signer: &Signer| {
            signer.valid_after.as_ref().is_none_or(|from| *from <= at)
                && signer.valid_before.as_ref().is_none_or(|until| at <= *until)
        };
        self.0.iter().find(|signer| signer.key == *key && is_valid(signer)).map(|signer| signer.principal.as_str())
    }
}

fn digits_of(time: &str) -> String {
    format!("{:0<14}", time.chars().filter(char::is_ascii_digit).take(14).collect::<String>())
}

/// Only as ssh-keygen spells it. A date with the day first would pass for a year far ahead.
fn parse_time(text: &str) -> std::result::Result<String, String> {
    let digits = text.trim_end_matches(['Z', 'z']);
    let is_plain = matches!(digits.len(), 8 | 12 | 14) && digits.bytes().all(|byte| byte.is_ascii_digit());
    if is_plain && ("01"..="12").contains(&&digits[4..6]) && ("01"..="31").contains(&&digits[6..8]) {
        return Ok(digits_of(digits));
    }
    Err(format!("the time `{text}`, which is not YYYYMMDD or YYYYMMDDHHMM[SS],"))
}

/// Splits at `is_separator`, except between double quotes.
fn fields(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    let separates = |c| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    };
    text.split(separates).filter(|field| !field.is_empty()).collect()
}

/// None for a key that is listed for other uses only.
fn parse_line(line: &str) -> std::result::Result<Option<Signer>, String> {
    let fields = fields(line, char::is_whitespace);
    let found = fields
        .windows(2)
        .take(3)
        .enumerate()
        .find_map(|(at, pair)| Some((at, PublicKey::from_openssh(&pair.join(" ")).ok()?)));
    let (at, key) = found.ok_or("no public key")?;
    // A bare .pub file has no principal, but its comment says whose it is.
    let principal = if at == 0 { fields.get(2).unwrap_or(&"a listed key") } else { fields[0].trim_matches('"') };
    let mut signer =
        Signer { principal: principal.to_string(), key: key.key_data().clone(), valid_after: None, valid_before: None };
    for option in if at == 2 { self::fields(fields[1], |c| c == ',') } else { Vec::new() } {
        let (name, value) =
            option.split_once('=').map_or((option, ""), |(name, value)| (name, value.trim_matches('"')));
        match name.to_ascii_lowercase().as_str() {
            "namespaces" if allows_us(value) => {}
            "namespaces" | "cert-authority" => return Ok(None),
            "valid-after" => signer.valid_after = Some(parse_time(value)?),
            "valid-before" => signer.valid_before = Some(parse_time(value)?),
            _ => return Err(format!("the unknown option `{name}`")),
        }
    }
    Ok(Some(signer))
}

fn allows_us(namespaces: &str) -> bool {
    let matching = || {
        namespaces
            .split(',')
            .map(str::trim)
            .filter(|pattern| NameGlob::plain(pattern.trim_start_matches('!')).matches(NAMESPACE))
    };
    matching().next().is_some() && !matching().any(|pattern| pattern.starts_with('!'))
}
