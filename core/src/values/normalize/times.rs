//! Finds dates and times in text, and tells how far each is from the moment of capture.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// The moment of a capture, by the clock that the test saw.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Clock {
    /// Since 1970, in UTC.
    pub seconds: i64,
    /// How many seconds local time is ahead of UTC.
    #[serde(default)]
    pub utc_offset: i32,
}

#[derive(Clone, Copy)]
enum Moment {
    /// In seconds since 1970.
    Zoned(i64),
    /// As `Zoned`, if it is in UTC. It may be in local time.
    Unzoned(i64),
    /// In days since 1970.
    Date(i64),
}

pub struct Time {
    pub range: Range<usize>,
    /// Such as `YYYY-MM-DDThh:mm:ss+02:00`. It holds the zone.
    pub format: String,
    moment: Moment,
}

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let colon = "(?::|%3A)";
    let zone = format!("(?P<zone>Z|(?: ?[+-]|%2B)[01][0-9]{colon}?[0-5][0-9]| UTC| GMT)?");
    let clock = format!(
        "(?P<hh>[0-9]{{2}}){colon}(?P<mm>[0-9]{{2}})(?:{colon}(?P<ss>[0-9]{{2}})(?:[.,](?P<f>[0-9]+))?)?{zone}"
    );
    let weekday = "(?:(?P<Weekday>(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*),? )?";
    let month = format!("(?P<Month>(?:{})[a-z]*)", MONTHS.join("|"));
    [
        format!("(?P<YYYY>[0-9]{{4}})-(?P<MM>[0-9]{{2}})-(?P<DD>[0-9]{{2}})(?:(?:[T +]|%20){clock})?"),
        format!("{weekday}(?P<D>[0-9]{{1,2}})[ -]{month}[ -](?P<YYYY>[0-9]{{4}})(?:,? {clock})?"),
        format!(r"{weekday}{month}\.? (?P<D>[0-9]{{1,2}}), (?P<YYYY>[0-9]{{4}})(?:,? {clock})?"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
});

/// In the order of the text.
pub fn find(text: &str) -> Vec<Time> {
    if text.len() < "1 May 2026".len() || !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let mut times = Vec::new();
    for pattern in PATTERNS.iter() {
        times.extend(pattern.captures_iter(text).filter_map(|parts| read(pattern, text, &parts)));
    }
    times.sort_by_key(|time| time.range.start);
    times.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    times
}

/// A number of seconds or milliseconds since 1970, if it lies in the years 2001 to 2100.
pub fn of_number(text: &str) -> Option<Time> {
    let number: f64 = text.parse().ok()?;
    let (unit, format) = if number < 1e11 { (1.0, "seconds since 1970") } else { (1e3, "milliseconds since 1970") };
    let seconds = Some(number / unit).filter(|seconds| (9.78e8..4.14e9).contains(seconds))?;
    Some(Time { range: 0..text.len(), format: format.into(), moment: Moment::Zoned(seconds as i64) })
}

fn read(pattern: &Regex, text: &str, parts: &Captures) -> Option<Time> {
    let range = parts.get(0)?.range();
    let is_digit = |c: char| c.is_ascii_digit();
    if text[..range.start].ends_with(is_digit) || text[range.end..].starts_with(is_digit) {
        return None;
    }
    let number = |name| parts.name(name).and_then(|part| part.as_str().parse::<i8>().ok());
    let named_month = || Some(MONTHS.iter().position(|month| parts["Month"].starts_with(month))? as i8 + 1);
    let (year, month, day) =
        (parts["YYYY"].parse().ok()?, number("MM").or_else(named_month)?, number("DD").or(number("D"))?);
    let [hour, minute, second] = ["hh", "mm", "ss"].map(|name| number(name).unwrap_or(0));
    let civil = DateTime::new(year, month, day, hour, minute, second, 0).ok()?;
    let seconds = civil.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs();
    let moment = match parts.name("zone") {
        // Midnight stands for its day, whose distance in hours would move all day long.
        _ if seconds % DAY == 0 => Moment::Date(seconds / DAY),
        Some(zone) => Moment::Zoned(seconds - zone_offset(zone.as_str())),
        None => Moment::Unzoned(seconds),
    };
    let (mut format, mut copied) = (String::new(), range.start);
    for name in pattern.capture_names().flatten().filter(|name| *name != "zone") {
        if let Some(part) = parts.name(name) {
            format.extend([&text[copied..part.start()], name]);
            copied = part.end();
        }
    }
    format += &text[copied..range.end];
    // Python and JavaScript leave out a fraction that happens to be zero, so it cannot be part of the format.
    Some(Time { format: format.replace("ss.f", "ss"), range, moment })
}

fn zone_offset(zone: &str) -> i64 {
    let digits: String = zone.replace("%2B", "").replace("%3A", "").chars().filter(char::is_ascii_digit).collect();
    let number: i64 = digits.parse().unwrap_or(0);
    (number / 100 * HOUR + number % 100 * MINUTE) * if zone.contains('-') { -1 } else { 1 }
}

impl Time {
    /// In seconds: to five minutes within the hour, to the hour within two days, and else to the day.
    pub fn distance(&self, clock: Clock) -> i64 {
        let rounded = |seconds: i64| {
            let steps = [(HOUR, 5 * MINUTE), (2 * DAY, HOUR)];
            let step = steps.iter().find(|(bound, _)| seconds.abs() < *bound).map_or(DAY, |&(_, step)| step);
            // Time passes between computing a value and capturing it, so just half a step rounds down.
            (seconds + step / 2 - 2).div_euclid(step) * step
        };
        let local_now = clock.seconds + i64::from(clock.utc_offset);
        match self.moment {
            Moment::Zoned(seconds) => rounded(seconds - clock.seconds),
            Moment::Date(day) => (day - local_now.div_euclid(DAY)) * DAY,
            // Of local time and UTC, the one that gives whole days, or else the shorter distance, was most likely meant.
            Moment::Unzoned(seconds) => {
                let is_whole_days = |distance: i64| (distance + 5 * MINUTE).rem_euclid(DAY) < 10 * MINUTE;
                let readings = [seconds - local_now, seconds - clock.seconds];
                rounded(readings.into_iter().min_by_key(|&it| (!is_whole_days(it), it.abs())).unwrap_or_default())
            }
        }
    }

    /// Whether it would read differently a second later, if it followed the clock.
    pub fn shows_seconds(&self) -> bool {
        self.format.contains("ss") && !matches!(self.moment, Moment::Date(_))
    }

    /// With no clock, the distance is left out.
    pub fn masked(&self, clock: Option<Clock>) -> String {
        let distance = match clock.map(|clock| self.distance(clock)) {
            None => String::new(),
            Some(0) => " now".into(),
            Some(seconds) if seconds % DAY == 0 => format!(" now{:+}d", seconds / DAY),
            Some(seconds) if seconds % HOUR == 0 => format!(" now{:+}h", seconds / HOUR),
            Some(seconds) => format!(" now{:+}min", seconds / MINUTE),
        };
        format!("<TIME{distance} as {}>", self.format)
    }
}
