//! What an agent may ask to see before it answers.

use nightshift_text::reply::Request;

use super::{Repository, hit, listed};
use nightward_worktree::files;

const MOST_REQUESTS: usize = 8;
const MOST_LISTED: usize = 200;
const MOST_HITS: usize = 100;
const MOST_READ_BYTES: usize = 20_000;

impl Repository<'_> {
    /// A request that is refused gets its reason as the answer.
    pub fn look_up(&self, requests: &[Request]) -> String {
        let answer = |request: &Request| {
            let [tool, path, pattern] =
                ["tool", "path", "pattern"].map(|key| request.get(key).map_or("", String::as_str));
            let found = self.answer(tool, path, pattern).unwrap_or_else(|problem| format!("refused: {problem}\n"));
            format!("### {}\n\n{found}", [tool, path, pattern].join(" ").trim())
        };
        let rest = requests.len().saturating_sub(MOST_REQUESTS);
        let note = (rest > 0).then(|| format!("Only {MOST_REQUESTS} requests are run, so {rest} more are left out.\n"));
        requests.iter().take(MOST_REQUESTS).map(answer).chain(note).collect::<Vec<_>>().join("\n")
    }

    fn answer(&self, tool: &str, path: &str, pattern: &str) -> Result<String, String> {
        let real =
            files::within(self.root, path).filter(|real| !self.is_hidden(real)).ok_or("that path is out of reach")?;
        match tool {
            "list_files" => {
                let glob = if pattern.is_empty() { "*" } else { pattern };
                let is_wanted =
                    |file: &String| [files::name(file), file].iter().any(|it| nightward_text::path_matches(glob, it));
                Ok(listed(self.files(&real).into_iter().filter(is_wanted), MOST_LISTED))
            }
            "read_file" if !self.is_in_scope(&real) => Err("that path is out of reach".into()),
            "read_file" => {
                let text = self.text(&real).ok_or("it is not a text file of up to 2 MiB")?;
                let shown = &text[..text.floor_char_boundary(MOST_READ_BYTES)];
                let rest = (shown.len() < text.len())
                    .then(|| format!("({} more bytes are left out)\n", text.len() - shown.len()));
                Ok((1..).zip(shown.lines()).map(|(number, line)| format!("{number}: {line}\n")).chain(rest).collect())
            }
            "grep" => {
                let pattern = regex::Regex::new(pattern).map_err(|error| error.to_string())?;
                let hits = self.files(&real).into_iter().flat_map(|file| {
                    let text = self.text(&file).unwrap_or_default();
                    let matching = text.lines().enumerate().filter(|(_, line)| pattern.is_match(line));
                    matching.map(|(index, line)| hit(&file, index, line)).collect::<Vec<_>>()
                });
                Ok(listed(hits, MOST_HITS))
            }
            _ => Err("the tools are list_files, read_file and grep".into()),
        }
    }
}
