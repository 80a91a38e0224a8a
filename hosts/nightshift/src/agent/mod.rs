//! What is said to agents, and what comes back. `night` makes the calls.

mod failures;
mod programs;
mod prompt;

use nightward_models::{Tokens, Trouble};
pub use programs::read_output;
pub use prompt::{Prompt, contracts};

/// What one call gave.
pub struct Reply {
    pub text: Result<String, Trouble>,
    pub tokens: Option<Tokens>,
    /// In US dollars, where the agent itself says so.
    pub cost: Option<f64>,
    /// It was ended before it could say what it had used.
    pub is_cut_off: bool,
}
