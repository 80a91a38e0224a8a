//! Why finding nothing means nothing.

#[derive(Clone, PartialEq)]
pub enum Doubt {
    /// Says which module, from which file.
    ForeignCode(String),
    TestsDidNotFinish,
    NoTests,
    NothingRan,
    CannotConfine,
    NothingVaried,
    /// There are suites, and no Python has changed.
    OnlyCaptures,
}

impl Doubt {
    pub fn code(&self) -> &'static str {
        match self {
            Self::ForeignCode(_) => "foreign-code",
            Self::TestsDidNotFinish => "tests-did-not-finish",
            Self::NoTests => "no-tests",
            Self::NothingRan => "nothing-ran",
            Self::CannotConfine => "cannot-confine",
            Self::NothingVaried | Self::OnlyCaptures => "nothing-varied",
        }
    }

    /// The reason, and the next step.
    pub fn words(&self) -> (String, &'static str) {
        match self {
            Self::ForeignCode(found) => (
                format!("the tests imported code from outside the version being compared: {found}"),
                "have the tests import the project by a path that is relative to their own files",
            ),
            Self::TestsDidNotFinish => ("pytest did not finish".into(), "run pytest, and fix what stops it"),
            Self::NoTests => (
                "no test passed".into(),
                "compare from the project's root, and check that pytest finds and passes the tests there",
            ),
            Self::NothingRan => ("none of the changed code ran".into(), "add a test that calls it, with any input"),
            Self::CannotConfine => (
                "this system has no sandbox in which to try other inputs, so only the tests' own inputs were tried"
                    .into(),
                "compare on Linux 5.13 or later, with Landlock",
            ),
            Self::OnlyCaptures => (
                "only calls to Python can be varied, so only captured values were compared".into(),
                "check that the captures cover the edit",
            ),
            Self::NothingVaried => (
                "no call that reaches the changed code could be varied".into(),
                "add a test that passes plain values to a public function which uses it",
            ),
        }
    }
}
