//! Finds whole files in a reply: in a fence that names a path, or between `---CONTENT---` and `---END---`.

use crate::Outcome;

/// Each path with its text.
pub fn parse(reply: &str) -> Outcome<Vec<(String, String)>> {
    let (mut lines, mut files) = (reply.lines(), Vec::new());
    // What ended the last file, and whether the prose after it has opened a block of its own.
    let (mut last_end, mut is_in_block) = (None, false);
    while let Some(line) = lines.next().map(str::trim) {
        let info = line.trim_start_matches('`');
        let fence = &line[..line.len() - info.len()];
        let named = ["file:", "path:", "file=", "path="].iter().find_map(|start| info.trim_start().strip_prefix(start));
        let (path, end) = match (named, line.strip_prefix("FILE:")) {
            (Some(path), _) if fence.len() >= 3 => (path, fence),
            (_, Some(path))
                if lines.find(|line| !line.trim().is_empty()).is_some_and(|line| line.trim() == "---CONTENT---") =>
            {
                (path, "---END---")
            }
            (_, Some(path)) => return Err(format!("`---CONTENT---` must follow `FILE:{path}`")),
            _ if last_end == Some(line) && !is_in_block => return Err(unclear_end(files.last(), line)),
            _ => {
                is_in_block ^= fence.len() >= 3;
                continue;
            }
        };
        let path = path.trim().trim_matches(['"', '\'', '`']);
        let (mut text, mut inner_fences) = (String::new(), 0);
        loop {
            let line =
                lines.next().ok_or_else(|| format!("the text of {path} is never closed, so it may be cut off"))?;
            match line.trim_end().strip_prefix(end) {
                Some("") if inner_fences == 0 => break,
                Some("") => inner_fences -= 1,
                // A markdown file may have fences of its own.
                Some(language) if end == fence && !language.contains('`') => inner_fences += 1,
                _ => {}
            }
            text.extend([line, "\n"]);
        }
        files.push((path.to_owned(), text));
        (last_end, is_in_block) = (Some(end), false);
    }
    if files.is_empty() { Err("the reply holds no file".into()) } else { Ok(files) }
}

fn unclear_end(file: Option<&(String, String)>, end: &str) -> String {
    let path = file.map_or("", |(path, _)| path);
    format!(
        "it is unclear which line {end} ends {path}; put the file in a fence of more backticks than any in its text"
    )
}
