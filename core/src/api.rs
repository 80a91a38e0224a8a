//! The types of `wit/`, generated once so that the engine and its contract cannot drift apart.
#![allow(unsafe_code)]

wit_bindgen::generate!({
    path: "../wit",
    world: "engine",
    pub_export_macro: true,
    default_bindings_module: "nightward_core::api",
    additional_derives: [PartialEq],
});

pub use exports::nightward::engine::{capture, decide, inspect, types};
pub use nightward::engine::store;
