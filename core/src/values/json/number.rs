//! Numbers, spelled as Python spells them.

use serde_json::Number;

pub fn is_integer(number: &Number) -> bool {
    !number.as_str().contains(['.', 'e'])
}

/// The number as a float, unless that would round an integer.
pub fn as_float(number: &Number) -> Option<f64> {
    const EXACT: f64 = (1u64 << 53) as f64;
    number.as_f64().filter(|float| float.abs() < EXACT || !is_integer(number))
}

/// The canonical form of a valid JSON number. None if it overflows a float.
pub fn from_literal(literal: &str) -> Option<Number> {
    if !literal.contains(['.', 'e', 'E']) {
        return if literal == "-0" { Some(0.into()) } else { literal.parse().ok() };
    }
    if is_short_decimal(literal) {
        return literal.parse().ok();
    }
    let float: f64 = literal.parse().ok()?;
    if float.is_finite() { float_text(float).parse().ok() } else { None }
}

/// Whether `word` is a float in canonical form, where that shows at a glance: no two numbers of 15 digits are one float.
pub fn is_short_decimal(word: &str) -> bool {
    let digits = word.as_bytes().strip_prefix(b"-").unwrap_or(word.as_bytes());
    let Some(point) = digits.iter().position(|byte| !byte.is_ascii_digit()) else { return false };
    match digits.split_at(point) {
        ([b'0'], [b'.', b'0', b'0', b'0', b'0', ..]) | (_, [b'.', _, .., b'0']) => false,
        ([b'0'] | [b'1'..=b'9', ..], [b'.', fraction @ ..]) => {
            digits.len() <= 16 && !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// Whether `number`, which was read from `literal`, has lost none of its digits.
pub fn holds_every_digit(number: &Number, literal: &str) -> bool {
    // What is too small for any float reads as zero, as in Python and JavaScript.
    if number.as_str() == literal || is_integer(number) || number.as_f64() == Some(0.0) {
        return true;
    }
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let written = digits(literal);
    if written == digits(number.as_str()) {
        return true;
    }
    // C's %.17g prints the float 0.1 as 0.10000000000000001, which still says nothing but that float.
    let float = number.as_f64().unwrap_or_default();
    (1..=u16::MAX as usize).contains(&written.len()) && written == digits(&format!("{float:.*e}", written.len() - 1))
}

/// The shortest digits that round-trip: positional from 1e-4 up to 1e16, else with an exponent.
pub fn float_text(float: f64) -> String {
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format(float);
    let positional = float == 0.0 || (1e-4..1e16).contains(&float.abs());
    if !float.is_finite() || (positional && !shortest.contains('e')) {
        return shortest.to_owned();
    }
    let sign = if float < 0.0 { "-" } else { "" };
    let (mantissa, exponent) =
        shortest.trim_start_matches('-').split_once('e').unwrap_or((shortest.trim_start_matches('-'), "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = format!("{whole}{fraction}");
    let digits = padded.trim_matches('0');
    let leading_zeros = padded.len() - padded.trim_start_matches('0').len();
    let exponent = exponent.parse::<i32>().unwrap_or(0) + whole.len() as i32 - leading_zeros as i32 - 1;
    match usize::try_from(exponent) {
        _ if !positional => {
            let point = if digits.len() > 1 { "." } else { "" };
            format!("{sign}{}{point}{}e{exponent:+03}", &digits[..1], &digits[1..])
        }
        Err(_) => format!("{sign}0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
        Ok(places) if digits.len() > places + 1 => format!("{sign}{}.{}", &digits[..=places], &digits[places + 1..]),
        Ok(places) => format!("{sign}{digits:0<width$}.0", width = places + 1),
    }
}
