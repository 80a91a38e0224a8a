import { type Polled, usePolled } from "../data/polling.ts";
import { artifactUrl, type Run } from "../data/runs.ts";

/** More text than this makes a page slow. The rest is one link away. */
export const MOST_CHARACTERS = 500_000;

export interface Excerpt {
  text: string;
  cut: boolean;
}

async function readExcerpt(response: Response): Promise<Excerpt> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (reader && text.length <= MOST_CHARACTERS) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  await reader?.cancel();
  return { text: text.slice(0, MOST_CHARACTERS), cut: text.length > MOST_CHARACTERS };
}

/** The start of one of a run's files, read again while the run is live, and when it has moved on. */
export function useExcerpt(run: Run, path: string): Polled<Excerpt> {
  // A resumed run may begin and end between two polls, and so never be seen live.
  const version = run.live ? undefined : `${run.state} ${run.seconds}`;
  return usePolled(artifactUrl(run, path), readExcerpt, version);
}
