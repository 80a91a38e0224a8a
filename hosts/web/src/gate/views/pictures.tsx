/** The images in a behavior: side by side, under a swipe, overlaid, or as their difference. */

import { type Box, type ChangedArea, changedArea, closeUpOf } from "@nightward/web/changed-area";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Pictured } from "../engine/pictures.ts";
import { type Answer, useAnswer } from "../page/answer.ts";
import { useEngine } from "../page/context.ts";
import { Link, ProblemNotice } from "./parts.tsx";
import { shown } from "./text.tsx";

const MODES = ["Side by side", "Swipe", "Overlay", "Difference"] as const;
type Mode = (typeof MODES)[number];

export function Pictures({ name }: { name: string }) {
  return <Gallery answer={useEngine((engine) => engine.pictures(name), [name])} />;
}

export function ApprovedPictures({ name }: { name: string }) {
  return <Gallery answer={useEngine((engine) => engine.approvedPictures(name), [name])} />;
}

/** Those of the first of `names` in which an image came, went or changed. */
export function ExamplePictures({ names }: { names: string[] }) {
  const { value, problem } = useEngine((engine) => engine.examplePictures(names), [names.join()]);
  return (
    <Gallery answer={{ value: value?.pictures, problem }}>
      {value && (
        <p>
          For example, in{" "}
          <Link to={{ page: "changes", behavior: value.name }}>{shown(value.name)}</Link>
        </p>
      )}
    </Gallery>
  );
}

interface GalleryProps {
  answer: Answer<Pictured[]>;
  children?: ComponentChildren;
}

function Gallery({ answer: { value = [], problem }, children }: GalleryProps) {
  const [mode, setMode] = useState<Mode>("Side by side");
  if (problem) return <ProblemNotice problem={problem} />;
  if (value.length === 0) return null;
  return (
    <section class="stack pictures" aria-labelledby="pictures">
      <div class="row spread">
        <h3 id="pictures">Pictures</h3>
        {value.some(hasTwo) && (
          <div class="segments">
            {MODES.map((one) => (
              <button type="button" aria-pressed={one === mode} onClick={() => setMode(one)}>
                {one}
              </button>
            ))}
          </div>
        )}
      </div>
      {children}
      {value.map((picture) => (
        <div class="stack" key={picture.path}>
          <p>
            <code>{shown(picture.path)}</code> {hasTwo(picture) && shown(picture.summary)}
          </p>
          <Compared picture={picture} mode={hasTwo(picture) ? mode : "Side by side"} />
        </div>
      ))}
    </section>
  );
}

function hasTwo({ approved, received }: Pictured): boolean {
  return approved !== undefined && received !== undefined && approved !== received;
}

function Compared({ picture, mode }: { picture: Pictured; mode: Mode }) {
  const { approved, received, difference } = picture;
  if (mode === "Swipe" || mode === "Overlay") return <Layers picture={picture} mode={mode} />;
  if (mode === "Difference") {
    if (!difference) return <p class="faint">These are compared by their bytes, not by pixels.</p>;
    return <Figure label="Difference" address={difference} />;
  }
  if (approved === received) return <Figure label="Unchanged" address={approved} />;
  return <Pair {...picture} />;
}

/** A small change is framed in both images, and enlarged above them. */
function Pair({ approved, received, difference }: Pictured) {
  const { value: area } = useAnswer(
    async () => (difference ? changedArea(difference) : undefined),
    [difference],
  );
  const closeUp = area && closeUpOf(area);
  const frame = closeUp && <Frame {...area} />;
  return (
    <>
      {closeUp && (
        <div class="pair">
          <CloseUp label="Approved" address={approved} part={closeUp} />
          <CloseUp label="Received" address={received} part={closeUp} />
        </div>
      )}
      <div class="pair">
        <Figure label="Approved" address={approved}>
          {frame}
        </Figure>
        <Figure label="Received" address={received}>
          {frame}
        </Figure>
      </div>
    </>
  );
}

function Frame({ box, width, height }: ChangedArea) {
  const style = {
    left: `${(100 * box.left) / width}%`,
    top: `${(100 * box.top) / height}%`,
    width: `${(100 * box.width) / width}%`,
    height: `${(100 * box.height) / height}%`,
  };
  return <span class="changed-area" style={style} />;
}

function CloseUp({ label, address, part }: FigureProps & { part: Box }) {
  const viewBox = `${part.left} ${part.top} ${part.width} ${part.height}`;
  return (
    <figure>
      <figcaption class="faint">{label}, enlarged</figcaption>
      <svg viewBox={viewBox} role="img" aria-label={`${label}, enlarged`}>
        <image href={address} />
      </svg>
    </figure>
  );
}

interface FigureProps {
  label: string;
  address: string | undefined;
  children?: ComponentChildren;
}

function Figure({ label, address, children }: FigureProps) {
  if (!address) return null;
  return (
    <figure>
      <figcaption class="faint">{label}</figcaption>
      <div class="framed">
        <img src={address} alt={`${label} pixels`} />
        {children}
      </div>
    </figure>
  );
}

/** At their own size, so that the pixels of two images of different sizes still line up. */
function Layers({ picture, mode }: { picture: Pictured; mode: Mode }) {
  const [percent, setPercent] = useState(50);
  const top =
    mode === "Swipe" ? { clipPath: `inset(0 0 0 ${percent}%)` } : { opacity: 1 - percent / 100 };
  return (
    <>
      <div class="row">
        <span class="faint">Received</span>
        <input
          type="range"
          aria-label="Share of the approved picture"
          value={percent}
          onInput={(event) => setPercent(event.currentTarget.valueAsNumber)}
        />
        <span class="faint">Approved</span>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="layers" tabIndex={0}>
        <div>
          <img src={picture.approved} alt="Approved pixels" />
        </div>
        <div style={top}>
          <img src={picture.received} alt="Received pixels" />
        </div>
      </div>
    </>
  );
}
