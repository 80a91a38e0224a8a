"""Images of Pillow and figures of matplotlib, as PNG files."""

from io import BytesIO
from typing import Any

from ..files import File, convert_file
from ..nodes import Members, attributes, instance
from .nodes import Tag, Whole, refusal, refuse, unless_empty

_PNG_MODES = ("1", "L", "LA", "RGB", "RGBA")
_PALETTE_SIZE = 256


def _file(data: bytes, extension: str) -> Members:
    """Pixels hold no text, so they are not searched for secrets."""
    members = convert_file(File(data, extension))
    return Members({Tag(key): part for key, part in members.items()})


def _convert_image(image: Any) -> Members:
    if getattr(image, "n_frames", 1) > 1:
        return refuse(image, "it has several frames, so capture each, or its `nightward.file`")
    # Saving leaves its options on the image.
    shown = image.copy()
    if image.mode == "P":
        shown = _in_colors(shown)
    if shown.mode not in _PNG_MODES or 0 in shown.size:
        return _as_samples(image)
    buffer = BytesIO()
    shown.save(buffer, "PNG", exif=b"", icc_profile=None)
    return _file(buffer.getvalue(), "png")


def _in_colors(image: Any) -> Any:
    """The image itself unless each index has a color of its own. A map of labels may have none."""
    indices = [index for _, index in image.getcolors(_PALETTE_SIZE)]
    if max(indices, default=0) >= len(image.getpalette("RGB") or ()) // 3:
        return image
    colored = image.convert("RGBA")
    return colored if len(colored.getcolors(_PALETTE_SIZE)) == len(indices) else image


def _as_samples(image: Any) -> Members:
    colors = unless_empty(
        palette=image.getpalette(None), transparency=image.info.get("transparency")
    )
    samples = _file(image.tobytes(), "bin")
    return instance("Image", {**attributes(image, ["mode", "size"]), **colors, "samples": samples})


def _convert_figure(figure: Any) -> Members:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return _file(buffer.getvalue(), "png")


FORMS = {
    "PIL.Image": Whole(_convert_image),
    "matplotlib.Artist": refusal("capture its `figure`"),
    "matplotlib.Figure": Whole(_convert_figure),
}
