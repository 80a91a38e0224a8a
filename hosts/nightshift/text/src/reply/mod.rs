//! What an agent's reply says, other than a patch.

pub mod evaluation;
mod lookups;
mod review;

pub use lookups::{Request, requests_in};
pub use review::{Review, Status};

/// A model's thoughts are not its answer, and may try out verdicts that it then drops.
pub fn without_thoughts(reply: &str) -> &str {
    let Some(rest) = reply.trim_start().strip_prefix("<think>") else { return reply };
    rest.split_once("</think>").map_or("", |(_, answer)| answer)
}
