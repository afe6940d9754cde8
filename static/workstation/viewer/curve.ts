/** The time-intensity curve of one voxel, over the phases that have arrived. */

import { shape } from "../dom";
import type { Vector } from "../images/vector";
import type { Volume } from "../images/volume";
import { formatRoughly } from "./measurements";

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 210, 22, 100];

export function drawCurve(plot: Element, phases: Volume[], shown: Volume, position: Vector): void {
  const isTimed = phases.every((phase) => phase.series.time_s !== null);
  const times = phases.map((phase, index) => (isTimed ? phase.series.time_s! : index + 1));
  const samples = phases
    .map((phase, index) => ({ phase, time: times[index], value: phase.valueAt(position) ?? NaN }))
    .filter(({ value }) => Number.isFinite(value));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const highest = Math.max(0, ...samples.map(({ value }) => value));
  const lowest = Math.min(0, ...samples.map(({ value }) => value));
  const points = samples.map(({ phase, time, value }) => ({
    phase,
    cx: LEFT + ((time - first) / (last - first || 1)) * (RIGHT - LEFT),
    cy: BOTTOM - ((value - lowest) / (highest - lowest || 1)) * (BOTTOM - TOP),
  }));

  const arrived = phases.filter((phase) => phase.isComplete).length;
  const waiting = phases.some((phase) => phase.failure) ? "Failed after" : "Loading";
  const title =
    arrived < phases.length ? `${waiting} ${arrived} of ${phases.length} phases` : "Signal at the cursor";
  plot.replaceChildren(
    shape("text", { class: "title", x: LEFT, y: 13 }, title),
    shape("path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}` }),
    shape("text", { x: LEFT - 4, y: TOP + 6 }, formatRoughly(highest)),
    shape("text", { x: LEFT - 4, y: BOTTOM }, formatRoughly(lowest)),
    shape("text", { x: RIGHT, y: BOTTOM + 14 }, isTimed ? `${Math.round(last)} s` : `phase ${last}`),
    shape("polyline", { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
    ...points.filter(({ phase }) => phase === shown).map(({ cx, cy }) => shape("circle", { cx, cy, r: 3 })),
  );
}
