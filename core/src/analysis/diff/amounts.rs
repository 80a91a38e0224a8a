//! By how much a number moved, as text.

use super::Edit;
use crate::values::json::{self, Value};

pub fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

pub fn number_text(number: f64) -> String {
    json::float_text(number).trim_end_matches(".0").to_owned()
}

/// As [`delta_text`], but short enough to read.
pub fn rough_delta_text(edit: &Edit) -> Option<String> {
    let exact = delta_text(edit)?;
    match exact.parse::<f64>() {
        Ok(delta) if exact.len() > 12 && exact.contains('.') => {
            Some(format!("about {}{}", if delta > 0.0 { "+" } else { "" }, number_text(rounded(delta, 6))))
        }
        _ => Some(exact),
    }
}

/// By how much a number changed, such as `+1`, without the noise of the subtraction.
pub fn delta_text(edit: &Edit) -> Option<String> {
    let integer = |value: Option<&Value>| value?.as_number()?.as_i128();
    if let Some(delta) = integer(edit.received()).zip(integer(edit.old())).and_then(|(new, old)| new.checked_sub(old)) {
        return Some(format!("{delta:+}"));
    }
    let (old, new) = edit.magnitudes().filter(|(old, new)| old != new && (new - old).is_finite())?;
    let (delta, noise) = (new - old, 4.0 * f64::EPSILON * old.abs().max(new.abs()));
    let delta =
        (1..16).map(|digits| rounded(delta, digits)).find(|short| (short - delta).abs() <= noise).unwrap_or(delta);
    Some(format!("{}{}", if delta > 0.0 { "+" } else { "" }, number_text(delta)))
}
