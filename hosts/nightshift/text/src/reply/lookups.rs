//! An agent's requests to see parts of the project.

use std::collections::{BTreeMap, BTreeSet};

const OPENINGS: [&str; 3] = ["lookup_requests:", "repo_lookup:", "repo_lookups:"];

pub type Request = BTreeMap<String, String>;

/// The block is read line by line, since it stands amid prose and is seldom valid YAML.
pub fn requests_in(reply: &str) -> Vec<Request> {
    let (mut requests, mut is_open) = (Vec::<Request>::new(), false);
    for line in reply.lines().filter(|line| !line.trim().is_empty()) {
        let item = line.trim().strip_prefix('-');
        is_open &= item.is_some() || line.starts_with([' ', '\t']);
        if let Some((key, value)) = item.unwrap_or(line).split_once(':').filter(|_| is_open) {
            requests.extend(item.map(|_| Request::new()));
            let value = value.trim();
            let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            if let Some(request) = requests.last_mut() {
                request.insert(key.trim().to_lowercase(), unquoted.unwrap_or(value).into());
            }
        }
        is_open |= OPENINGS.contains(&line.trim());
    }
    let mut seen = BTreeSet::new();
    requests.retain(|request| request.contains_key("tool") && seen.insert(request.clone()));
    requests
}
