//! Decides which folders a host lists, level by level, to find the files of a project.

use std::rc::Rc;

use crate::base::api::inspect::{FolderContents, Listing, Walk};

/// The identity of a folder, and of those on the way to it.
struct Above {
    identity: String,
    parent: Option<Rc<Above>>,
}

struct Asked {
    path: String,
    /// None for a root, which is entered whatever it holds.
    above: Option<Rc<Above>>,
}

pub struct Walker {
    rules: Walk,
    asked: Vec<Asked>,
    pub files: Vec<String>,
    /// The roots that are not there.
    pub missing: Vec<String>,
}

impl Walker {
    pub fn new(rules: Walk) -> Self {
        let asked = rules.roots.iter().map(|root| Asked { path: root.clone(), above: None }).collect();
        Self { rules, asked, files: Vec::new(), missing: Vec::new() }
    }

    /// The paths whose listings `take` expects.
    pub fn asked(&self) -> Vec<String> {
        self.asked.iter().map(|asked| asked.path.clone()).collect()
    }

    pub fn take(&mut self, listings: Vec<Listing>) {
        for (asked, listing) in std::mem::take(&mut self.asked).into_iter().zip(listings) {
            match listing {
                Listing::Folder(contents) => self.enter(asked, contents),
                Listing::File => self.files.push(asked.path),
                Listing::Missing if asked.above.is_none() => self.missing.push(asked.path),
                Listing::Missing => {}
            }
        }
    }

    fn enter(&mut self, Asked { path, above }: Asked, FolderContents { identity, files, folders }: FolderContents) {
        let is_marked = files.iter().chain(&folders).any(|name| self.rules.skip_markers.contains(name));
        let mut way_here = std::iter::successors(above.as_deref(), |folder| folder.parent.as_deref());
        if (is_marked && above.is_some()) || way_here.any(|folder| folder.identity == identity) {
            return;
        }
        let within = |name: &str| if path.is_empty() { name.to_owned() } else { [&path, "/", name].concat() };
        self.files.extend(files.iter().map(|name| within(name)));
        let above = Some(Rc::new(Above { identity, parent: above }));
        for name in folders.iter().filter(|name| !self.rules.skip_names.contains(name)) {
            let path = within(name);
            if !self.rules.skip_paths.contains(&path) {
                self.asked.push(Asked { path, above: above.clone() });
            }
        }
    }
}
