//! Derives `docs/schemas/nightward.json` from the types that read the configuration.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::{DEPTHS, KEYS, Section, depth_name};

pub struct Depth;

impl JsonSchema for Depth {
    fn schema_name() -> Cow<'static, str> {
        "depth".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": DEPTHS.map(depth_name) })
    }
}

/// TOML has no null, so an optional key is one that may be missing.
fn drop_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if schema.get("default") == Some(&Value::Null) {
        schema.remove("default");
    }
}

#[test]
fn the_published_schema_is_that_of_the_types() {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(drop_null));
    let mut schema = settings.into_generator().into_root_schema_for::<Section>().to_value();
    // What `Rule::compile` asks of a rule's keys together, which no type says.
    let is_on = |key: &str| json!({ "required": [key], "properties": { key: { "not": { "const": false } } } });
    let rule = &mut schema["$defs"]["rule"];
    rule["anyOf"] =
        ["mask", "mask_as", "number", "keep", "unordered", "key", "tolerance"].map(is_on).into_iter().collect();
    rule["dependentSchemas"] =
        json!({ "pattern": { "anyOf": [is_on("mask"), is_on("mask_as")] }, "except": is_on("mask_as") });

    schema.sort_all_objects();

    let mut keys = KEYS;
    keys.sort_unstable();
    assert!(schema["properties"].as_object().unwrap().keys().eq(keys), "the warning lists other keys");
    expect_test::expect_file!["../../../../docs/schemas/nightward.json"].assert_eq(&format!("{schema:#}\n"));
}
