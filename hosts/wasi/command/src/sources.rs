//! Shows the engine the project's files: walks where it says, and hashes what it asks for.

use crate::failure;
use crate::nightward::engine::inspect::{Error, FolderContents, Listing, Observation, Survey, Wanted};
use crate::nightward::engine::types::ErrorKind;
use crate::nightward::wasi::project::{self, Kind};

const HEAD_BYTES: u64 = 256;

pub fn of_last_run(root: &str) -> Result<Survey, Error> {
    let survey = Survey::for_last_run()?;
    let mut paths = survey.next_folders(&[]);
    while !paths.is_empty() {
        paths = survey.next_folders(&paths.iter().map(|path| list(root, path)).collect::<Result<Vec<_>, _>>()?);
    }
    let observe = |file: &Wanted| {
        let path = Some(format!("{root}/{}", file.path)).filter(|_| !file.only_if_tracked)?;
        let head = if file.peek { project::read(&path, HEAD_BYTES).unwrap_or_default() } else { Vec::new() };
        let unreadable =
            || project::kind_of(&path).filter(|kind| !matches!(kind, Kind::Folder)).map(|_| "unreadable".into());
        Some(Observation { digest: project::digest(&path).or_else(unreadable)?, stamp: String::new(), head })
    };
    survey.observe(&survey.wanted_files().iter().map(observe).collect::<Vec<_>>());
    Ok(survey)
}

fn list(root: &str, path: &str) -> Result<Listing, Error> {
    let full = format!("{root}/{path}");
    match (project::list(&full), project::kind_of(&full)) {
        (Some(project::Listing { id: (high, low), entries }), _) => {
            let mut contents =
                FolderContents { identity: format!("{high}:{low}"), files: Vec::new(), folders: Vec::new() };
            for (name, kind) in entries {
                match kind {
                    Kind::File => contents.files.push(name),
                    // If the engine does not skip an unseen one, listing it fails below.
                    Kind::Folder | Kind::Unseen => contents.folders.push(name),
                }
            }
            Ok(Listing::Folder(contents))
        }
        (None, Some(Kind::File)) => Ok(Listing::File),
        (None, None) => Ok(Listing::Missing),
        // What is out of sight could be new source.
        (None, Some(_)) => {
            let hint = "grant a folder that holds it and name the project with --root, or list it under `unwatch`";
            Err(failure(ErrorKind::Io, format!("cannot see {path:?}, so freshness cannot be checked"), hint))
        }
    }
}
