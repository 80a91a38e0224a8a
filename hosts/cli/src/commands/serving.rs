//! Serves the dashboard, and answers from the store as it is at each request.

use std::sync::{Mutex, MutexGuard, PoisonError};

use nightward_runtime::inspect::{Boundary, Change, Group, Outlier};
use nightward_runtime::types::{Page, Span, Style};
use nightward_runtime::{BundleDigests, Context, Inspection, Project, Result};
use nightward_serve::{JSON, Pages, Reply, Request, Server};
use serde_json::{Value, json};

use super::review::read_receipts;
use crate::{Exit, args, output};

const USUAL_PORT: u16 = 8000;
/// Enough differences to find the first few behaviors that have any.
const ODDEST: Page = Page { start: 0, count: 500 };

/// The project, as the latest request found it.
#[derive(Default)]
struct Seen {
    digests: BundleDigests,
    /// It only rises, so that a page notices an edit even if that was undone.
    version: u64,
    /// The receipts of the changes that are marked as reviewed.
    reviewed: Vec<Value>,
    /// What the digests are of, once it was packed.
    bundle: Option<Vec<u8>>,
    /// Its first screen, once that was worked out.
    overview: Option<Value>,
}

struct Live<'a> {
    project: &'a Project,
    /// Keeps the versions of two servers apart.
    id: String,
    seen: Mutex<Seen>,
}

pub fn data(inspection: &mut Inspection) -> Result<String> {
    let has_run = inspection.verdict()?.boundary != Boundary::Unknown;
    let report = if has_run { inspection.report_json()? } else { "null".into() };
    Ok(format!("{{\"report\": {report}}}\n"))
}

/// What the first screen shows, so that it need not wait for the bundle. `engine/overview.ts` reads it.
fn overview(inspection: &mut Inspection, project: &Project) -> Result<Value> {
    let change = |it: Change| json!({ "token": it.token, "causes": it.causes, "explained": it.explained });
    let group = |Group { label, counts }: Group| {
        let counts = json!({
            "total": counts.total,
            "unchanged": counts.unchanged,
            "new": counts.new,
            "changed": counts.changed,
            "removed": counts.removed,
            "not_run": counts.not_run,
            "judged_same": counts.judged_same,
        });
        json!({ "label": label, "counts": counts })
    };
    let outlier = |it: Outlier| {
        let lines: Vec<Vec<Value>> = it.lines.iter().map(|line| line.iter().map(span).collect()).collect();
        json!({ "name": it.name, "lines": lines })
    };
    let changes: Vec<Value> = inspection.changes(Page::EVERYTHING)?.into_iter().map(change).collect();
    let groups: Vec<Value> = inspection.groups()?.into_iter().map(group).collect();
    let outliers: Vec<Value> = inspection.outliers(ODDEST)?.into_iter().map(outlier).collect();
    let name = project.root.file_name().map(|name| name.to_string_lossy());
    Ok(json!({
        "status": inspection.status_json()?,
        "changes": changes,
        "groups": groups,
        "joined": inspection.joined_causes()?,
        "outliers": outliers,
        "comparison": inspection.last_comparison()?,
        "project": name,
        "dir": project.dir_option(),
    }))
}

fn span(span: &Span) -> Value {
    let style = match span.style {
        Style::Plain => "plain",
        Style::Heading => "heading",
        Style::Faint => "faint",
        Style::Good => "good",
        Style::Warning => "warning",
        Style::Bad => "bad",
        Style::Added => "added",
        Style::Removed => "removed",
    };
    json!({ "style": style, "text": span.text })
}

/// `digests` are those of the bundle in `site`.
pub fn serve(project: &Project, site: &Pages, digests: &BundleDigests, args: &args::View) -> Result<Exit> {
    let bind = |port| Server::bind("127.0.0.1", port).could_not(format!("listen on port {port}"));
    let server = match args.port {
        Some(port) => {
            bind(port).map_err(|error| error.hint("choose another with --port, or any free one with --port 0"))?
        }
        None => bind(USUAL_PORT).or_else(|_| bind(0))?,
    };
    let (token, live) = (random_text()?, Live { project, id: random_text()?, seen: Mutex::default() });
    // The first visit then finds the overview ready.
    live.state(true);
    {
        let mut seen = live.lock();
        if seen.digests == *digests {
            seen.bundle = site.get("bundle.zip").cloned();
        }
    }
    output::say(Style::Heading, format!("serving {} until Ctrl-C", server.url()));
    if !args.no_open && open::that_detached(server.url()).is_err() {
        output::say(Style::Faint, "no browser could be started; open that address in one");
    }
    let session = json!({ "token": token, "dir": project.dir_option() }).to_string();
    let served = server.run(|request| match (request.is_post(), request.path.as_str()) {
        (false, "/session.json") => Reply::ok(JSON, session.as_str()),
        (false, "/state.json") => Reply::ok(JSON, live.state(request.query() == Some("overview")).to_string()),
        (false, "/bundle.zip") => reply("application/octet-stream", live.bundle()),
        (false, "/data.json") => reply(JSON, live.data()),
        (false, path) => Reply::page(site, path),
        (true, "/mark") if request.header("X-Nightward-Token") != Some(&token) => Reply::status(403, "wrong token"),
        (true, "/mark") => live.mark(request).unwrap_or_else(|error| Reply::status(400, &error.message)),
        (true, _) => Reply::status(405, "method not allowed"),
    });
    served.could_not("serve the dashboard").map(|()| Exit::Fine)
}

fn reply(content_type: &'static str, body: Result<Vec<u8>>) -> Reply {
    match body {
        Ok(body) => Reply::ok(content_type, body),
        Err(error) => Reply::status(503, &error.message),
    }
}

fn random_text() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| std::io::Error::other(error.to_string()))
        .could_not("get random bytes")?;
    Ok(hex::encode(bytes))
}

impl Live<'_> {
    /// Whoever inspects holds this, so that versions follow the order of what was found.
    fn lock(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inspect(&self, seen: &mut Seen) -> Result<(Inspection, Project)> {
        let project = self.project.with_config_afresh()?;
        let mut inspection = project.inspect()?;
        let digests = inspection.bundle_digests(&project)?;
        if digests != seen.digests {
            let reviewed = inspection.changes(Page::EVERYTHING)?.into_iter().filter(|change| change.reviewed);
            seen.reviewed = reviewed.map(|change| json!({ "name": change.name, "token": change.token })).collect();
            seen.version += u64::from(digests.rest != seen.digests.rest);
            (seen.digests, seen.bundle, seen.overview) = (digests, None, None);
        }
        Ok((inspection, project))
    }

    /// The overview comes from the inspection that gave the version, so it is never of another one.
    fn state(&self, with_overview: bool) -> Value {
        let mut seen = self.lock();
        match self.inspect(&mut seen) {
            Ok((mut inspection, project)) => {
                let mut state =
                    json!({ "version": format!("{}-{}", self.id, seen.version), "reviewed": seen.reviewed });
                if with_overview {
                    // Without one the page waits for the bundle, which meets the same fault and reports it.
                    seen.overview = seen.overview.take().or_else(|| overview(&mut inspection, &project).ok());
                    state["overview"] = seen.overview.clone().unwrap_or_default();
                }
                state
            }
            Err(error) => {
                seen.digests = BundleDigests::default();
                json!({ "version": format!("{}-{}-error", self.id, seen.version), "error": error.message })
            }
        }
    }

    fn bundle(&self) -> Result<Vec<u8>> {
        let mut seen = self.lock();
        let (mut inspection, project) = self.inspect(&mut seen)?;
        let bundle = seen.bundle.take().map_or_else(|| inspection.pack(&project), Ok)?;
        Ok(seen.bundle.insert(bundle).clone())
    }

    fn data(&self) -> Result<Vec<u8>> {
        let (mut inspection, _) = self.inspect(&mut self.lock())?;
        data(&mut inspection).map(String::into_bytes)
    }

    fn mark(&self, request: &Request) -> Result<Reply> {
        let receipts = read_receipts(request.body())?;
        let mut seen = self.lock();
        let (mut inspection, _) = self.inspect(&mut seen)?;
        inspection.mark(&receipts)?;
        if inspection.still_hold(&receipts)? {
            Ok(Reply::status(204, ""))
        } else {
            Ok(Reply::status(409, "a value has moved since it was shown"))
        }
    }
}
