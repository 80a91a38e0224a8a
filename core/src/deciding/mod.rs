//! What only a person may do: mark, approve, reject and sign.

pub mod decide;
pub mod signing;
