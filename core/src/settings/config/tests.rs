use super::starts_pytest;

#[test]
fn only_a_command_that_runs_nothing_of_the_project_first_counts_as_pytest() {
    let is_pytest = |line: &str| starts_pytest(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
    for line in ["pytest -q", ".venv/bin/python3.12 -m pytest", r"venv\Scripts\pytest.exe", "uv run python -m pytest"] {
        assert!(is_pytest(line), "{line}");
    }
    for line in ["make pytest", "python make.py -m pytest", "python -m tox", "uv run", "uv run --env-file=.env pytest"]
    {
        assert!(!is_pytest(line), "{line}");
    }
}
