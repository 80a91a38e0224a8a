/** Finds where an image changed, from the engine's picture of the difference. */

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface ChangedArea {
  /** The engine's frame around what differs. */
  box: Box;
  /** Of the whole image. */
  width: number;
  height: number;
}

/** In that picture only the marks have a colour, and all else is grey. None if there is no mark. */
export async function changedArea(difference: string): Promise<ChangedArea | undefined> {
  const image = Object.assign(new Image(), { src: difference });
  await image.decode();
  const { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  if (!context) return undefined;
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  let [left, top, right, bottom] = [width, height, -1, -1];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      // Some browsers add faint noise to what a canvas gives back.
      if ((data[at] ?? 0) - (data[at + 1] ?? 0) < 128) continue;
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = y;
    }
  }
  if (right < 0) return undefined;
  return { box: { left, top, width: right - left + 1, height: bottom - top + 1 }, width, height };
}

/** The part of the image to enlarge. None unless that would at least double it. */
export function closeUpOf({ box, width, height }: ChangedArea): Box | undefined {
  // With room around the change, so that one digit is read in its number.
  const [across, down] = [Math.max(1.5 * box.width, 120), Math.max(1.25 * box.height, 40)];
  if (across > width / 2 || down > height / 2) return undefined;
  const start = (middle: number, length: number, whole: number) =>
    Math.max(0, Math.min(middle - length / 2, whole - length));
  return {
    left: start(box.left + box.width / 2, across, width),
    top: start(box.top + box.height / 2, down, height),
    width: across,
    height: down,
  };
}
