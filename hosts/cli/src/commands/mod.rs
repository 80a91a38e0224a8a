//! One function for each command.

mod capture;
mod decide;
mod doctor;
mod import;
mod init;
mod interactive;
mod judge;
mod record;
mod review;
mod run;
mod serving;
mod signatures;
mod verdict;
mod view;

pub use capture::{capture, open_shard};
pub use decide::{approve, decide_from_json, reject};
pub use doctor::{doctor, doctor_twice};
pub use import::import;
pub use init::init;
pub use judge::{eval, prune};
pub use review::{mark, review};
pub use run::{interrupted, merge, report, run};
pub use signatures::{log, sign, verify};
pub use verdict::{gate, status};
pub use view::{bundle, view};
