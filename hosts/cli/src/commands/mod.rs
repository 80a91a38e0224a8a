//! One function for each command.

mod capture;
mod decide;
mod doctor;
mod init;
mod interactive;
mod review;
mod run;
mod signatures;
mod verdict;

pub use capture::{capture, open_shard};
pub use decide::{approve, reject};
pub use doctor::{doctor, doctor_twice};
pub use init::init;
pub use review::{mark, review};
pub use run::{merge, report, run};
pub use signatures::{log, sign, verify};
pub use verdict::{gate, status};
