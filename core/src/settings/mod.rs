//! What a project says of itself: where it is, its configuration, and the policy that defines "the same".

pub mod config;
pub mod judge_spec;
pub mod policy;
pub mod project;
