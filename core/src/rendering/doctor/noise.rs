//! `doctor --twice`: compares two captures of unchanged code, and reports on each behavior.

use super::suggest::Suggestions;
use super::variation::{find_noise, referring_uuids, steady_but_masked};
use super::{leaves_by_pattern, require_captured, selects};
use crate::base::api::inspect::{Diagnosis, Selection};
use crate::base::api::types::{ConfigFile, Line};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::Files;
use crate::base::text::{counted, heading, indented, inert_lines, plain, some_of, warning};
use crate::comparison::sides::{self, Likeness, Pair};
use crate::evidence::committed::{Committed, Record};
use crate::evidence::run::{Evidence, manifest};
use crate::evidence::side::{RunSide, Side};
use crate::rendering::reasons::shard_problem_words;
use crate::settings::config::Config;
use crate::values::json::{Value, tag};
use crate::values::rule::{Rule, RuleSpec};

/// What the two captures have shown so far.
struct Findings<'a> {
    rules: &'a [Rule],
    lines: Vec<Line>,
    noisy: Suggestions,
    steady: Suggestions,
    numbered: Suggestions,
    masks_a_date: bool,
}

pub fn diagnose_noise(
    files: &Files,
    config: Option<&ConfigFile>,
    folders: [&str; 2],
    selection: &Selection,
) -> Result<Diagnosis> {
    let config = Config::read(config)?;
    let (rules, suites) = (Rule::compile_all(&config.policy.rules)?, config.suite_names());
    let baseline = Committed::load(files, None)?.baseline;
    let gather = |folder| {
        let batches = manifest::possible_batches(folder, &suites);
        let evidence = Evidence::gather(files, &manifest::list(files, &batches)?, &suites, &rules, &baseline, false)?;
        require_captured(&evidence, selection)?;
        match evidence.problems.first() {
            Some(problem) => {
                Err(Error::new(ErrorKind::NoRun, shard_problem_words(problem)).hint("fix that, then try again"))
            }
            None => Ok(evidence),
        }
    };
    let runs = [gather(folders[0])?, gather(folders[1])?];
    let [first, second] = runs.each_ref().map(|evidence| RunSide { files, evidence, rules: &rules });

    let [noisy, steady, numbered] = [(); 3].map(|()| Suggestions::new(&config));
    let mut found = Findings { rules: &rules, lines: Vec::new(), noisy, steady, numbered, masks_a_date: false };
    let (mut compared, mut varying, mut once) = (0, 0, Vec::new());
    sides::compare(&first, &second, &rules, |pair| {
        match pair {
            Pair::OnlyOld(captured) | Pair::OnlyNew(captured) => once.push(&captured.name),
            Pair::Both(a, b, likeness) if selects(selection, &a.name, a.sample.identity.group.as_deref()) => {
                compared += 1;
                let record = first.load(a)?;
                if let (Some(bare_a), Some(bare_b)) = (first.unmasked(&a.sample)?, second.unmasked(&b.sample)?) {
                    found.look_under_masks(&record, &bare_a, &bare_b);
                }
                if likeness == Likeness::Different {
                    varying += 1;
                    found.explain_variation(&record, &second.load(b)?.payload);
                }
            }
            Pair::Both(..) => {}
        }
        Ok(())
    })?;

    let title = format!("{varying} of {} varied between two captures of the same code", counted(compared, "behavior"));
    let mut lines = [vec![vec![heading(title)]], found.lines].concat();
    if !once.is_empty() {
        lines.push(vec![warning(format!("captured only once, so the name or the test varies: {}", some_of(once, 10)))]);
    }
    lines.extend(found.noisy.lines(first.evidence, "Rules for what varied:"));
    if found.masks_a_date {
        let caution = "A mask on a time that is set from the clock, such as a due date, also hides how far ahead it is. Capture that distance too.";
        lines.extend([vec![], vec![warning(caution)]]);
    }
    let title = "These UUIDs refer to each other, and the default mask hides which is which. Guard that with:";
    lines.extend(found.numbered.lines(first.evidence, title));
    let title = "Masked by default but steady. Unless they follow today's date, guard them with:";
    lines.extend(found.steady.lines(first.evidence, title));
    Ok(Diagnosis { lines: inert_lines(lines), rules: found.noisy.toml(first.evidence) })
}

impl Findings<'_> {
    /// `bare_a` and `bare_b` are the two captures with the default masks off.
    fn look_under_masks(&mut self, record: &Record, bare_a: &Value, bare_b: &Value) {
        for path in referring_uuids(&record.payload, bare_a, bare_b) {
            self.numbered.add(&record.name, &path, RuleSpec { number: true, ..RuleSpec::default() });
        }
        for path in steady_but_masked(&record.payload, bare_a, bare_b) {
            self.steady.add(&record.name, &path, RuleSpec { keep: true, ..RuleSpec::default() });
        }
    }

    fn explain_variation(&mut self, first: &Record, second: &Value) {
        let dates = |value| {
            let leaves = leaves_by_pattern(value).into_values().flatten();
            leaves.filter(|leaf| tag::type_name(leaf) == "datetime").collect::<Vec<_>>()
        };
        self.masks_a_date |= dates(&first.payload) != dates(second);
        self.lines.extend([vec![], vec![heading(&first.name)]]);
        for (path, remedy) in find_noise(&first.payload, second) {
            let remedy = match remedy {
                Ok(rule) if first.unscrubbed && (rule.mask.is_some() || rule.number) => {
                    Err("varies, but scrub=False turns masks off")
                }
                other => other,
            };
            let words = remedy.as_ref().map_or_else(warning, |rule| plain(symptom(rule)));
            let line = indented(1, vec![plain(format!("{path}  ")), words]);
            if self.lines.last() != Some(&line) {
                self.lines.push(line);
            }
            let Ok(rule) = remedy else { continue };
            let is_configured = self.rules.iter().any(|known| {
                known.reaches(&first.name, first.group.as_deref())
                    && known.spec.path.as_ref() == Some(&path)
                    && known.spec.tolerance.is_some()
                    && known.spec.tolerance == rule.tolerance
            });
            if !is_configured {
                self.noisy.add(&first.name, &path, rule);
            }
        }
    }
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
