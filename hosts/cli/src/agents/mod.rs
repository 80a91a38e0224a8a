//! What serves agents. It holds only an `Observer`, so it has no way to mark, approve or reject.

mod compare;
mod hook;
mod mcp;
mod results;
mod shell;
mod tools;
mod trees;

pub use hook::hook;
pub use mcp::serve_mcp;
