//! `doctor --twice`: compares several captures of unchanged code, and reports on each behavior.

use std::collections::BTreeSet;

use super::remedies::{self, Remedy, Sample};
use super::suggest::Suggestions;
use super::variation::{referring_uuids, steady_but_masked};
use super::{require_captured, selects};
use crate::base::api::inspect::{Diagnosis, NoiseDiagnosis, Rounds, Selection};
use crate::base::api::types::{ConfigFile, Line};
use crate::base::error::{Error, ErrorKind, Result, no_run};
use crate::base::store::Files;
use crate::base::text::{counted, heading, indented, inert_lines, plain, some_of, warning};
use crate::comparison::sides::is_within_tolerance;
use crate::evidence::committed::{Committed, Record};
use crate::evidence::run::{Captured, Evidence, manifest};
use crate::evidence::side::{RunSide, Side};
use crate::rendering::reasons::shard_problem_words;
use crate::settings::config::Config;
use crate::values::rule::{MaskAs, Rule, RuleSpec};

/// What the captures have shown so far.
struct Findings<'a> {
    rules: &'a [Rule],
    lines: Vec<Line>,
    count: u32,
    needed: Suggestions,
    steady: Suggestions,
    numbered: Suggestions,
}

pub fn diagnose_noise(
    files: &Files,
    config: Option<&ConfigFile>,
    folders: [&str; 2],
    selection: &Selection,
) -> Result<Diagnosis> {
    let rounds = Rounds { folders: folders.map(str::to_owned).into(), on_another_day: None };
    diagnose_rounds(files, config, &rounds, selection).map(|found| found.diagnosis)
}

pub fn diagnose_rounds(
    files: &Files,
    config: Option<&ConfigFile>,
    rounds: &Rounds,
    selection: &Selection,
) -> Result<NoiseDiagnosis> {
    let config = Config::read(config)?;
    let (rules, suites) = (Rule::compile_all(&config.policy.rules)?, config.suite_names());
    let baseline = Committed::load(files, None)?.baseline;
    let gather = |folder: &String| {
        let batches = manifest::possible_batches(folder, &suites);
        Evidence::gather(files, &manifest::list(files, &batches)?, &suites, &rules, &baseline, false)
    };
    let runs =
        rounds.folders.iter().map(|folder| require_usable(gather(folder)?, selection)).collect::<Result<Vec<_>>>()?;
    // Tests may well fail on another day, so that round counts only as far as it got.
    let another_day = rounds.on_another_day.as_ref().map(gather).transpose()?;
    let sides: Vec<_> = runs.iter().map(|evidence| RunSide { files, evidence, rules: &rules }).collect();
    let another_day = another_day.as_ref().map(|evidence| RunSide { files, evidence, rules: &rules });
    let first = sides.first().ok_or_else(|| no_run("there is no capture to diagnose"))?;

    let [needed, steady, numbered] = [(); 3].map(|()| Suggestions::new(&config));
    let mut found = Findings { rules: &rules, lines: Vec::new(), count: 0, needed, steady, numbered };
    // The run leaves out the recorded calls that vary, so they need no rule.
    let is_wanted = |it: &&Captured| !it.is_call && selects(selection, &it.name, it.sample.identity.group.as_deref());
    let names: BTreeSet<_> = runs.iter().flat_map(|run| &run.captures).filter(is_wanted).map(|it| &it.name).collect();
    let (mut compared, mut varying, mut not_always) = (0, 0, Vec::new());
    for name in names {
        let Some(samples) = sides.iter().map(|side| sample(side, name)).collect::<Result<Option<Vec<_>>>>()? else {
            not_always.push(name);
            continue;
        };
        let other_day = another_day.as_ref().map(|side| sample(side, name)).transpose()?.flatten();
        let is_same = |other: &Sample| is_within_tolerance(&rules, &samples[0].record, &other.record);
        compared += 1;
        varying += usize::from(!samples.iter().chain(&other_day).all(is_same));
        found.examine(&samples, other_day.as_ref());
    }

    let captures = runs.len() + usize::from(another_day.is_some());
    let title =
        format!("{varying} of {} varied between {captures} captures of the same code", counted(compared, "behavior"));
    let mut lines = [vec![vec![heading(title)]], found.lines].concat();
    if !not_always.is_empty() {
        let names = some_of(&not_always, 10);
        lines.push(vec![warning(format!("not captured every time, so the name or the test varies: {names}"))]);
    }
    lines.extend(found.needed.lines(first.evidence, "Rules that hide what varies, and no more:"));
    let title = "These UUIDs refer to each other, and the default mask hides which is which. Guard that with:";
    lines.extend(found.numbered.lines(first.evidence, title));
    lines.extend(
        found.steady.lines(first.evidence, "These UUIDs are masked by default but do not vary. Guard them with:"),
    );
    let diagnosis = Diagnosis { lines: inert_lines(lines), rules: found.needed.toml(first.evidence) };
    Ok(NoiseDiagnosis { diagnosis, findings: found.count + not_always.len() as u32 })
}

fn require_usable(evidence: Evidence, selection: &Selection) -> Result<Evidence> {
    require_captured(&evidence, selection)?;
    match evidence.problems.first() {
        Some(problem) => {
            Err(Error::new(ErrorKind::NoRun, shard_problem_words(problem)).hint("fix that, then try again"))
        }
        None => Ok(evidence),
    }
}

fn sample(side: &RunSide, name: &str) -> Result<Option<Sample>> {
    let Some(captured) = side.evidence.captured(name) else { return Ok(None) };
    Ok(Some(Sample { record: side.load(captured)?, probe: side.probe(&captured.sample)? }))
}

impl Findings<'_> {
    fn examine(&mut self, samples: &[Sample], another_day: Option<&Sample>) {
        let record = &samples[0].record;
        let remedies = remedies::find(samples, another_day, self.rules);
        if let [Sample { probe: first, .. }, Sample { probe: second, .. }, ..] = samples
            && let Some((first, second)) = first.unmasked.as_ref().zip(second.unmasked.as_ref())
        {
            for path in referring_uuids(&record.payload, first, second) {
                self.numbered.add(&record.name, &path, RuleSpec { number: true, ..RuleSpec::default() });
            }
            let steady = steady_but_masked(&record.payload, first, second).into_iter();
            for path in steady.filter(|path| remedies.iter().all(|remedy| remedy.path != *path)) {
                self.steady.add(&record.name, &path, RuleSpec { keep: true, ..RuleSpec::default() });
            }
        }
        if !remedies.is_empty() {
            self.lines.extend([vec![], vec![heading(&record.name)]]);
        }
        for remedy in remedies {
            self.report(record, remedy);
        }
    }

    fn report(&mut self, record: &Record, Remedy { path, rule }: Remedy) {
        let rule = match rule {
            Ok(rule) if record.unscrubbed && (rule.mask.is_some() || rule.mask_as.is_some() || rule.number) => {
                Err("varies, but scrub=False turns masks off")
            }
            other => other,
        };
        let line = indented(
            1,
            vec![plain(format!("{path}  ")), rule.as_ref().map_or_else(warning, |rule| plain(symptom(rule)))],
        );
        if self.lines.last() != Some(&line) {
            self.lines.push(line);
            self.count += 1;
        }
        let Ok(rule) = rule else { return };
        let is_configured = self.rules.iter().any(|known| {
            let own = RuleSpec { behaviors: None, group: None, path: None, ..known.spec.clone() };
            known.reaches(&record.name, record.group.as_deref())
                && known.spec.path.as_ref() == Some(&path)
                && own == rule
        });
        if !is_configured {
            self.needed.add(&record.name, &path, rule);
        }
    }
}

fn symptom(rule: &RuleSpec) -> &'static str {
    match rule {
        RuleSpec { unordered: true, .. } => "the order varies",
        RuleSpec { number: true, .. } => "a random id",
        RuleSpec { keep: true, .. } => "a time that does not vary, which the default mask would hide",
        RuleSpec { tolerance: Some(_), .. } => "float noise",
        RuleSpec { mask_as: Some(MaskAs::Time), .. } => "a time that follows the clock",
        RuleSpec { mask_as: Some(MaskAs::Token), .. } => "a random token",
        RuleSpec { mask_as: Some(MaskAs::Checkout), .. } => "the path of this checkout, which differs in every clone",
        RuleSpec { pattern: Some(_), .. } => "part of the text varies",
        RuleSpec { mask_as: Some(MaskAs::Type), .. } => "the value varies, so only its type can be guarded",
        _ => "the value varies",
    }
}
