//! The nightward engine: everything that can influence a verdict.
//!
//! It has no I/O, clock, randomness or environment. Files come through [`store::Store`], and the
//! public types are the ones in `wit/`. Hosts never link this crate: they load the component.

pub mod api;
mod committed;
mod config;
mod decide;
mod diff;
mod doctor;
mod equality;
mod error;
#[cfg(test)]
mod generate;
mod hash;
mod json;
mod judge;
mod limits;
mod names;
mod normalize;
mod policy;
mod report;
mod review;
mod rule;
mod run;
mod signing;
pub mod store;
mod text;
mod verdict;

pub use config::read_settings;
pub use decide::{Plan, mark};
pub use doctor::diagnose_noise;
pub use error::Result;
pub use judge::try_judge;
pub use run::{Recorder, Survey, abandon, begin, finish, rebind, take_answers};
pub use signing::{audit_branch, signed_history};
pub use verdict::Inspection;
