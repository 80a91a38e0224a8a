//! One value at a time: its canonical form, the rules that apply to it, and whether it equals another.

pub mod equality;
pub mod file;
pub mod image;
pub mod json;
pub mod names;
pub mod normalize;
pub mod rule;
pub mod substitution;
