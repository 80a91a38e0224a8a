//! Respells a pattern from Python's `re` for fancy-regex, where the two read the same text differently.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::Chars;

type Input<'a> = Peekable<Chars<'a>>;

/// The two agree on word boundaries in ASCII text, where `for_ascii_text` keeps the faster form.
pub fn translate(pattern: &str, for_ascii_text: bool) -> Result<String, String> {
    let (flags, body) = leading_flags(pattern);
    let mut translator =
        Translator { out: String::new(), ascii: flags.contains('a'), verbose: flags.contains('x'), for_ascii_text };
    let kept: String = flags.chars().filter(|flag| "ims".contains(*flag)).collect();
    if !kept.is_empty() {
        translator.out = format!("(?{kept})");
    }
    translator.body(&mut body.chars().peekable())?;
    Ok(translator.out)
}

fn leading_flags(mut pattern: &str) -> (String, &str) {
    let mut flags = String::new();
    while let Some((letters, rest)) = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')')) {
        if letters.is_empty() || !letters.chars().all(|flag| "aimsux".contains(flag)) {
            break;
        }
        flags.push_str(letters);
        pattern = rest;
    }
    (flags, pattern)
}

/// Takes up to `most` digits of `radix`.
pub fn digits(input: &mut Input, radix: u32, most: usize) -> String {
    std::iter::from_fn(|| input.next_if(|c| c.is_digit(radix))).take(most).collect()
}

/// What a backslash and the digit `first` begin: a group's number, or else a character in octal.
pub fn group_or_octal(first: char, input: &mut Input) -> Result<usize, char> {
    let two_more = digits(&mut input.clone(), 8, 2).len() == 2;
    if first == '0' || (first.is_digit(8) && two_more) {
        return Err(octal(first, input));
    }
    Ok(format!("{first}{}", digits(input, 10, 1)).parse().unwrap_or_default())
}

fn octal(first: char, input: &mut Input) -> char {
    u8::from_str_radix(&format!("{first}{}", digits(input, 8, 2)), 8).map_or('\u{ff}', char::from)
}

struct Translator {
    out: String,
    ascii: bool,
    verbose: bool,
    for_ascii_text: bool,
}

impl Translator {
    fn body(&mut self, input: &mut Input) -> Result<(), String> {
        while let Some(c) = input.next() {
            match c {
                '\\' => self.escape(input, false)?,
                '[' => self.class(input)?,
                '{' => self.repetition(input),
                '}' | ']' => self.literal(c),
                '#' if self.verbose => drop(input.find(|&c| c == '\n')),
                _ if self.verbose && c.is_ascii_whitespace() => {}
                '(' if input.clone().take(2).eq(['?', '#']) => drop(input.find(|&c| c == ')')),
                '(' if input.clone().take(2).eq(['?', '(']) => {
                    let group: String = input.by_ref().skip(2).take_while(|&c| c != ')').collect();
                    let _ = write!(self.out, "(?(<{group}>)");
                }
                _ => self.out.push(c),
            }
        }
        Ok(())
    }

    fn literal(&mut self, c: char) {
        let _ = write!(self.out, "\\x{{{:x}}}", u32::from(c));
    }

    /// In Python a brace that starts no repetition is a literal, and the least count may be left out.
    fn repetition(&mut self, input: &mut Input) {
        let mut ahead = input.clone();
        let least = digits(&mut ahead, 10, 10);
        let most = ahead.next_if_eq(&',').map(|comma| format!("{comma}{}", digits(&mut ahead, 10, 10)));
        if ahead.next() != Some('}') || (least.is_empty() && most.is_none()) {
            return self.literal('{');
        }
        *input = ahead;
        let _ = write!(self.out, "{{{least:0>1}{}}}", most.unwrap_or_default());
    }

    /// Python's classes do not nest and have no set operations.
    fn class(&mut self, input: &mut Input) -> Result<(), String> {
        self.out.push('[');
        self.out.extend(input.next_if_eq(&'^'));
        let mut first = true;
        while let Some(c) = input.next() {
            if c == ']' && !first {
                self.out.push(']');
                return Ok(());
            }
            first = false;
            self.member(c, input)?;
            let mut ahead = input.clone();
            if let (Some('-'), Some(last)) = (ahead.next(), ahead.next().filter(|&c| c != ']')) {
                *input = ahead;
                self.out.push('-');
                self.member(last, input)?;
            }
        }
        Err("a character class is not closed".into())
    }

    fn member(&mut self, c: char, input: &mut Input) -> Result<(), String> {
        if c == '\\' {
            return self.escape(input, true);
        }
        self.literal(c);
        Ok(())
    }

    fn escape(&mut self, input: &mut Input, in_class: bool) -> Result<(), String> {
        let c = input.next().ok_or("it ends in a backslash")?;
        let word = if self.ascii { "[0-9A-Za-z_]" } else { r"[\p{L}\p{N}_]" };
        match c {
            'w' => self.out.push_str(word),
            'W' => self.out.push_str(&word.replacen('[', "[^", 1)),
            'd' if self.ascii => self.out.push_str("[0-9]"),
            'D' if self.ascii => self.out.push_str("[^0-9]"),
            's' if self.ascii => self.out.push_str(r"[\t-\r ]"),
            'S' if self.ascii => self.out.push_str(r"[^\t-\r ]"),
            'b' if in_class => self.literal('\u{8}'),
            'b' if !self.for_ascii_text => drop(write!(self.out, "(?:(?<={word})(?!{word})|(?<!{word})(?={word}))")),
            'B' if !self.for_ascii_text => drop(write!(self.out, "(?:(?<={word})(?={word})|(?<!{word})(?!{word}))")),
            'x' | 'u' | 'U' => {
                let length = if c == 'x' {
                    2
                } else if c == 'u' {
                    4
                } else {
                    8
                };
                let code = Some(digits(input, 16, length))
                    .filter(|code| code.len() == length)
                    .and_then(|code| u32::from_str_radix(&code, 16).ok());
                // No captured text has a surrogate, so the nearest character that is none will do in a range.
                self.literal(
                    char::from_u32(code.ok_or(format!(r"\{c} needs {length} hex digits"))?).unwrap_or('\u{d7ff}'),
                );
            }
            'Z' | 'z' => self.out.push_str(r"\z"),
            '0'..='7' if in_class => self.literal(octal(c, input)),
            '0'..='9' => match group_or_octal(c, input) {
                Ok(group) => drop(write!(self.out, r"\k<{group}>")),
                Err(c) => self.literal(c),
            },
            'a' => self.literal('\u{7}'),
            'v' => self.literal('\u{b}'),
            'A' | 'b' | 'B' | 'd' | 'D' | 's' | 'S' | 'f' | 'n' | 'r' | 't' => self.out.extend(['\\', c]),
            'N' => return Err(r"\N{...} is not supported; write the character or its \u escape".into()),
            _ if c.is_ascii_alphabetic() => return Err(format!(r"\{c} is not an escape")),
            _ => self.literal(c),
        }
        Ok(())
    }
}
