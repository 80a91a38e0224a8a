//! `review -i`: one card at a time, with nothing written until the end.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;

use console::{Key, Term};
use nightward_runtime::decisions::Decision;
use nightward_runtime::inspect::{Change, ChangeKind, Depth, ReviewOptions, Selection};
use nightward_runtime::types::{Page, Receipt, Style};
use nightward_runtime::{Context, Error, ErrorKind, Inspection, Project, Result};

use super::decide::decide;
use super::review::print_pictures;
use crate::args::{self, Unit};
use crate::{Exit, output};

/// More new behaviors than this in one group share a card.
const MOST_SINGLE_ARRIVALS: usize = 10;

enum Subject {
    /// One behavior, or the two halves of a rename.
    Behavior,
    /// One cause, or several that move the same behaviors.
    Causes(Vec<String>),
    Arrivals,
}

struct Card {
    title: String,
    subject: Subject,
    names: Vec<String>,
}

enum Choice {
    Approve,
    Reject(Option<String>),
    Skip,
}

pub fn review(
    project: &Project,
    mut inspection: Inspection,
    options: ReviewOptions,
    selected: &[Receipt],
    args: &args::Review,
) -> Result<Exit> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        return Err(Error::new(ErrorKind::BadSelection, "an interactive review needs a terminal")
            .hint("`nightward review` prints the same"));
    }
    let cards = deal(&mut inspection, selected, args)?;
    if cards.is_empty() {
        output::say(Style::Plain, "nothing to review");
        return Ok(Exit::Fine);
    }
    let mut session = Session { project, inspection, options, cards: &cards, choices: Vec::new(), shown: Vec::new() };
    let decisions = if session.run()? { session.decisions() } else { Vec::new() };
    if decisions.is_empty() {
        output::say(Style::Plain, "nothing was changed");
        return Ok(Exit::Fine);
    }
    decide(project, Some(&session.shown), &decisions, &args.signing)
}

/// What no cause explains comes first, then the causes, then crowds of new behaviors.
fn deal(inspection: &mut Inspection, selected: &[Receipt], args: &args::Review) -> Result<Vec<Card>> {
    let selected: BTreeSet<_> = selected.iter().map(|receipt| &receipt.name).collect();
    let mut changes = inspection.changes(Page::EVERYTHING)?;
    // A cause is approved for the whole run, so it cannot be offered for a part of it.
    let by_cause = args.by == Unit::Cause && changes.iter().all(|change| selected.contains(&change.name));
    changes.retain(|change| selected.contains(&change.name));
    changes.sort_by_key(|change| change.kind != ChangeKind::Policy);
    let may_share = |change: &Change| {
        by_cause && change.rejection.is_none() && change.renamed.is_none() && change.depth != Depth::Exhaustive
    };
    let mut arrivals: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
    for change in changes.iter().filter(|change| may_share(change) && change.kind == ChangeKind::New) {
        arrivals.entry(change.group.as_deref()).or_default().push(change.name.clone());
    }
    arrivals.retain(|_, names| names.len() > MOST_SINGLE_ARRIVALS);
    let shares = |change: &Change| {
        may_share(change)
            && (change.explained || (change.kind == ChangeKind::New && arrivals.contains_key(&change.group.as_deref())))
    };

    let is_old_half = |change: &Change| {
        change.kind == ChangeKind::Removed && change.renamed.as_ref().is_some_and(|new| selected.contains(new))
    };
    let single = |change: &Change| {
        let names: Vec<_> =
            change.renamed.iter().filter(|old| selected.contains(old)).chain([&change.name]).cloned().collect();
        Card { title: names.join(" → "), subject: Subject::Behavior, names }
    };
    let mut cards: Vec<_> =
        changes.iter().filter(|change| !shares(change) && !is_old_half(change)).map(single).collect();
    let (causes, joined) = (inspection.causes(Page::EVERYTHING)?, inspection.joined_causes()?);
    for cause in &causes {
        let ids = joined.iter().find(|ids| ids.contains(&cause.id)).cloned().unwrap_or(vec![cause.id.clone()]);
        let names: Vec<_> = changes
            .iter()
            .filter(|change| shares(change) && change.causes.contains(&cause.id))
            .map(|change| change.name.clone())
            .collect();
        if !names.is_empty() && ids[0] == cause.id {
            let together = causes.iter().filter(|other| ids.contains(&other.id));
            let titles: Vec<_> = together.map(|it| format!("cause {}: {} {}", it.id, it.path, it.summary)).collect();
            cards.push(Card { title: titles.join(", and "), subject: Subject::Causes(ids), names });
        }
    }
    for (group, names) in arrivals {
        cards.push(Card {
            title: format!("{} new behaviors of {}", names.len(), group.unwrap_or("no group")),
            subject: Subject::Arrivals,
            names,
        });
    }
    Ok(cards)
}

struct Session<'a> {
    project: &'a Project,
    inspection: Inspection,
    options: ReviewOptions,
    cards: &'a [Card],
    /// One for each card so far.
    choices: Vec<Choice>,
    shown: Vec<Receipt>,
}

impl Session<'_> {
    /// False if the person chose to write nothing.
    fn run(&mut self) -> Result<bool> {
        let mut is_ending = false;
        loop {
            let card = self.cards.get(self.choices.len()).filter(|_| !is_ending);
            match card {
                Some(card) => self.show(card, false)?,
                None => self.show_totals(),
            }
            loop {
                let keys = if card.is_some() {
                    "[a]pprove  [r]eject  [s]kip  [e]xpand  [u]ndo  [q]uit"
                } else {
                    "Write these decisions? [y]es  [n]o  [u]ndo"
                };
                output::say(Style::Warning, keys);
                let key = match Term::stdout().read_key_raw().could_not("read the keyboard")? {
                    Key::Char(key) => key.to_ascii_lowercase(),
                    Key::CtrlC => {
                        return Err(Error::new(ErrorKind::NotReviewed, "interrupted, and nothing was changed"));
                    }
                    _ => continue,
                };
                match (key, card) {
                    ('a', Some(_)) => self.choices.push(Choice::Approve),
                    ('s' | ' ', Some(_)) => self.choices.push(Choice::Skip),
                    ('r', Some(_)) => self.choices.push(Choice::Reject(ask_reason()?)),
                    ('e', Some(card)) => {
                        self.show(card, true)?;
                        continue;
                    }
                    ('q', Some(_)) => is_ending = true,
                    ('u', _) => (_, is_ending) = (self.choices.pop(), false),
                    ('y', None) => return Ok(true),
                    ('n' | 'q', None) => return Ok(false),
                    _ => continue,
                }
                break;
            }
        }
    }

    fn show(&mut self, card: &Card, in_full: bool) -> Result<()> {
        let causes = if let Subject::Causes(ids) = &card.subject { ids.clone() } else { Vec::new() };
        let display = self.inspection.review(&ReviewOptions {
            selection: Selection { names: card.names.clone(), groups: Vec::new(), causes },
            summary: !in_full && !matches!(card.subject, Subject::Behavior),
            max_lines: if in_full { 0 } else { self.options.max_lines },
            depth: if in_full { Some(Depth::Detailed) } else { self.options.depth.or(Some(Depth::Light)) },
            ..self.options.clone()
        })?;
        output::print(&[vec![]]);
        output::say(Style::Heading, format!("── {} of {} ── {}", self.choices.len() + 1, self.cards.len(), card.title));
        if output::print(&[display.lines, vec![vec![]]].concat()) {
            print_pictures(self.project, &mut self.inspection, &display.receipts)?;
            self.shown.extend(display.receipts);
        }
        let elsewhere: BTreeSet<_> =
            self.cards.iter().filter(|other| other.title != card.title).flat_map(|other| &other.names).collect();
        if let shared @ 1.. = card.names.iter().filter(|name| elsewhere.contains(name)).count() {
            output::say(
                Style::Faint,
                format!("{shared} of these have other causes too, and are approved only if those are"),
            );
        }
        Ok(())
    }

    fn show_totals(&self) {
        let names = |wanted: fn(Option<&Choice>) -> bool| {
            self.cards
                .iter()
                .enumerate()
                .filter(|(at, _)| wanted(self.choices.get(*at)))
                .flat_map(|(_, card)| &card.names)
                .collect::<BTreeSet<_>>()
        };
        let (all, held_back) = (names(|_| true).len(), names(|choice| !matches!(choice, Some(Choice::Approve))).len());
        let rejected = names(|choice| matches!(choice, Some(Choice::Reject(_)))).len();
        output::print(&[vec![]]);
        output::say(
            Style::Heading,
            format!(
                "Behaviors: {} to approve, {rejected} to reject, {} left as they are",
                all - held_back,
                held_back - rejected
            ),
        );
    }

    fn decisions(&self) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let mut causes = Vec::new();
        for (card, choice) in self.cards.iter().zip(&self.choices) {
            match (choice, &card.subject) {
                (Choice::Skip, _) => {}
                (Choice::Reject(reason), _) => decisions.push(Decision::Reject((card.names.clone(), reason.clone()))),
                (Choice::Approve, Subject::Behavior) => {
                    decisions.extend(card.names.iter().cloned().map(Decision::ApproveOne))
                }
                (Choice::Approve, Subject::Arrivals) => decisions.push(Decision::ApproveNames(card.names.clone())),
                (Choice::Approve, Subject::Causes(ids)) => causes.extend(ids.iter().cloned()),
            }
        }
        decisions.extend((!causes.is_empty()).then_some(Decision::ApproveCauses(causes)));
        decisions
    }
}

fn ask_reason() -> Result<Option<String>> {
    output::say(Style::Warning, "Reason (Enter for none):");
    let mut reason = String::new();
    std::io::stdin().read_line(&mut reason).could_not("read the keyboard")?;
    Ok(Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()))
}
