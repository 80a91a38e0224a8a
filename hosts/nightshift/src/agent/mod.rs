//! What is said to agents, and how their replies are read. `night` makes the calls.

pub mod evaluation;
mod programs;
mod prompt;
mod review;

use nightward_models::{Tokens, Trouble};
pub use programs::read_output;
pub use prompt::{Prompt, contracts};
pub use review::Review;

/// What one call gave.
pub struct Reply {
    pub text: Result<String, Trouble>,
    pub tokens: Tokens,
    /// In US dollars, where the agent itself says so.
    pub cost: Option<f64>,
}

/// A model's thoughts are not its answer, and may try out verdicts that it then drops.
pub fn without_thoughts(reply: &str) -> &str {
    let Some(rest) = reply.trim_start().strip_prefix("<think>") else { return reply };
    rest.split_once("</think>").map_or("", |(_, answer)| answer)
}
