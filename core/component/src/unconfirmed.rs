//! The exports of `unconfirmed-inspection` and `baseline-reader`.

use std::cell::Cell;

use nightward_core as engine;
use nightward_core::Result;
use nightward_core::api::inspect::{self, SurveyBorrow};
use nightward_core::api::types::ConfigFile;

use crate::{Inspection, Survey, files};

pub struct UnconfirmedInspection(Cell<Option<engine::UnconfirmedInspection>>);

impl inspect::GuestUnconfirmedInspection for UnconfirmedInspection {
    fn open(
        config: Option<ConfigFile>,
        sources: SurveyBorrow,
        thorough: bool,
    ) -> Option<inspect::UnconfirmedInspection> {
        let sources = sources.get::<Survey>().0.borrow();
        let opened = engine::UnconfirmedInspection::open(files(), config.as_ref(), &sources, thorough)?;
        Some(inspect::UnconfirmedInspection::new(Self(Cell::new(Some(opened)))))
    }

    fn confirm(&self, digest: String) -> Option<inspect::Inspection> {
        Some(inspect::Inspection::new(Inspection(self.0.take()?.confirm(&digest)?)))
    }
}

pub struct BaselineReader(engine::BaselineReader);

impl inspect::GuestBaselineReader for BaselineReader {
    fn open() -> Result<inspect::BaselineReader> {
        Ok(inspect::BaselineReader::new(Self(engine::BaselineReader::open(files())?)))
    }

    fn describe(&self, batch: Vec<inspect::BaselineFile>) -> Result<Vec<u8>> {
        self.0.describe(batch)
    }
}
