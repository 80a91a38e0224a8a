//! What every layer needs: the types of `wit/`, errors, digests, limits, the store's files and styled text.

pub mod api;
pub mod error;
pub mod hash;
pub mod limits;
pub mod store;
pub mod text;
