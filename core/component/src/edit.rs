//! The exports of `wit/edit.wit`.

use std::cell::RefCell;

use nightward_core as engine;
use nightward_core::Result;
use nightward_core::api::edit::{self, ChangedFile, Conditions, FileState, Language, Trial};
use nightward_core::api::inspect::{InspectionBorrow, SurveyBorrow};

use crate::{Component, Inspection, Survey, files};

pub struct Tracing(RefCell<engine::Tracing>);
pub struct CarryOver(RefCell<engine::CarryOver>);
pub struct Blame(RefCell<engine::Blame>);

impl edit::Guest for Component {
    type Tracing = Tracing;
    type CarryOver = CarryOver;
    type Blame = Blame;

    fn languages(paths: Vec<String>) -> Vec<Option<Language>> {
        engine::languages(&paths)
    }

    fn write_requests() -> Result<()> {
        engine::write_requests(&files())
    }
}

impl edit::GuestTracing for Tracing {
    fn open(base: String, commit: String) -> Result<edit::Tracing> {
        Ok(edit::Tracing::new(Self(engine::Tracing::open(files(), base, commit)?.into())))
    }

    fn select(&self, paths: Vec<String>) -> Vec<String> {
        self.0.borrow_mut().select(paths)
    }

    fn take_files(&self, files: Vec<ChangedFile>) {
        self.0.borrow_mut().take_files(files);
    }

    fn possible_readers(&self) -> Vec<String> {
        self.0.borrow().possible_readers()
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

    fn save(&self) -> Result<()> {
        self.0.borrow_mut().save()
    }
}

impl edit::GuestCarryOver for CarryOver {
    fn open(conditions: Conditions, sources: SurveyBorrow) -> edit::CarryOver {
        let sources = sources.get::<Survey>().0.borrow();
        edit::CarryOver::new(Self(engine::CarryOver::open(files(), conditions, &sources).into()))
    }

    fn needed_files(&self) -> Vec<String> {
        self.0.borrow().needed_files()
    }

    fn observe(&self, states: Vec<FileState>) {
        self.0.borrow_mut().observe(states);
    }

    fn renew(&self, commit: Option<String>, judge: Option<String>) -> Result<bool> {
        self.0.borrow().renew(commit.as_deref(), judge.as_deref())
    }

    fn wanted_outlines(&self) -> Vec<String> {
        self.0.borrow().wanted_outlines()
    }

    fn carry(&self, outlines: Vec<String>) -> Result<u32> {
        self.0.borrow_mut().carry(&outlines)
    }

    fn turn_to_new_run(&self) -> Result<bool> {
        self.0.borrow_mut().turn_to_new_run()
    }

    fn remember(&self, states: Vec<FileState>, outlines: Vec<String>) -> Result<bool> {
        self.0.borrow_mut().remember(states, &outlines)
    }
}

impl edit::GuestBlame for Blame {
    fn open(run: InspectionBorrow) -> Result<edit::Blame> {
        Ok(edit::Blame::new(Self(run.get::<Inspection>().0.blame()?.into())))
    }

    fn commit(&self) -> String {
        self.0.borrow().commit()
    }

    fn next(&self, run: InspectionBorrow) -> Result<Option<Trial>> {
        run.get::<Inspection>().0.next_trial(&mut self.0.borrow_mut())
    }

    fn without_hunk(&self, before: Option<Vec<u8>>, now: Option<Vec<u8>>) -> Option<Vec<u8>> {
        self.0.borrow().without_hunk(before, now)
    }
}
