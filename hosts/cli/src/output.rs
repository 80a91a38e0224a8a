//! Prints the engine's lines. anstream leaves colour out unless there is a terminal and no `NO_COLOR`.

use std::fmt::Write as _;
use std::io::Write;
use std::sync::OnceLock;

use anstyle::AnsiColor;
use nightward_runtime::types::{Line, Span, Style};
use nightward_runtime::{Error, ErrorKind, Project, Result, printable};

fn look(style: Style) -> anstyle::Style {
    match style {
        Style::Plain => anstyle::Style::new(),
        Style::Heading => anstyle::Style::new().bold(),
        Style::Faint => anstyle::Style::new().dimmed(),
        Style::Good => AnsiColor::Green.on_default().bold(),
        Style::Warning => AnsiColor::Yellow.on_default(),
        Style::Bad => AnsiColor::Red.on_default().bold(),
        Style::Added => AnsiColor::Green.on_default(),
        Style::Removed => AnsiColor::Red.on_default(),
    }
}

fn rendered(lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines {
        for span in line {
            let look = look(span.style);
            let _ = write!(text, "{look}{}{look:#}", span.text);
        }
        text.push('\n');
    }
    text
}

pub fn span(style: Style, text: impl std::fmt::Display) -> Span {
    Span { style, text: printable(text) }
}

/// False if not all of it could be written, as when the pipe is closed.
pub fn print(lines: &[Line]) -> bool {
    // Stripping colour splits the text into many small writes, so it is done in memory.
    // Opening the real stream is what makes a Windows console read colour codes.
    let mut text = anstream::AutoStream::new(Vec::new(), anstream::stdout().current_choice());
    text.write_all(rendered(lines).as_bytes()).is_ok() && to_stdout(&text.into_inner())
}

/// Why standard output first could not be written.
static FAILURE: OnceLock<String> = OnceLock::new();

fn to_stdout(bytes: &[u8]) -> bool {
    let mut out = std::io::stdout().lock();
    let Err(error) = out.write_all(bytes).and_then(|()| out.flush()) else { return true };
    // A reader such as `head` closes the pipe on purpose.
    if error.kind() != std::io::ErrorKind::BrokenPipe {
        FAILURE.get_or_init(|| error.to_string());
    }
    false
}

/// A command whose output was lost must not look as if it had succeeded.
pub fn require_written() -> Result<()> {
    let Some(failure) = FAILURE.get() else { return Ok(()) };
    Err(Error::new(ErrorKind::Io, format!("could not write to standard output: {failure}"))
        .hint("check the free space where it goes; the command itself has taken effect"))
}

pub fn say(style: Style, text: impl std::fmt::Display) {
    print(&[vec![span(style, text)]]);
}

/// Text for programs.
pub fn raw(text: &str) {
    to_stdout(format!("{text}\n").as_bytes());
}

/// In a repository with several stores, the reader must be able to tell which one this is about.
pub fn name_store(project: &Project) {
    say(Style::Faint, format!("Store: {}", project.store.display()));
}

fn to_stderr(label: Span, text: &str) {
    let _ = anstream::stderr().write_all(rendered(&[vec![label, span(Style::Plain, format!(" {text}"))]]).as_bytes());
}

pub fn progress(text: &str) {
    quote("judge:", text);
}

/// A line of progress, or of another program's output.
pub fn quote(label: &str, text: &str) {
    to_stderr(span(Style::Faint, label), text);
}

pub fn warn(text: &str) {
    to_stderr(span(Style::Warning, "warning:"), text);
}

pub fn error(error: &Error, as_json: bool) {
    to_stderr(span(Style::Bad, "error:"), &error.message);
    if let Some(hint) = &error.hint {
        to_stderr(span(Style::Heading, "hint:"), hint);
    }
    if as_json {
        let error = serde_json::json!({ "kind": error.kind.name(), "message": error.message, "hint": error.hint });
        raw(&serde_json::json!({ "boundary": "unknown", "error": error }).to_string());
    }
}
