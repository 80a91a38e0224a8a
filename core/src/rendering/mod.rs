//! Turns verdicts, reasons and differences into text. No layer below reads what is written here.

pub mod compare;
pub mod doctor;
pub mod pictures;
pub mod queries;
pub mod reach;
pub mod reasons;
pub mod report;
pub mod review;
pub mod snapshots;
pub mod words;
