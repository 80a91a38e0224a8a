//! Prints a review, and marks what was printed.

use nightward_runtime::inspect::{Boundary, Display, ReviewOptions, Selection};
use nightward_runtime::types::{Receipt, Style};
use nightward_runtime::{Error, ErrorKind, Inspection, Project, Result};

use super::interactive;
use crate::{Exit, args, compare, output};

const MOST_PICTURES: usize = 20;

pub fn review(project: &Project, args: &args::Review) -> Result<Exit> {
    if args.signing.sign && !args.interactive {
        return Err(Error::new(ErrorKind::BadSelection, "a review that is not interactive has no decisions to sign")
            .hint("add -i"));
    }
    let options = ReviewOptions {
        selection: Selection { names: args.names.clone(), groups: args.groups.clone(), causes: args.causes.clone() },
        max_lines: args.max_lines.clamp(0, u32::MAX.into()) as u32,
        summary: args.summary,
        unified: args.unified,
        depth: args.depth.map(Into::into),
        domain_maps: project.domain_maps()?,
    };
    if args.blame {
        compare::blame(project)?;
    }
    let mut inspection = project.inspect()?;
    let display = match inspection.review(&options) {
        Err(error) if error.kind == ErrorKind::Stale => {
            output::error(&error, false);
            return Ok(Exit::No);
        }
        other => other?,
    };
    for text in &display.warnings {
        output::warn(text);
    }
    output::name_store(project);
    if args.interactive {
        return interactive::review(project, inspection, options, &display.receipts, args);
    }
    let verdict = inspection.verdict()?;
    let counts = verdict.counts;
    output::say(
        Style::Heading,
        format!(
            "{} changed, {} new, {} removed, {} unchanged",
            counts.changed, counts.new, counts.removed, counts.unchanged
        ),
    );
    for reason in &verdict.incomplete_because {
        output::say(Style::Warning, format!("incomplete: {reason}"));
    }
    print_and_mark(project, &mut inspection, &display)?;
    if display.receipts.is_empty() {
        output::say(Style::Plain, "nothing to review");
    } else if verdict.boundary != Boundary::Intact {
        output::print(&[vec![]]);
        output::say(
            Style::Faint,
            "A person decides, with `nightward approve` or `nightward reject`. An agent fixes the code, or asks.",
        );
    }
    Ok(Exit::Fine)
}

pub fn usual_options(project: &Project, selection: Selection) -> Result<ReviewOptions> {
    Ok(ReviewOptions {
        selection,
        max_lines: 60,
        summary: false,
        unified: false,
        depth: None,
        domain_maps: project.domain_maps()?,
    })
}

/// A review as part of another command.
pub fn show(project: &Project, inspection: &mut Inspection, options: &ReviewOptions) -> Result<()> {
    let display = inspection.review(options)?;
    print_and_mark(project, inspection, &display)
}

fn print_and_mark(project: &Project, inspection: &mut Inspection, display: &Display) -> Result<()> {
    if output::print(&display.lines) {
        inspection.mark(&display.receipts)?;
    }
    print_pictures(project, inspection, &display.receipts)
}

/// A terminal cannot draw them, so they are written as files.
pub fn print_pictures(project: &Project, inspection: &mut Inspection, shown: &[Receipt]) -> Result<()> {
    let names: Vec<_> = shown.iter().map(|receipt| receipt.name.clone()).collect();
    let with_images = inspection.with_images(&names)?;
    let sheets = inspection.write_picture_sheets(&with_images[..with_images.len().min(MOST_PICTURES)])?;
    if !sheets.is_empty() {
        output::print(&[vec![]]);
        output::say(Style::Heading, "Pictures: old, new and their difference");
    }
    for (name, file) in &sheets {
        output::say(Style::Plain, format!("  {name}  {}", project.relative(file)));
    }
    if let rest @ 1.. = with_images.len().saturating_sub(MOST_PICTURES) {
        output::say(
            Style::Faint,
            format!("  and {rest} more; `review NAME` writes one, and `nightward view` shows them all"),
        );
    }
    Ok(())
}

pub fn mark(project: &Project) -> Result<Exit> {
    project.inspect()?.mark(&read_receipts(std::io::stdin().lock())?).map(|()| Exit::Fine)
}

pub fn read_receipts(input: impl std::io::Read) -> Result<Vec<Receipt>> {
    receipts_of(&serde_json::from_reader(std::io::BufReader::new(input)).unwrap_or_default())
}

pub fn receipts_of(list: &serde_json::Value) -> Result<Vec<Receipt>> {
    let receipt = |item: &serde_json::Value| {
        Some(Receipt { name: item["name"].as_str()?.into(), token: item["token"].as_str()?.into() })
    };
    list.as_array().and_then(|items| items.iter().map(receipt).collect()).ok_or_else(|| {
        Error::new(ErrorKind::BadSelection, "the input is not a JSON list of objects with `name` and `token`")
    })
}
