"""Images from real libraries: what is a change, and what a review shows of it."""

import json

import pytest
from capturing import write_rules
from PIL import Image, ImageChops, PngImagePlugin
from reviewing import review

from harness import changes

CHARTS = """
    import os
    from matplotlib.figure import Figure

    def chart(color="blue", total=120):
        figure = Figure(figsize=(3, 2))
        axes = figure.subplots()
        axes.bar(["a", "b"], [1, 2], color=color)
        axes.set_title(f"Total {total}")
        return figure

    def test_charts(behavior):
        is_edited = "EDITED" in os.environ
        behavior("color", chart(color="red" if is_edited else "blue"))
        behavior("digit", chart(total=128 if is_edited else 120))
        behavior("same", chart())
"""
SHOTS = """
    from pathlib import Path
    from nightward import file

    def test_shots(behavior):
        for path in Path("shots").iterdir():
            behavior(path.stem, file(path))
"""


@pytest.fixture
def shots(project):
    project.write("test_shots.py", SHOTS)
    (project.root / "shots").mkdir()
    return project


def save(project, name, image, **options):
    image.save(project.root / "shots" / name, **options)


def painted(color="blue", box=(2, 2, 12, 6), size=(40, 20)):
    image = Image.new("RGB", size, "white")
    image.paste(color, box)
    return image


def written_picture(project, name):
    project.nightward("review", name)
    (path,) = (project.store / "run/pictures").iterdir()
    return Image.open(path).convert("RGB")


def test_a_color_and_one_digit_of_a_chart_are_seen(project):
    project.write("test_charts.py", CHARTS)
    project.approve_all()
    assert changes(project.run(env={"EDITED": "1"})) == {"color": "CHANGED", "digit": "CHANGED"}
    assert "#0000ff → #ff0000" in review(project, "color")

    sheet = written_picture(project, "digit")
    old, new, marked = (sheet.crop((left, 8, left + 300, 208)) for left in (8, 316, 624))
    approved = Image.open(project.store / "baseline/files/digit.approved.png").convert("RGB")
    assert old.tobytes() == approved.tobytes()
    left, top, right, bottom = ImageChops.difference(old, new).getbbox()
    assert f"within {right - left}×{bottom - top} at x={left}, y={top}" in review(project, "digit")
    assert right - left < 15
    colors = marked.crop((left, top, right, bottom)).getcolors()
    assert any(red != green for _, (red, green, _) in colors)


def test_another_encoder_and_a_date_in_the_metadata_are_no_change(shots):
    save(shots, "a.png", painted())
    save(shots, "b.jpg", painted())
    shots.approve_all()
    stored = shots.committed_files()
    dated = PngImagePlugin.PngInfo()
    dated.add_text("Creation Time", "2031-01-02")
    save(shots, "a.png", painted().quantize(), compress_level=0, pnginfo=dated)
    save(shots, "b.jpg", painted(), progressive=True, comment="2031-01-02")
    assert shots.run()["boundary"] == "intact"
    shots.nightward("approve", "--all")
    assert shots.committed_files() == stored


def test_what_pixels_of_eight_bits_cannot_hold_is_compared_by_bytes(shots):
    def write(n):
        save(shots, "deep.png", Image.new("I;16", (2, 2), 1000 + n))
        later = painted(["red", "green"][n])
        save(shots, "animated.png", painted(), save_all=True, append_images=[later])
        exif = Image.Exif()
        exif[0x0112] = [1, 3][n]
        save(shots, "turned.jpg", painted(), exif=exif)
        save(shots, "turned_too.png", painted(), exif=exif)

    write(0)
    shots.approve_all()
    write(1)
    assert sorted(changes(shots.run())) == ["animated", "deep", "turned", "turned_too"]


def test_a_tolerance_bounds_how_far_and_how_many_pixels_differ(shots):
    received = {
        "near": painted((0, 0, 253)),
        "far": painted((0, 0, 252)),
        "few": painted(box=(2, 2, 12, 7)),
        "many": painted(box=(2, 2, 12, 8)),
        "wider": painted(size=(41, 20)),
    }
    for name in received:
        save(shots, f"{name}.png", painted())
    shots.approve_all()
    for name, image in received.items():
        save(shots, f"{name}.png", image)
    rules = ['behaviors = ["near", "far"], tolerance = { color = 2 }']
    rules += ['behaviors = ["few", "many", "wider"], tolerance = { pixels = 10 }']
    write_rules(shots, rules)
    assert set(changes(shots.run())) == {*received, ":policy"}
    shots.nightward("review")
    shots.nightward("approve", ":policy")
    assert sorted(changes(shots.status())) == ["far", "many", "wider"]


def test_like_changes_form_one_cause_and_the_odd_one_stays_out(shots):
    boxes = {f"page{n}": (n, 2, 10 + 2 * n, 6) for n in range(6)}
    for name, box in boxes.items():
        save(shots, f"{name}.png", painted(box=box))
    shots.approve_all()
    for name, box in boxes.items():
        save(shots, f"{name}.png", painted("green" if name == "page3" else "red", box))
    (cause,) = shots.run()["causes"]
    assert cause["behaviors"] == 5
    shots.nightward("review")
    shots.nightward("approve", "--cause", cause["id"])
    assert changes(shots.status()) == {"page3": "CHANGED"}


def test_plain_bytes_stay_in_their_baseline_and_are_drawn_all_the_same(shots):
    shots.write("test_shots.py", SHOTS.replace("file(path)", "path.read_bytes()"))
    save(shots, "a.png", painted())
    shots.approve_all()
    assert "!bytes" in json.loads(shots.committed_files()["baseline/a.approved.json"])["payload"]
    save(shots, "a.png", painted("red"))
    shots.run()
    assert "#0000ff → #ff0000" in review(shots)
    assert written_picture(shots, "a").width > 3 * painted().width
