//! The nightward engine: everything that can influence a verdict.
//!
//! It has no I/O, clock, randomness or environment. Files come through [`store::Store`], and the
//! public types are the ones in `wit/`. Hosts never link this crate: they load the component.
//!
//! The folders are layers, and each imports only from those before it: `base`, `values`, `settings`,
//! `evidence`, `comparison`, `analysis`, `searching`, `rendering`, `inspection`, `deciding`.
//! `layers.rs` checks that.

mod analysis;
mod base;
mod comparison;
mod deciding;
mod evidence;
mod inspection;
#[cfg(test)]
mod layers;
mod rendering;
mod searching;
mod settings;
mod values;

pub use analysis::blame::Blame;
pub use analysis::carrying::CarryOver;
pub use analysis::edits::roles::{languages, sort_files};
pub use analysis::edits::tracing::Tracing;
pub use base::error::Result;
pub use base::text::visible;
pub use base::{api, store};
pub use comparison::judge::try_judge;
pub use comparison::lifecycle::{abandon, begin, finish, read_baseline, rebind, take_answers};
pub use comparison::repeating::tests_to_repeat;
pub use deciding::decide::{Plan, mark};
pub use deciding::signing::{audit_branch, signed_history};
pub use evidence::committed::require_settled_store;
pub use evidence::run::Recorder;
pub use evidence::run::request::write_requests;
pub use evidence::survey::Survey;
pub use inspection::Inspection;
pub use inspection::compare::Comparison;
pub use inspection::unconfirmed::{BaselineReader, UnconfirmedInspection};
pub use rendering::doctor::{diagnose_noise, diagnose_rounds};
pub use settings::config::read_settings;
pub use settings::project::{default_store, domain_map_files, find_config, landmarks, project_root};
