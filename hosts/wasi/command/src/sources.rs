//! Shows the engine the project's files: walks where it says, and hashes what it asks for.

use crate::failure;
use crate::nightward::engine::inspect::{Error, Observation, Survey, Walk, Wanted};
use crate::nightward::engine::types::ErrorKind;
use crate::nightward::wasi::project::{self, Kind};

const HEAD_BYTES: u64 = 256;

pub fn of_last_run(root: &str) -> Result<Survey, Error> {
    let survey = Survey::for_last_run()?;
    let mut walker = Walker { root, rules: survey.walk(), above: Vec::new(), found: Vec::new() };
    for start in walker.rules.roots.clone() {
        project::kind_of(&format!("{root}/{start}")).map_or(Ok(()), |kind| walker.visit(start, kind))?;
    }
    let observe = |file: &Wanted| {
        let path = Some(format!("{root}/{}", file.path)).filter(|_| !file.only_if_tracked)?;
        let head = if file.peek { project::read(&path, HEAD_BYTES).unwrap_or_default() } else { Vec::new() };
        let unreadable =
            || project::kind_of(&path).filter(|kind| !matches!(kind, Kind::Folder)).map(|_| "unreadable".into());
        Some(Observation { digest: project::digest(&path).or_else(unreadable)?, stamp: String::new(), head })
    };
    survey.observe(&survey.select(&walker.found).iter().map(observe).collect::<Vec<_>>());
    Ok(survey)
}

struct Walker<'a> {
    root: &'a str,
    rules: Walk,
    /// The folders on the way here, so that a link back to one is not followed.
    above: Vec<(u64, u64)>,
    found: Vec<String>,
}

impl Walker<'_> {
    fn visit(&mut self, path: String, kind: Kind) -> Result<(), Error> {
        if matches!(kind, Kind::File) {
            self.found.push(path);
            return Ok(());
        }
        // What is out of sight could be new source.
        let listing = project::list(&format!("{}/{path}", self.root)).ok_or_else(|| {
            let hint = "grant a folder that holds it and name the project with --root, or list it under `unwatch`";
            failure(ErrorKind::Io, format!("cannot see {path:?}, so freshness cannot be checked"), hint)
        })?;
        let is_marked = listing.entries.iter().any(|(name, _)| self.rules.skip_markers.contains(name));
        if self.above.contains(&listing.id) || (is_marked && !self.above.is_empty()) {
            return Ok(());
        }
        self.above.push(listing.id);
        for (name, kind) in listing.entries {
            let path = if path.is_empty() { name.clone() } else { format!("{path}/{name}") };
            if matches!(kind, Kind::File)
                || !(self.rules.skip_names.contains(&name) || self.rules.skip_paths.contains(&path))
            {
                self.visit(path, kind)?;
            }
        }
        self.above.pop();
        Ok(())
    }
}
