//! `nightshift`: runs agents through a queue of tasks.
//!
//! Invariant: agents propose. The runner alone validates, applies, tests, marks and commits, and it
//! has no way to approve a behavior.

mod agent;
mod args;
mod commands;
mod config;
mod error;
mod guard;
mod night;
mod patch;
mod record;
mod repository;
mod web;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Init(args) => commands::init(&args),
        Command::Validate(args) => commands::validate(&args),
        Command::Status(place) => commands::status(&place),
        Command::Run(args) => night::run(*args),
        Command::Web(args) => web::serve(&args),
        Command::WhatHappened(args) => commands::what_happened(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nightshift", &mut script);
            error::say(String::from_utf8_lossy(&script));
            Ok(true)
        }
    };
    let is_fine = outcome.unwrap_or_else(|problem| {
        error::complain(format!("error: {problem}"));
        false
    });
    if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
