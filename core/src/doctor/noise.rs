//! `doctor --twice`: compares two captures of unchanged code, and reports on each behavior.

use super::suggest::Suggestions;
use super::variation::{find_noise, referring_uuids, steady_but_masked};
use super::{leaves_by_pattern, require_captured, selects};
use crate::api::inspect::{Diagnosis, Selection};
use crate::api::types::ConfigFile;
use crate::committed::Committed;
use crate::config::Config;
use crate::equality::Lens;
use crate::error::{Error, ErrorKind, Result};
use crate::json::tag;
use crate::rule::{Rule, RuleSpec};
use crate::run::{self, Batch, Evidence};
use crate::store::Files;
use crate::text::{counted, heading, indented, plain, some_of, warning};
use crate::verdict::Reader;

pub fn diagnose_noise(
    files: &Files,
    config: Option<&ConfigFile>,
    folders: [&str; 2],
    selection: &Selection,
) -> Result<Diagnosis> {
    let config = Config::read(config)?;
    let (rules, suites) = (Rule::compile_all(&config.policy.rules)?, config.suite_names());
    let baseline = Committed::load(files, None)?.baseline;
    let [first, second] = folders.map(|folder| {
        let batches: Vec<_> = suites
            .iter()
            .map(|suite| Some(suite.as_str()))
            .chain([None])
            .map(|suite| Batch::new(folder, suite))
            .collect();
        Evidence::gather(files, &run::list(files, &batches)?, &suites, &rules, &baseline, false)
    });
    let runs = [first?, second?];
    for evidence in &runs {
        require_captured(evidence, selection)?;
        if let Some(problem) = evidence.problems.first() {
            return Err(Error::new(ErrorKind::NoRun, problem).hint("fix that, then try again"));
        }
    }
    let [mut noisy, mut kept, mut numbered] = [(); 3].map(|()| Suggestions::new(&config));
    let mut masks_a_date = false;
    let mut lines = Vec::new();
    let (mut compared, mut varying) = (0, 0);
    for name in runs[0]
        .captures
        .iter()
        .filter(|captured| selects(selection, &captured.name, captured.sample.identity.group.as_deref()))
        .map(|captured| &captured.name)
    {
        let [Some(first), Some(second)] = [&runs[0], &runs[1]]
            .map(|evidence| Some((Reader { files, evidence, rules: &rules }, evidence.captured(name)?)))
        else {
            continue;
        };
        let [a, b] = [&first, &second].map(|(reader, captured)| reader.received(captured, &captured.sample));
        let (a, b) = (a?, b?);
        compared += 1;
        if let (Some(bare_a), Some(bare_b)) = (first.0.unmasked(&first.1.sample)?, second.0.unmasked(&second.1.sample)?)
        {
            for path in referring_uuids(&a.payload, &bare_a, &bare_b) {
                numbered.add(name, &path, RuleSpec { number: true, ..RuleSpec::default() });
            }
            steady_but_masked(&a.payload, &bare_a, &bare_b)
                .iter()
                .for_each(|path| kept.add(name, path, RuleSpec { keep: true, ..RuleSpec::default() }));
        }
        if Lens::new(&rules, name, a.group.as_deref(), &a.payload).equal(&a.payload, &b.payload) {
            continue;
        }
        varying += 1;
        let dates = |value| {
            leaves_by_pattern(value)
                .into_values()
                .flatten()
                .filter(|leaf| tag::type_name(leaf) == "datetime")
                .collect::<Vec<_>>()
        };
        masks_a_date |= dates(&a.payload) != dates(&b.payload);
        lines.extend([vec![], vec![heading(name)]]);
        for (path, outcome) in find_noise(&a.payload, &b.payload) {
            let outcome = outcome.and_then(|rule| {
                if a.unscrubbed && (rule.mask.is_some() || rule.number) {
                    Err("varies, but scrub=False turns masks off")
                } else {
                    Ok(rule)
                }
            });
            let words = outcome.as_ref().map_or_else(warning, |rule| plain(symptom(rule)));
            let line = indented(1, vec![plain(format!("{path}  ")), words]);
            lines.extend((lines.last() != Some(&line)).then_some(line));
            let is_known = |rule: &RuleSpec| {
                rules.iter().any(|known| {
                    known.reaches(name, a.group.as_deref())
                        && known.spec.path.as_ref() == Some(&path)
                        && known.spec.tolerance.is_some()
                        && known.spec.tolerance == rule.tolerance
                })
            };
            outcome.into_iter().filter(|rule| !is_known(rule)).for_each(|rule| noisy.add(name, &path, rule));
        }
    }
    lines.insert(
        0,
        vec![heading(format!(
            "{varying} of {} varied between two captures of the same code",
            counted(compared, "behavior")
        ))],
    );
    let once = [0, 1].into_iter().flat_map(|run| {
        runs[run]
            .captures
            .iter()
            .map(|captured| &captured.name)
            .filter(|name| runs[1 - run].captured(name).is_none())
            .collect::<Vec<_>>()
    });
    let once = some_of(once, 10);
    lines.extend(
        (!once.is_empty())
            .then(|| vec![warning(format!("captured only once, so the name or the test varies: {once}"))]),
    );
    lines.extend(noisy.lines(&runs[0], "Rules for what varied:"));
    let caution = "A mask on a time that is set from the clock, such as a due date, also hides how far ahead it is. Capture that distance too.";
    lines.extend(masks_a_date.then(|| [vec![], vec![warning(caution)]]).into_iter().flatten());
    lines.extend(numbered.lines(
        &runs[0],
        "These UUIDs refer to each other, and the default mask hides which is which. Guard that with:",
    ));
    lines.extend(
        kept.lines(&runs[0], "Masked by default but steady. Unless they follow today's date, guard them with:"),
    );
    Ok(Diagnosis { lines, rules: noisy.toml(&runs[0]) })
}

fn symptom(rule: &RuleSpec) -> &'static str {
    match rule {
        RuleSpec { unordered: true, .. } => "the order varies",
        RuleSpec { number: true, .. } => "a random id",
        RuleSpec { tolerance: Some(_), .. } => "float noise",
        RuleSpec { pattern: Some(_), .. } => "part of the text varies",
        _ => "the value varies",
    }
}
