use fastrand::Rng;

use super::{Problem, canonical, compact, fingerprint, float_text, parse, parse_unique, tidy_fingerprint};
use crate::base::limits;
use crate::values::json::generate;

#[test]
fn floats_are_spelled_as_python_spells_them() {
    let spellings = [
        (1e16, "1e+16"),
        (9_999_999_999_999_998.0, "9999999999999998.0"),
        (1e-4, "0.0001"),
        (9.5e-5, "9.5e-05"),
        (1.5e300, "1.5e+300"),
        (5e-324, "5e-324"),
        (-0.0, "-0.0"),
        (562_949_953_421_312.0 + 0.25, "562949953421312.2"),
    ];
    for (float, text) in spellings {
        assert_eq!(float_text(float), text);
    }
}

#[test]
fn every_float_survives_its_spelling() {
    let mut rng = Rng::with_seed(1);
    for float in std::iter::repeat_with(|| f64::from_bits(rng.u64(..))).filter(|float| float.is_finite()).take(50_000) {
        assert_eq!(float_text(float).parse::<f64>().unwrap().to_bits(), float.to_bits());
    }
}

#[test]
fn canonical_text_reads_back_as_the_same_value() {
    for seed in 0..500 {
        let value = generate::value(&mut Rng::with_seed(seed), 4);
        assert_eq!(parse(&canonical(&value)), Ok(value), "seed {seed}");
    }
}

#[test]
fn the_parsers_own_marker_key_is_ordinary_data() {
    for key in ["$serde_json::private::Number", r"\u0024serde_json::private::Number", "$serde_json::private::RawValue"]
    {
        assert!(parse(&format!(r#"{{"{key}": "1"}}"#)).unwrap().is_object());
    }
}

#[test]
fn input_that_would_lose_data_is_refused() {
    assert_eq!(parse_unique(r#"{"a": 1, "a": 2}"#), Err(Problem::DuplicateKey("a".into())));
    assert_eq!(parse("[1e400]"), Err(Problem::NonFinite));
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let nested = |levels| format!("{}1.5{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
    // Unoptimized frames are much larger than the component's.
    let check = move || {
        assert!(parse_unique(&nested(limits::DEPTH)).is_ok());
        assert_eq!(parse_unique(&nested(limits::DEPTH + 1)), Err(Problem::TooDeep));
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn the_shortcut_gives_the_same_fingerprint_or_none() {
    const JUNK: [&str; 16] =
        ["\"", "\\", ",", ":", "]", "}", "[", " ", "0", "-", ".0", "e1", "\\ud83d", "\\u00e9", "\n", "\"id\":1,"];
    let mut answers = 0;
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let value = generate::value(&mut rng, 3);
        let mut text = if rng.bool() { canonical(&value) } else { compact(&value) };
        assert_eq!(tidy_fingerprint(&text, &|_| true), Some(fingerprint(&value)), "{text}");
        let at = text.floor_char_boundary(rng.usize(..=text.len()));
        text.replace_range(
            at..text.ceil_char_boundary((at + rng.usize(..2)).min(text.len())),
            JUNK[rng.usize(..JUNK.len())],
        );
        if let Some(answer) = tidy_fingerprint(&text, &|_| true) {
            assert_eq!(Ok(answer), parse_unique(&text).map(|value| fingerprint(&value)), "{text}");
            answers += 1;
        }
    }
    assert!(answers > 1000);
}

#[test]
fn a_short_decimal_is_spelled_as_its_float_would_be() {
    let (mut rng, mut short) = (Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let digits =
            |rng: &mut Rng| (0..rng.usize(..11)).map(|_| ['0', '0', '1', '5', '9'][rng.usize(..5)]).collect::<String>();
        let word = format!("{}{}.{}", ["", "-"][rng.usize(..2)], digits(&mut rng), digits(&mut rng));
        if super::number::is_short_decimal(&word) {
            assert_eq!(float_text(word.parse().unwrap()), word);
            short += 1;
        }
    }
    assert!(short > 5000);
}

#[test]
fn runs_of_bytes_end_where_a_plain_loop_would_end_them() {
    const BYTES: [u8; 12] = [0, 0x1f, b' ', b'!', b'"', b'#', b'[', b'\\', b']', 0x80, 0xa2, 0xdc];
    let mut rng = Rng::with_seed(1);
    for _ in 0..50_000 {
        let usual = BYTES[rng.usize(..BYTES.len())];
        let bytes: Vec<_> = (0..rng.usize(..30))
            .map(|_| if rng.u8(..8) == 0 { BYTES[rng.usize(..BYTES.len())] } else { usual })
            .collect();
        let run = |belongs: fn(&&u8) -> bool| bytes.iter().take_while(belongs).count();
        assert_eq!(super::runs::spaces(&bytes), run(|byte| **byte == b' '), "{bytes:?}");
        assert_eq!(super::runs::plain_bytes(&bytes), run(|byte| !matches!(byte, 0..0x20 | b'"' | b'\\')), "{bytes:?}");
    }
}

#[test]
fn the_shortcut_holds_wherever_its_buffer_fills() {
    for length in 0..5000 {
        let value = serde_json::json!(["x".repeat(length), {"a": [1, "\n"], "b": "y".repeat(length % 70)}, [[null]]]);
        assert_eq!(tidy_fingerprint(&compact(&value), &|_| true), Some(fingerprint(&value)), "{length}");
    }
}
