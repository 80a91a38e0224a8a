"""Files, images and figures: their forms, and that an image is kept whole."""

import base64
import io
import json

import pytest
from everyday import RESPONSES, Thing, stored
from matplotlib.figure import Figure
from PIL import Image

import nightward

MODES = ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK", "HSV", "I", "I;16", "F"]
TOKEN = "k9Zq4tXw81Lm"


def file(extension, **content):
    return {"!type": "file", "extension": extension, **content}


def opened(form):
    assert (form["!type"], form["extension"]) == ("file", "png")
    return Image.open(io.BytesIO(base64.b64decode(form["base64"])))


def seen(image):
    """What the engine compares."""
    form = stored(image)
    return opened(form).convert("RGBA").tobytes() if form["!type"] == "file" else json.dumps(form)


@pytest.mark.parametrize("wrap", [lambda it: {"a": it}, lambda it: Thing(a=it)])
def test_a_file_is_text_bytes_or_what_a_path_held_at_the_call(tmp_path, wrap):
    path = tmp_path / "a.csv"
    path.write_bytes(b"a\r\n")
    files = [nightward.file("é", "html"), nightward.file(bytearray(b"\0"), "bin")]
    files += [nightward.file(path), nightward.file(path, "txt")]
    path.unlink()
    assert stored(wrap(files))["a"] == [
        file("html", text="é"),
        file("bin", base64="AA=="),
        file("csv", base64="YQ0K"),
        file("txt", base64="YQ0K"),
    ]


@pytest.mark.parametrize("arguments", [["out/page.html"], [b"a"], [{"a": 1}, "json"]])
def test_a_call_that_names_no_file_is_an_error(arguments):
    with pytest.raises(TypeError):
        nightward.file(*arguments)


def test_text_with_a_surrogate_is_refused():
    broken = nightward.file("\ud800", "txt")
    assert "!unsupported" in stored(broken)["text"]
    assert "!unsupported" in stored(Thing(a=broken))["a"]["text"]


@pytest.mark.parametrize(
    ("kind", "body", "form"),
    [
        ("text/html; charset=latin-1", b"\xe9", file("html", text="é")),
        ("text/html", b"\xe9", file("html", base64="6Q==")),
        ("Text/CSV", b"a\r\n", file("csv", text="a\r\n")),
        ("image/svg+xml", b"<svg/>", file("svg", text="<svg/>")),
        ("image/jpeg", b"\xff", file("jpg", base64="/w==")),
    ],
)
def test_a_page_a_table_or_an_image_in_a_response_is_a_file(kind, body, form):
    assert stored(RESPONSES["httpx"](200, {"Content-Type": kind}, body))["body"] == form


@pytest.mark.parametrize("kind", ["text/html", "application/pdf"])
def test_a_secret_is_taken_out_of_a_body(kind):
    body = f'<a href="/a?api_key={TOKEN}">'.encode()
    form = stored(RESPONSES["httpx"](200, {"Content-Type": kind}, body))["body"]
    assert (form["!type"], form["content"]["parts"][1]) == ("File", {"!secret": "field api_key"})
    assert TOKEN not in json.dumps(form)


def test_a_file_in_a_field_named_like_a_secret_is_masked():
    form = stored(Thing(private_key=nightward.file(TOKEN, "pem")))
    assert form["private_key"] == {"!secret": "field private_key"}


@pytest.mark.parametrize("mode", MODES)
def test_a_change_to_any_sample_of_an_image_shows(mode):
    size = len(Image.new(mode, (8, 1)).tobytes())
    samples = [
        bytes([1] * size),
        *(bytes(1 + (n == at) for n in range(size)) for at in range(size)),
    ]
    images = {data: Image.frombytes(mode, (8, 1), data) for data in samples}
    distinct = {image.tobytes(): image for image in images.values()}
    assert len({seen(image) for image in distinct.values()}) == len(distinct) > 1


def test_maps_of_one_label_differ_although_they_look_alike():
    assert seen(Image.new("P", (2, 2), 1)) != seen(Image.new("P", (2, 2), 2))


def test_an_image_is_its_colors_whatever_its_mode_and_metadata():
    image = Image.new("RGB", (2, 1), "red")
    image.putpixel((1, 0), (0, 0, 255))
    exif = image.getexif()
    exif[0x0112] = 6
    image.info["exif"] = exif.tobytes()
    before = set(vars(image))
    assert seen(image) == seen(image.quantize()) == seen(image.convert("RGBA"))
    assert (opened(stored(image)).info, set(vars(image))) == ({}, before)


def test_an_empty_image_keeps_its_size():
    assert stored(Image.new("RGB", (0, 3)))["size"] == [0, 3]


def test_an_animation_and_a_part_of_a_figure_are_refused():
    buffer = io.BytesIO()
    first, second = (Image.new("RGB", (1, 1), color) for color in ("red", "blue"))
    first.save(buffer, "GIF", save_all=True, append_images=[second])
    assert "!unsupported" in stored(Image.open(buffer))
    assert "!unsupported" in stored(Figure().subplots())


def test_a_figure_is_what_it_would_save():
    figure = Figure(figsize=(2, 1), dpi=10, facecolor="red")
    image = opened(stored(figure))
    assert (image.size, image.getpixel((0, 0))) == ((20, 10), (255, 0, 0, 255))
