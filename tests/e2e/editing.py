"""A committed and approved project, and edits to it."""

import shutil

from environments import library

SQLPARSE_TESTS = """
    import sqlparse

    QUERY = "select a from t; select b from u;"


    def test_format(behavior):
        behavior("keywords", sqlparse.format(QUERY, keyword_case="upper"))
        behavior("names", sqlparse.format(QUERY, identifier_case="upper"))


    def test_split(behavior):
        behavior("split", sqlparse.split(QUERY))
"""


def approve(project, files):
    # Python would trust its bytecode after an edit of the same size within one second.
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    for path, content in files.items():
        project.write(path, content)
    project.commit()
    project.nightward("init")
    project.approve_all()
    project.commit()
    return project


def with_sqlparse(project):
    source = library("sqlparse==0.6.1") / "sqlparse"
    shutil.copytree(source, project.root / "sqlparse", ignore=lambda *_: ["__pycache__"])
    return approve(project, {"test_sql.py": SQLPARSE_TESTS})


def edit(project, path, old, new):
    """Replace the only `old`. Returns its line."""
    file = project.root / path
    before, *after = file.read_text().split(old)
    assert len(after) == 1, f"{old!r} is in {path} {len(after)} times"
    file.write_text(before + new + after[0])
    return before.count("\n") + 1


def places(entries):
    return [(entry["file"], entry["line"], entry["function"]) for entry in entries]
