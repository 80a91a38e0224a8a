//! Tells a failure of an agent's service or account from a failure at its task.
//!
//! What is missed here is caught in `night::idle`, which needs no list.

use std::sync::LazyLock;

use nightshift_text::pattern;
use nightward_models::Trouble;
use regex::Regex;

/// Codex has only a message, in which it may name the status that it got.
static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:status|API Error):? ([45][0-9]{2})\b"));
static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)unauthorized|api key|log ?in|sign in|(access|refresh|oauth) token|\bcredits?\b|quota|spend(ing)? (cap|limit)|billing|upgrade to|missing environment variable",
    )
});
/// A usage limit resets, although its message also offers credits and plans.
static LIMITED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(usage|rate|hit your) limit"));
static DOWN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)overloaded|capacity|connect|high demand|request timed out|\b429\b"));

/// `code` is Claude Code's name for the error.
pub fn classify(message: String, status: Option<u64>, code: Option<&str>) -> Trouble {
    let status = status.or_else(|| STATUS.captures(&message)?[1].parse().ok());
    match (code, status) {
        (Some("authentication_failed" | "billing_error"), _) | (_, Some(401..=404)) => Trouble::Denied(message),
        (Some("rate_limit" | "overloaded" | "server_error"), _) | (_, Some(408 | 429 | 500..)) => {
            Trouble::Outage(message)
        }
        _ if LIMITED.is_match(&message) => Trouble::Outage(message),
        _ if DENIED.is_match(&message) => Trouble::Denied(message),
        _ if DOWN.is_match(&message) => Trouble::Outage(message),
        _ => Trouble::Unusable(message),
    }
}
