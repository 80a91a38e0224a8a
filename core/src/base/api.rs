//! The types of `wit/`, generated once so that the engine and its contract cannot drift apart.
#![allow(unsafe_code)]

wit_bindgen::generate!({
    path: "../wit",
    world: "engine",
    pub_export_macro: true,
    default_bindings_module: "nightward_core::api",
    additional_derives: [PartialEq],
});

pub use exports::nightward::engine::{capture, compare, decide, edit, inspect, types};
pub use nightward::engine::store;

impl types::Page {
    pub(crate) const EVERYTHING: Self = Self { start: 0, count: u32::MAX };

    pub(crate) fn of<T>(self, items: &[T]) -> impl Iterator<Item = &T> {
        items.iter().skip(self.start as usize).take(self.count as usize)
    }
}
