/** The engine's pictures as `data:` addresses, the only kind that a page from disk may load. */

import type { Picture, PictureChange } from "@nightward/web/inspect";

export interface Pictured {
  path: string;
  summary: string;
  approved?: string;
  received?: string;
  difference?: string;
}

/** A call can take only so many arguments. */
const CHUNK = 8192;

export function pictured(change: PictureChange): Pictured {
  const { approved, received, difference } = change;
  return {
    ...change,
    approved: approved && addressOf(approved),
    received: received && addressOf(received),
    difference: difference && addressOf(difference),
  };
}

function addressOf({ mediaType, bytes }: Picture): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) {
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  }
  return `data:${mediaType};base64,${btoa(binary)}`;
}
