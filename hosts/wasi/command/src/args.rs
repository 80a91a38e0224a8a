//! The command line.

use lexopt::prelude::*;

use crate::nightward::engine::inspect::{ReviewOptions, Selection, Waivers};

pub const USAGE: &str = "usage: gate [--allow-not-run] [--allow-skipped]
       status [--json]
       review [NAME...] [--group GROUP] [--cause ID] [--summary] [--unified] [--max-lines N]
Each takes --dir STORE, and --root FOLDER for a project below the granted folder.";

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Gate,
    Status,
    StatusJson,
    Review,
}

pub struct Args {
    pub command: Command,
    /// From the granted folder.
    pub root: String,
    /// From the root.
    pub store: String,
    pub waivers: Waivers,
    pub review: ReviewOptions,
}

impl Args {
    pub fn parse(arguments: Vec<String>) -> Result<Self, lexopt::Error> {
        let mut parser = lexopt::Parser::from_iter(arguments);
        let (mut command, mut root, mut store) = (None, ".".to_owned(), ".nightward".to_owned());
        let mut waivers = Waivers { not_run: false, skipped: false };
        let selection = Selection { names: Vec::new(), groups: Vec::new(), causes: Vec::new() };
        let mut review = ReviewOptions {
            selection,
            max_lines: 60,
            summary: false,
            unified: false,
            depth: None,
            domain_maps: Vec::new(),
        };
        while let Some(argument) = parser.next()? {
            match (command, argument) {
                (_, Long("dir")) => store = parser.value()?.string()?.trim_end_matches('/').to_owned(),
                (_, Long("root")) => root = parser.value()?.string()?,
                (None, Value(word)) if word == "gate" => command = Some(Command::Gate),
                (None, Value(word)) if word == "status" => command = Some(Command::Status),
                (None, Value(word)) if word == "review" => command = Some(Command::Review),
                (Some(Command::Gate), Long("allow-not-run")) => waivers.not_run = true,
                (Some(Command::Gate), Long("allow-skipped")) => waivers.skipped = true,
                (Some(Command::Status), Long("json")) => command = Some(Command::StatusJson),
                (Some(Command::Review), Value(name)) => review.selection.names.push(name.string()?),
                (Some(Command::Review), Long("group")) => review.selection.groups.push(parser.value()?.string()?),
                (Some(Command::Review), Long("cause")) => review.selection.causes.push(parser.value()?.string()?),
                (Some(Command::Review), Long("summary")) => review.summary = true,
                (Some(Command::Review), Long("unified")) => review.unified = true,
                (Some(Command::Review), Long("max-lines")) => review.max_lines = parser.value()?.parse()?,
                (_, other) => return Err(other.unexpected()),
            }
        }
        Ok(Self { command: command.ok_or("name a command")?, root, store, waivers, review })
    }
}
