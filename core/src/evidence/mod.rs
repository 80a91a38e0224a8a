//! What is known, with nothing compared yet: the committed store, the sources, and what a run captured.

pub mod calls;
pub mod committed;
pub mod packages;
pub mod run;
pub mod side;
pub mod sources;
pub mod survey;
pub mod watch;
