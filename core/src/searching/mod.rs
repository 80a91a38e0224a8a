//! `compare`: runs the tests on both sides of an edit, and searches for a call on which the sides differ.

pub mod captures;
mod corpus;
pub mod finding;
pub mod observed;
pub mod program;
pub mod python;
pub mod search;
mod seeds;
mod shrink;
pub mod test_runs;
#[cfg(test)]
mod tests;
mod vary;
