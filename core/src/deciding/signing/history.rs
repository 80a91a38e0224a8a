//! Who signed what about one behavior, and when.

use std::collections::BTreeSet;

use super::chain::Chain;
use super::signers::Signers;
use crate::base::api::inspect::History;
use crate::base::api::types::Style;
use crate::base::error::Result;
use crate::base::store::Files;
use crate::base::text::{faint, plain, span, warning};
use crate::evidence::committed::{BASELINE, Committed, REJECTED};
use crate::settings::policy;
use crate::values::names::Stems;

pub fn signed_history(files: &Files, name: &str) -> Result<History> {
    let (chain, signers, committed) = (Chain::read(&[files])?, Signers::read(files)?, Committed::load(files, None)?);
    let project = super::project_id(files)?;
    let name = if name == "policy" && committed.approved(name).is_none() { policy::NAME } else { name };
    let mut steps: Vec<_> = chain
        .paths()
        .flat_map(|path| chain.about(path))
        .filter(|(_, step)| step.name.as_deref() == Some(name) || step.path == name)
        .collect();
    steps.sort_by_cached_key(|(link, step)| (&link.statement.at, chain.ancestors(step).len()));

    let mut paths: BTreeSet<String> = steps.iter().map(|(_, step)| step.path.clone()).collect();
    paths.extend(committed.rejections_of(name).iter().map(|rejected| rejected.path.clone()));
    paths.insert(match committed.approved(name) {
        Some(approved) => approved.path.clone(),
        None if name == policy::NAME => policy::FILE.into(),
        None => BASELINE.path(&Stems::new([name]).of(name)),
    });

    let lines = steps.into_iter().map(|(link, step)| {
        let action = match (
            BASELINE.stem(&step.path).or(step.path.strip_suffix(policy::FILE)),
            REJECTED.stem(&step.path),
            &step.new,
        ) {
            (Some(_), _, Some(_)) => "approved",
            (Some(_), _, None) => "removed",
            (_, Some(_), Some(_)) => "rejected",
            (_, Some(_), None) => "lifted a rejection",
            _ => "signed",
        };
        let value = step.fingerprint.clone().unwrap_or_else(|| step.path.clone());
        let who = match link
            .signer()
            .map(|key| (key, signers.as_ref().and_then(|signers| signers.principal(key, &link.statement.at))))
        {
            None => span(Style::Bad, "the signature does not verify"),
            Some(_) if project.as_ref() != Some(&link.statement.project) => {
                span(Style::Bad, "signed for another project")
            }
            Some((_, Some(principal))) => span(Style::Good, format!("signed by {principal}")),
            Some((key, None)) => {
                warning(format!("signed by {}, which is not listed now", key.fingerprint(ssh_key::HashAlg::Sha256)))
            }
        };
        vec![faint(&link.statement.at), plain(format!("  {} {action} {value}  ", link.statement.by)), who]
    });
    Ok(History { lines: lines.collect(), files: paths.into_iter().collect() })
}
