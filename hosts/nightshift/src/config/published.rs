//! Makes `docs/schemas/nightshift.json` from the schema that the reader follows.

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

/// Says what a person may type, where the derived schema says what the types hold.
fn as_typed(schema: &mut Schema) {
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), first);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if schema.get("items").is_some_and(|items| items["type"] == "string") {
        schema.insert("type".into(), json!(["array", "string", "null"]));
    }
    if schema.get("default").is_some_and(|usual| [json!(null), json!(""), json!([]), json!({})].contains(usual)) {
        schema.remove("default");
    }
    if schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
    schema.remove("format");
}

fn when(key: &str, values: &[&str], then: Value) -> Value {
    json!({ "if": { "required": [key], "properties": { key: { "enum": values } } }, "then": then })
}

#[test]
fn the_published_schema_is_that_of_the_types() {
    let mut schema = super::reader::schema();
    RecursiveTransform(as_typed).transform(&mut schema);
    let mut schema = schema.to_value();

    // What the checks ask of several keys together, which no type says.
    schema["if"] = json!({ "required": ["pipeline"], "properties": { "pipeline": { "required": ["stages"] } } });
    schema["then"] = json!({
        "required": super::PIPELINE_SECTIONS,
        "properties": { "project": { "required": super::PIPELINE_PROJECT_KEYS } },
    });
    schema["properties"]["agents"]["additionalProperties"]["allOf"] = json!([
        when("backend", &["command"], json!({ "required": ["command"] })),
        when("backend", &["ollama", "anthropic"], json!({ "required": ["model"] })),
        when("backend", &["openai_compatible"], json!({ "required": ["model", "base_url"] })),
    ]);
    let stage = &mut schema["properties"]["pipeline"]["properties"]["stages"]["items"];
    let asks_an_agent = ["agent", "agent_review", "review", "code_writer", "file_writer"];
    stage["allOf"] = json!([
        when("type", &asks_an_agent, json!({ "anyOf": [{ "required": ["agent"] }, { "required": ["agent_pool"] }] })),
        when("type", &["command"], json!({ "required": ["commands"] })),
    ]);
    let only_for = |types: Value| json!({ "properties": { "type": { "enum": types } } });
    let mut dependent = json!({ "commands": only_for(json!(["command"])) });
    for (name, key) in stage["properties"].as_object_mut().unwrap() {
        if let Some(types) = key.as_object_mut().unwrap().shift_remove("x-stage-types") {
            dependent[name] = only_for(types);
        }
    }
    stage["dependentSchemas"] = dependent;

    expect_test::expect_file!["../../../../docs/schemas/nightshift.json"].assert_eq(&format!("{schema:#}\n"));
}
