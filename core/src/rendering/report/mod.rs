//! The verdict, written out for people and for programs.

mod causes;
pub mod findings;
pub mod json;
pub mod markdown;
pub mod summary;

use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ReportFormat, ReportOptions};
use crate::base::api::types::Span;
use crate::base::error::Result;
use crate::comparison::verdict::CheckedRun;
use crate::rendering::review::domain::DomainMaps;

/// Every form of the verdict says this of a run that left tests out.
const NARROWED: &str = "only some of the tests were run";

pub fn render(run: &CheckedRun, analysis: &Analysis, maps: &DomainMaps, options: &ReportOptions) -> Result<String> {
    let findings = || findings::collect(run, analysis, &options.path_prefix);
    Ok(match options.format {
        ReportFormat::Markdown => markdown::markdown(run, analysis, maps, &options.audit)?,
        ReportFormat::Sarif => findings()?.sarif(),
        ReportFormat::Junit => findings()?.junit(),
        ReportFormat::Github => findings()?.annotations(),
    })
}

fn unstyled(line: &[Span]) -> String {
    line.iter().map(|span| span.text.as_str()).collect()
}
