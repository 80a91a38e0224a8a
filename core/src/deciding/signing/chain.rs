//! The signature files: one for each decision, linked into a chain for each store file.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{PublicKey, SshSig};

use super::NAMESPACE;
use super::snapshot::state_at;
use crate::base::api::decide::Decider;
use crate::base::api::store::Change;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::base::store::{Files, overwrite};
pub use crate::evidence::committed::SIGNATURES;
use crate::evidence::committed::file;
use crate::values::json::{self, Value};

const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    pub path: String,
    /// The behavior, and the start of its payload's fingerprint. They are for the log.
    pub name: Option<String>,
    pub fingerprint: Option<String>,
    /// The file's states. None is no file.
    pub old: Option<String>,
    pub new: Option<String>,
    /// The ids of the latest earlier statements about this file.
    pub after: Vec<String>,
}

impl Transition {
    pub fn new(chain: &Chain, path: &str, name: Option<String>, old: Option<&[u8]>, new: Option<&[u8]>) -> Self {
        let payload = new.and_then(|bytes| {
            file::parse(path, bytes, |mut value| Ok(value.get_mut("payload").map(Value::take))).ok()?
        });
        Self {
            path: path.to_owned(),
            name,
            fingerprint: payload.map(|payload| json::fingerprint(&payload).short(8)),
            old: old.map(|bytes| state_at(path, bytes)),
            new: new.map(|bytes| state_at(path, bytes)),
            after: chain.heads(path, |_| true).into_iter().map(str::to_owned).collect(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    #[serde(rename = "nightward_decision")]
    format: u32,
    pub project: String,
    pub at: String,
    pub by: String,
    pub transitions: Vec<Transition>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    statement: Statement,
    signature: String,
}

impl Statement {
    pub fn new(project: String, by: &Decider, transitions: Vec<Transition>) -> Self {
        Self { format: FORMAT, project, at: by.at.clone(), by: by.name.clone(), transitions }
    }

    /// The bytes that are signed.
    pub fn message(&self) -> String {
        json::file_text(&json::to_value(self))
    }

    fn id(&self) -> String {
        Digest::of(self.message()).short(32)
    }

    /// The key that made `signature`, if it is a signature of this statement.
    fn signer(&self, signature: &str) -> Option<KeyData> {
        let signature = SshSig::from_pem(signature.trim()).ok()?;
        let key = signature.public_key().clone();
        PublicKey::from(key.clone()).verify(NAMESPACE, self.message().as_bytes(), &signature).ok().map(|()| key)
    }

    pub fn file(&self, signature: &str) -> Result<Change> {
        if self.signer(signature).is_none() {
            return Err(Error::new(ErrorKind::BadSignature, "the signature does not verify, so nothing was changed")
                .hint("sign with an Ed25519, ECDSA or RSA key (2048 bits or more), not a certificate"));
        }
        let signed = Signed { statement: self.clone(), signature: signature.replace('\r', "") };
        Ok(overwrite(&SIGNATURES.path(&self.id()), json::file_text(&json::to_value(&signed))))
    }
}

pub struct Link {
    /// A hash of the statement.
    pub id: String,
    pub statement: Statement,
    signature: String,
    signer: OnceCell<Option<KeyData>>,
    /// Bit n is set if the n-th tree has it.
    trees: u8,
}

impl Link {
    /// None if the signature is not genuine.
    pub fn signer(&self) -> Option<&KeyData> {
        self.signer.get_or_init(|| self.statement.signer(&self.signature)).as_ref()
    }

    pub fn is_in(&self, tree: usize) -> bool {
        self.trees & (1 << tree) != 0
    }
}

pub struct Chain {
    links: BTreeMap<String, Link>,
    /// By path and id, the index of the transition.
    by_path: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Chain {
    pub fn read(trees: &[&Files]) -> Result<Self> {
        let mut chain = Self { links: BTreeMap::new(), by_path: BTreeMap::new() };
        for (tree, files) in trees.iter().enumerate() {
            files.each(&files.list(SIGNATURES.folder, SIGNATURES.suffix)?, |entry, bytes| {
                let Signed { statement, signature } = file::parse(&entry.path, bytes, |value| {
                    let signed = serde_json::from_value::<Signed>(value)
                        .map_err(|error| format!("is not a signed decision ({error})"))?;
                    if signed.statement.format == FORMAT { Ok(signed) } else { Err("needs a newer nightward".into()) }
                })?;
                let id = statement.id();
                // History remembers a deleted signature by its file's name, so no other name may do.
                if entry.path != SIGNATURES.path(&id) {
                    return Ok(());
                }
                for (index, transition) in statement.transitions.iter().enumerate() {
                    chain.by_path.entry(transition.path.clone()).or_default().insert(id.clone(), index);
                }
                chain
                    .links
                    .entry(id.clone())
                    .or_insert(Link { id, statement, signature, signer: OnceCell::new(), trees: 0 })
                    .trees |= 1 << tree;
                Ok(())
            })?;
        }
        Ok(chain)
    }

    pub fn has_file(&self, path: &str) -> bool {
        SIGNATURES.stem(path).is_some_and(|id| self.links.contains_key(id))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_path.keys().map(String::as_str)
    }

    pub fn about(&self, path: &str) -> impl Iterator<Item = (&Link, &Transition)> {
        self.by_path
            .get(path)
            .into_iter()
            .flatten()
            .map(|(id, &index)| (&self.links[id], &self.links[id].statement.transitions[index]))
    }

    /// Among the links that `counts` accepts, those about `path` that none of the others comes after.
    pub fn heads(&self, path: &str, counts: impl Fn(&Link) -> bool) -> BTreeSet<&str> {
        let counted = || self.about(path).filter(|(link, _)| counts(link));
        let earlier: BTreeSet<_> = counted().flat_map(|(_, transition)| &transition.after).collect();
        counted().filter(|(link, _)| !earlier.contains(&link.id)).map(|(link, _)| link.id.as_str()).collect()
    }

    /// The ids of everything that `transition` comes after, directly or not.
    pub fn ancestors<'a>(&'a self, transition: &'a Transition) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut queue: Vec<_> = transition.after.iter().collect();
        while let Some(id) = queue.pop() {
            if found.insert(id.as_str())
                && let Some(&index) = self.by_path.get(&transition.path).and_then(|links| links.get(id))
            {
                queue.extend(&self.links[id].statement.transitions[index].after);
            }
        }
        found
    }
}
