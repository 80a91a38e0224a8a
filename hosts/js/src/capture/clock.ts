/** The clock that a test sees: reads it for the masks of times, and moves it for `doctor`. */

import { unlessFailing } from "../engine/wasm/layout.ts";

/** The global object of the tests, which under Jest is not this module's. */
export interface Realm {
  Date: DateConstructor;
}

const IS_SHIFTED = Symbol.for("nightward.clock");
// Read now, because tests replace the environment.
const SHIFT_MS = Number(process.env.NIGHTWARD_CLOCK_SHIFT || 0) * 1000;
const RealDate = Date;

/** The seconds since 1970, and how many seconds local time is ahead of UTC. */
export function readClock(realm: Realm): [seconds: number, utcOffset: number] {
  // Fake timers replace `Date`. A spy on `Date.now` gets no call from here.
  const seen = new RealDate(unlessFailing(() => new realm.Date().getTime()) ?? Number.NaN);
  const now = Number.isNaN(seen.getTime()) ? new RealDate() : seen;
  return [now.getTime() / 1000, Math.round(now.getTimezoneOffset() * -60)];
}

/** In one round of `doctor --twice`. The clock goes on ticking, and a test may still fake it. */
export function shiftClock(realm: Realm): void {
  if (!SHIFT_MS || IS_SHIFTED in realm) {
    return;
  }
  const Base = realm.Date;
  const { now } = Base;
  function shifted(...parts: unknown[]) {
    const moment = now() + SHIFT_MS;
    if (new.target === undefined) {
      return String(new Base(moment));
    }
    return Reflect.construct(Base, parts.length > 0 ? parts : [moment], new.target);
  }
  // With the same prototype, dates that were made before are still instances.
  Object.defineProperties(shifted, Object.getOwnPropertyDescriptors(Base));
  realm.Date = Object.assign(shifted, { now: () => now() + SHIFT_MS }) as DateConstructor;
  Object.defineProperty(realm, IS_SHIFTED, { value: true });
}
