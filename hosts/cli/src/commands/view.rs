//! `view` and `bundle`.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use nightward_runtime::types::Style;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};
use nightward_serve::Pages;

use super::serving::{data, serve};
use crate::{Exit, args, output};

const BUNDLE_PLACEHOLDER: &str = "__NIGHTWARD_BUNDLE__";

pub fn bundle(project: &Project, file: &Path) -> Result<Exit> {
    let mut inspection = project.inspect()?;
    write(file, &inspection.pack(project)?)?;
    output::print(&inspection.summary()?[..1]);
    output::say(Style::Plain, format!("wrote {}", file.display()));
    Ok(Exit::Fine)
}

pub fn view(project: &Project, args: &args::View) -> Result<Exit> {
    let mut inspection = project.inspect()?;
    let (digests, bundle) = (inspection.bundle_digests(project)?, inspection.pack(project)?);
    if let Some(file) = &args.single_file {
        let page = nightward_serve::asset("single.html").could_not("find the dashboard")?;
        let page = String::from_utf8_lossy(&page);
        write(file, page.replacen(BUNDLE_PLACEHOLDER, &BASE64_STANDARD.encode(bundle), 1).as_bytes())?;
        output::say(Style::Plain, format!("wrote {}", file.display()));
        return Ok(Exit::Fine);
    }
    let data = data(&mut inspection)?;
    drop(inspection);
    let mut site = nightward_serve::pages("gate").could_not("find the dashboard")?;
    site.insert("bundle.zip".into(), bundle);
    site.insert("data.json".into(), data.into_bytes());
    write_site(&args.out, &site)?;
    output::say(Style::Plain, format!("wrote {}", args.out.display()));
    if args.no_serve { Ok(Exit::Fine) } else { serve(project, &site, &digests, args) }
}

fn write_site(folder: &Path, site: &Pages) -> Result<()> {
    let is_a_site = folder.join("data.json").exists() || site.keys().all(|name| !folder.join(name).exists());
    if folder.is_symlink() || !is_a_site {
        return Err(Error::new(
            ErrorKind::Io,
            format!("{} is a link, or holds files that the site would replace", folder.display()),
        )
        .hint("name another folder with --out"));
    }
    // In a folder of the user's, these would hide their own files from the freshness check and from git.
    let mut markers = Vec::new();
    if !folder.exists() {
        markers.push(("CACHEDIR.TAG", CACHE_TAG.as_bytes()));
    }
    if folder.ends_with("nightward-site") {
        markers.push((".gitignore", "*\n".as_bytes()));
    }
    markers.into_iter().chain(site.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))).try_for_each(
        |(name, bytes)| {
            // It could be a link to anywhere.
            let _ = fs::remove_file(folder.join(name));
            write(&folder.join(name), bytes)
        },
    )
}

/// A folder with this file is not taken for source, so writing the site leaves the verdict fresh.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# `nightward view` writes this folder.\n";

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, bytes));
    written.could_not(format!("write {}", file.display()))
}
