/** Tests that capture images and a page, and a way to see what a browser drew of them. */

import type { Locator } from "playwright-core";

export const BLUE = [0, 0, 255];
export const RED = [255, 0, 0];

/** Captures `chart_0` and so on in `color`, `logo` in blue, and a page that names the colour. */
export function chartTests(color: number[], count: number): string {
  return `import struct
import zlib
from pathlib import Path

from nightward import file

COLOR = ${JSON.stringify(color)}


def png(folder, color):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", 80, 40, 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT" + zlib.compress((bytes([0]) + bytes(color) * 80) * 40))
    path = Path(folder, "chart.png")
    path.write_bytes(b"\\x89PNG\\r\\n\\x1a\\n" + head + rows + chunk(b"IEND"))
    return file(path)


def test_charts(behavior, tmp_path):
    for n in range(${count}):
        behavior(f"chart_{n}", png(tmp_path, COLOR))
    behavior("logo", png(tmp_path, [0, 0, 255]))
    page = tmp_path / "page.html"
    page.write_text(f"<script>window.ran = 1</script>\\n<p>{COLOR}</p>\\n<hr>\\n")
    behavior("page", file(page))
`;
}

/** The colour on the screen, a share of the way across `element`. */
export async function colorAt(element: Locator, share: number): Promise<number[]> {
  const bytes = [...(await element.screenshot())];
  return element.evaluate(
    async (_, { bytes, share }) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context?.drawImage(image, 0, 0);
      const pixel = context?.getImageData(image.width * share, image.height / 2, 1, 1);
      return [...(pixel?.data ?? [])].slice(0, 3);
    },
    { bytes, share },
  );
}
