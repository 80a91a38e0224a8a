//! The `key: value` lines of a review. For each key the last line counts.

use serde::{Deserialize, Serialize};

/// How a stage ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Retry,
    Escalate,
}

impl Status {
    pub const ALL: [Self; 4] = [Self::Pass, Self::Fail, Self::Retry, Self::Escalate];

    pub fn name(self) -> &'static str {
        ["pass", "fail", "retry", "escalate"][self as usize]
    }
}

pub struct Review {
    /// None if the last `status` is anything but one of the four words.
    pub status: Option<Status>,
    pub reason: Option<String>,
    pub next_stage: Option<String>,
    pub context_update: Option<String>,
}

impl Review {
    pub fn read(reply: &str) -> Self {
        let is_markup = |c: char| c.is_whitespace() || "*`\"'".contains(c);
        let field = |wanted: &str| {
            let mut fields = reply.lines().filter_map(|line| line.split_once(':'));
            let (_, value) = fields
                .rfind(|(key, _)| key.trim_start_matches("- ").trim_matches(is_markup).eq_ignore_ascii_case(wanted))?;
            let value = value.trim().trim_start_matches("** ");
            let is_absent =
                matches!(value.trim_matches(is_markup).to_lowercase().as_str(), "" | "none" | "null" | "n/a");
            (!is_absent).then(|| value.to_owned())
        };
        let word = |key| field(key).map(|value| value.trim_matches(is_markup).to_owned());
        let status =
            word("status").and_then(|word| Status::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(&word)));
        Self {
            status,
            reason: field("reason"),
            next_stage: word("next_stage"),
            context_update: field("context_update"),
        }
    }
}
