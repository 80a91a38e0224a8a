//! A language that is just enough for reach and `run --changed`, and its outlines.
//!
//! Each line is one statement. `def fee: RATE 2` is a whole function, and `RATE = 7` runs on import.

use serde_json::json;

pub struct Statement<'a> {
    pub line: u32,
    pub is_function: bool,
    pub name: &'a str,
    pub body: &'a str,
}

pub fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        if let Some((name, body)) = text.strip_prefix("def ").and_then(|rest| rest.split_once(':')) {
            statements.push(Statement { line, is_function: true, name, body });
        } else if let Some((name, body)) = text.split_once(" = ") {
            statements.push(Statement { line, is_function: false, name, body });
        }
    }
    statements
}

/// All but the bodies of functions.
pub fn top_level(text: &str) -> String {
    let describe = |it: &Statement| format!("{} {};", it.name, if it.is_function { "()" } else { it.body });
    statements(text).iter().map(describe).collect()
}

pub fn outline_of_statements(text: &str) -> String {
    let describe = |it: &Statement| {
        let (unit, place, defines) = if it.is_function { (it.name, "body", None) } else { ("", "top", Some(it.name)) };
        json!({
            "unit": unit, "place": place, "line": it.line, "column": 0, "fingerprint": format!("{}={}", it.name, it.body),
            "defines": defines.as_slice(), "reads": it.body.split_whitespace().collect::<Vec<_>>(),
        })
    };
    json!({ "statements": statements(text).iter().map(describe).collect::<Vec<_>>() }).to_string()
}

pub fn outline_of_functions(text: &str) -> String {
    let describe = |it: Statement| json!({ "name": it.name, "first": it.line, "last": it.line, "digest": it.body });
    let functions: Vec<_> = statements(text).into_iter().filter(|it| it.is_function).map(describe).collect();
    json!({ "top": top_level(text), "functions": functions }).to_string()
}
