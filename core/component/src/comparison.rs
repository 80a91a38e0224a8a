//! The exports of `wit/compare.wit`.

use std::cell::RefCell;

use nightward_core as engine;
use nightward_core::Result;
use nightward_core::api::compare::{self, Conclusion, FileRole, Setup, Side, Task};
use nightward_core::api::inspect::ReportFormat;
use nightward_core::api::types::Line;

use crate::{Component, files};

pub struct Comparison(RefCell<engine::Comparison>);

impl compare::Guest for Component {
    type Comparison = Comparison;

    fn sort_files(paths: Vec<String>, store: String) -> Vec<FileRole> {
        engine::sort_files(&paths, &store)
    }
}

impl compare::GuestComparison for Comparison {
    fn open(setup: Setup) -> Result<compare::Comparison> {
        Ok(compare::Comparison::new(Self(engine::Comparison::open(files(), setup)?.into())))
    }

    fn wanted_names(&self) -> Vec<String> {
        self.0.borrow_mut().wanted_names()
    }

    fn may_read(&self, source: Vec<u8>) -> bool {
        self.0.borrow().may_read(&source)
    }

    fn add_readers(&self, files: Vec<(String, String)>) {
        self.0.borrow_mut().add_readers(&files);
    }

    fn has_edits(&self) -> bool {
        self.0.borrow().has_edits()
    }

    fn job(&self, side: Side) -> String {
        self.0.borrow().job(side)
    }

    fn next(&self, is_time_up: bool) -> Result<Task> {
        self.0.borrow_mut().next_task(is_time_up)
    }

    fn take_tests(&self, recordings: Vec<String>) {
        self.0.borrow_mut().take_tests(&recordings);
    }

    fn take_outcomes(&self, before: Vec<String>, now: Vec<String>) {
        self.0.borrow_mut().take_outcomes(&before, &now);
    }

    fn cannot_confine(&self) {
        self.0.borrow_mut().cannot_confine();
    }

    fn progress(&self) -> String {
        self.0.borrow().progress()
    }

    fn conclusion(&self) -> Conclusion {
        self.0.borrow().conclusion()
    }

    fn summary(&self) -> Vec<Line> {
        self.0.borrow().summary()
    }

    fn json(&self) -> String {
        self.0.borrow().json()
    }

    fn render(&self, format: ReportFormat) -> String {
        self.0.borrow().render(format)
    }

    fn kept_tests(&self, existing: String) -> String {
        self.0.borrow().kept_tests(&existing)
    }
}
