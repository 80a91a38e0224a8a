//! The facts that a rewording must keep. Models overlook exactly these, so the engine checks them itself.
//!
//! A false alarm costs one review, so every doubt counts as a difference.

use std::collections::{BTreeMap, BTreeSet};

use super::persona::{NEGATING_PARTS, NEGATIONS, is_one_token};
use crate::base::text::cut;

const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty";
const OTHER_QUANTITIES: &str = "thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion dozen \
    half twice double triple second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";
/// Each with its other spellings. A plural is found by its singular.
const UNITS: &str = "millisecond,ms second,sec,s minute,min hour,hr,h day night week,wk fortnight month quarter year,yr \
    business,working calendar am,a.m pm,p.m percent,% point $,dollar,usd €,euro,eur £,gbp pound,lb ¥,yen,jpy cent peso rupee franc yuan won \
    milligram,mg gram,g kilogram,kg,kilo ton,tonne ounce,oz millimeter,millimetre,mm centimeter,centimetre,cm meter,metre,m \
    kilometer,kilometre,km inch,inches foot,feet,ft yard mile,mi mph milliliter,millilitre,ml liter,litre,l gallon cup teaspoon,tsp tablespoon,tbsp microgram,mcg \
    byte bit kb,kilobyte mb,megabyte gb,gigabyte tb,terabyte degree,° celsius,°c fahrenheit,°f";
const DATE_WORDS: &str = "january,jan february,feb april,apr june,jun july,jul august,aug september,sep,sept october,oct \
    november,nov december,dec monday tuesday wednesday thursday friday saturday sunday today tomorrow yesterday tonight \
    noon midnight minute hour day week month year hourly daily weekly monthly quarterly yearly,annually,annual";
/// Dates only with a capital letter.
const DATE_NAMES: &str = "May March,Mar Mon Tue Wed Thu Fri Sat Sun";
const MORE_NEGATIONS: &str = "unable nicht kein keine nie pas jamais nunca não non не нет";
const WRAPPING: &str = "\"'“”‘’«»()[]{}*`,;:!?…。、，！？";
/// Alone, these only lay a text out.
const LAYOUT: &str = "-–•#|~_&";
/// The unit that follows one of these is a date or a rate.
const BEFORE_UNITS: &str = "per,each,every next last,previous this";
const SYMBOL_UNITS: &str = "$€£¥₩₹₽%°";

#[derive(Default)]
struct Facts {
    /// By unit, in order: two amounts of one unit must not change places.
    amounts: BTreeMap<String, Vec<String>>,
    dates: Vec<&'static str>,
    identifiers: Vec<String>,
    negations: usize,
    /// In lower case: the words that have a capital amid a sentence, and all words.
    names: BTreeSet<String>,
    words: BTreeSet<String>,
}

/// An error says what differs.
pub fn agree(old: &str, new: &str) -> Result<(), String> {
    if is_one_token(old) || is_one_token(new) {
        return Err("a single word or code is not prose, so it must not change".into());
    }
    let (old, new) = (Facts::of(old), Facts::of(new));
    let differs = |what: &str, old: String, new: String| {
        let shown = |text: String| if text.is_empty() { "none".into() } else { cut(&text, 100) };
        Err(format!("{what} differ: {} against {}", shown(old), shown(new)))
    };
    if old.amounts != new.amounts {
        return differs("numbers or their units", old.amount_words(), new.amount_words());
    }
    if old.dates != new.dates {
        return differs("dates", old.dates.join(", "), new.dates.join(", "));
    }
    if old.identifiers != new.identifiers {
        return differs("URLs or identifiers", old.identifiers.join(", "), new.identifiers.join(", "));
    }
    if old.negations != new.negations {
        return differs("the counts of negations", old.negations.to_string(), new.negations.to_string());
    }
    let [lost, gained] = [(&old, &new), (&new, &old)]
        .map(|(from, to)| from.names.difference(&to.words).cloned().collect::<Vec<_>>().join(", "));
    if lost.is_empty() && gained.is_empty() { Ok(()) } else { differs("names", lost, gained) }
}

/// The first spelling of the entry of `table` that has `word`.
fn look_up(table: &'static str, word: &str) -> Option<&'static str> {
    let entry = table.split_ascii_whitespace().find(|entry| entry.split(',').any(|spelling| spelling == word))?;
    entry.split(',').next()
}

fn unit(word: &str) -> Option<&'static str> {
    // Only the case tells these from bytes and metres.
    if let Some(cased) = look_up("Kb Mb Gb Tb M", word) {
        return Some(cased);
    }
    look_up_singular(UNITS, &word.to_lowercase())
}

fn look_up_singular(table: &'static str, word: &str) -> Option<&'static str> {
    look_up(table, word).or_else(|| look_up(table, word.strip_suffix('s').filter(|stem| stem.len() > 1)?))
}

/// The text's words without the punctuation around them, and whether each starts a sentence.
fn words(text: &str) -> Vec<(&str, bool)> {
    let is_wrapping = |c: char| WRAPPING.contains(c);
    let mut words = Vec::new();
    for line in text.lines() {
        let mut starts_sentence = true;
        for raw in line.split(|c: char| c.is_whitespace() || c == '—').filter(|raw| !raw.is_empty()) {
            let word =
                raw.trim_start_matches(|c| c != '!' && is_wrapping(c)).trim_end_matches(|c| c == '.' || is_wrapping(c));
            // To an accountant, `(40)` is negative.
            let bracketed = raw.trim_end_matches(['.', ',', ';', ':', '!', '?']);
            let is_debit = bracketed.starts_with('(') && bracketed.ends_with(')') && word.contains(char::is_numeric);
            let word = if is_debit { bracketed } else { word };
            let is_word = word.contains(|c: char| !LAYOUT.contains(c));
            // `30-day` and `twenty-five` say what `30 days` and `twenty five` do.
            match word.split_once('-').filter(|(head, tail)| is_quantity(head) && tail.chars().all(char::is_alphabetic))
            {
                Some((head, tail)) => words.extend([(head, starts_sentence), (tail, false)]),
                None => words.extend(is_word.then_some((word, starts_sentence))),
            }
            let ends_sentence = raw.trim_end_matches(['"', '”', '\'', '’', ')', '*']).ends_with(['.', '!', '?']);
            let is_title = look_up("Mr Mrs Ms Dr Prof St", word).is_some();
            starts_sentence = (ends_sentence && !is_title) || (starts_sentence && !is_word);
        }
    }
    words
}

fn is_quantity(word: &str) -> bool {
    number(word).is_some()
}

/// The number in a word, and the unit that is attached to it.
fn number(word: &str) -> Option<(String, String)> {
    let lower = word.to_lowercase();
    if let Some(value) = NUMBER_WORDS.split_ascii_whitespace().position(|known| known == lower) {
        return Some((value.to_string(), String::new()));
    }
    if look_up_singular(OTHER_QUANTITIES, &lower).is_some() {
        return Some((lower, String::new()));
    }
    let is_part = |c: char| c.is_numeric() || "+-−–.,:/".contains(c);
    let (digits, rest): (String, String) = word.chars().partition(|&c| is_part(c));
    // A unit amid the digits, as in `1h30`, makes the word an identifier.
    let is_plain =
        rest.is_empty() || (unit(&rest).is_some() && !word.starts_with(char::is_alphabetic) && word.contains(&digits));
    if digits.contains(char::is_numeric) && is_plain {
        Some((digits, unit(&rest).unwrap_or_default().to_owned()))
    } else {
        None
    }
}

fn is_identifier(word: &str) -> bool {
    let is_abbreviation = matches!(word.to_lowercase().as_str(), "e.g" | "i.e" | "ok" | "tv");
    !is_abbreviation
        && (word.starts_with('-')
            || word.starts_with('!')
            || !word.contains(char::is_alphanumeric)
            || word.contains(|c: char| c.is_numeric() || "@_/\\#=.:<>".contains(c) || SYMBOL_UNITS.contains(c))
            || word.split('-').any(|part| part.chars().skip(1).any(char::is_uppercase)))
}

impl Facts {
    fn of(text: &str) -> Self {
        let negations = NEGATING_PARTS.iter().map(|part| text.matches(part).count()).sum();
        let (mut facts, words) = (Self { negations, ..Self::default() }, words(text));
        let mut at = 0;
        while let Some(&(word, starts_sentence)) = words.get(at) {
            at += 1;
            let following = words[at..].iter().take(2).map_while(|&(next, starts)| unit(next).filter(|_| !starts));
            match number(word).map(|number| (number, following.collect::<Vec<_>>())) {
                // `one` is mostly a pronoun.
                Some((_, units)) if units.is_empty() && word.eq_ignore_ascii_case("one") => {}
                Some(((value, attached), units)) => {
                    at += units.len();
                    let unit = format!("{attached} {}", units.join(" ")).trim().to_owned();
                    facts.amounts.entry(unit).or_default().push(value);
                }
                None => {
                    let unit = words.get(at).and_then(|(next, _)| unit(next));
                    if let Some((lead, unit)) = look_up(BEFORE_UNITS, &word.to_lowercase()).zip(unit) {
                        facts.dates.extend([lead, unit]);
                        at += 1;
                    }
                    facts.add_word(word, starts_sentence);
                }
            }
        }
        facts
    }

    fn add_word(&mut self, word: &str, starts_sentence: bool) {
        let lower = word.to_lowercase().replace('’', "'");
        if NEGATIONS.contains(&lower.as_str()) || lower.ends_with("n't") || look_up(MORE_NEGATIONS, &lower).is_some() {
            self.negations += 1;
        } else if let Some(date) = look_up_singular(DATE_WORDS, &lower).or_else(|| look_up(DATE_NAMES, word)) {
            self.dates.push(date);
        } else if is_identifier(word) {
            self.identifiers.push(word.to_owned());
        } else {
            let stem = lower.split('\'').next().unwrap_or_default().to_owned();
            if !starts_sentence && word.starts_with(char::is_uppercase) && stem != "i" {
                self.names.insert(stem.clone());
            }
            self.words.insert(stem);
        }
    }

    fn amount_words(&self) -> String {
        let each =
            self.amounts.iter().flat_map(|(unit, values)| values.iter().map(move |value| format!("{value} {unit}")));
        each.map(|amount| amount.trim_end().to_owned()).collect::<Vec<_>>().join(", ")
    }
}
