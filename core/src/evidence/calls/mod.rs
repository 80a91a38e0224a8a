//! What a language's host tells `compare`, as `docs/formats.md` lays it out.

pub mod node;
pub mod outcome;
pub mod outline;
pub mod recording;

/// The number under which a statement or a data file reports that it was reached.
pub type ProbeId = u32;
