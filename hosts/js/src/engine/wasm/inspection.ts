/** Opens an inspection of a project on disk. */

import type { Inspection } from "@nightward/web/inspect";
import { type Inspect, type Layout, readConfig } from "./layout.ts";
import { observeInstallation } from "./packages.ts";
import { completeSurvey } from "./sources.ts";
import { writtenSinceTheRun } from "./tracked.ts";

/** `inspect` must be of an instance over the layout's store. */
export function openInspection(inspect: Inspect, layout: Layout, thorough: boolean): Inspection {
  // This backend takes no lock, so a decision may begin while it reads.
  inspect.requireSettledStore();
  const survey = inspect.Survey.forLastRun();
  completeSurvey(survey, layout.root);
  survey.observeTracked(writtenSinceTheRun(layout));
  const places = survey.installations();
  survey.observeInstallations(places.map((place) => observeInstallation(layout.root, place)));
  const inspection = inspect.Inspection.open(readConfig(layout), survey, thorough);
  inspect.requireSettledStore();
  return inspection;
}
