//! `run/needs`: the state of everything that the tests of one run depended on. Which test depended on
//! what is in that run's shards.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::store::{Files, overwrite};

pub const PATH: &str = "run/needs";
/// Another release may trace otherwise, so nothing is carried over from it.
const PREFIX: &str = concat!("nightward needs ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    File(String),
    Variable(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub first: u32,
    pub last: u32,
    pub digest: String,
}

/// A source file, as `outline --functions` gives it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Module {
    /// A digest of all but the bodies of `functions`.
    pub top: String,
    /// In the order of their lines.
    pub functions: Vec<Function>,
}

impl Module {
    pub fn function_at(&self, line: u32) -> Option<&Function> {
        let following = self.functions.partition_point(|function| function.first <= line);
        self.functions[..following].last().filter(|function| line <= function.last)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct NeedsRecord {
    pub run_id: String,
    /// Empty until the host has given the states and the outlines.
    pub conditions: String,
    /// Every test of the run can be carried over.
    pub is_all_traced: bool,
    pub tests: u32,
    /// An empty state equals no other.
    pub states: BTreeMap<Input, String>,
    /// None for one that has no outline.
    pub modules: BTreeMap<String, Option<Module>>,
}

impl NeedsRecord {
    pub fn read(files: &Files) -> Result<Option<Self>> {
        Ok(files.read(PATH)?.and_then(|bytes| postcard::from_bytes(bytes.strip_prefix(PREFIX.as_bytes())?).ok()))
    }

    pub fn write(&self) -> Change {
        let bytes = postcard::to_extend(self, PREFIX.as_bytes().to_vec());
        overwrite(PATH, bytes.expect("every sequence has a known length"))
    }
}
