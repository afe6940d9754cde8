/** What is drawn over a slice: marks, the crosshair, reference lines, measurements and the scale. */

import { find, shape } from "../dom";
import { clamp, cross, dot, length, moved, type Point, type Vector } from "../images/vector";
import { ellipseText, lengthMm, type Measurement } from "./measurements";
import type { Pane } from "./pane";

export interface Mark {
  position: Vector;
  label: string;
  isCurrent: boolean;
}

export interface Scene {
  marks: Mark[];
  showsCrosshair: boolean;
  /** The panes whose slices are shown as lines. */
  references: Pane[];
  measurements: Measurement[];
}

/** A mark stands well clear of the lesion, and says nothing of its size. */
const MARK_RADIUS_MM = 11;
const MARK_FADES_MM = 6;
const SCALE_MM = 10;

export function drawScene(pane: Pane, scene: Scene): void {
  find("svg.drawing", pane.element).replaceChildren(
    ...scene.references.flatMap((other) => referenceLine(pane, other)),
    ...scene.marks.flatMap((mark) => markShapes(pane, mark)),
    ...(scene.showsCrosshair ? ticks(pane.toScreen(pane.view.anchor), 6, 15, "crosshair") : []),
    ...scene.measurements.flatMap((measurement) => measurementShapes(pane, measurement)),
    ...scale(pane),
  );
}

/** A measurement shows on its own slice, and on the nearest slice of each series that lies parallel. */
export function isOnSlice(pane: Pane, { volume, ends }: Measurement): boolean {
  const isParallel = Math.abs(dot(volume.lattice.normal, pane.lattice.normal)) > 0.999;
  return isParallel && ends.every((end) => pane.lattice.nearestSlice(end) === pane.slice);
}

function ticks([x, y]: Point, inner: number, outer: number, name: string): SVGElement[] {
  const span = outer - inner;
  const d = `M${x - outer} ${y}h${span}M${x + inner} ${y}h${span}M${x} ${y - outer}v${span}M${x} ${y + inner}v${span}`;
  return shaded(d, name);
}

/** With a dark edge, so that it shows on bright tissue too. */
export function shaded(d: string, name: string): SVGElement[] {
  return [shape("path", { class: "shade", d }), shape("path", { class: name, d })];
}

function markShapes(pane: Pane, { position, label, isCurrent }: Mark): SVGElement[] {
  const isHere = pane.lattice.nearestSlice(position) === pane.slice;
  if (!isHere && Math.abs(pane.lattice.depthMm(position, pane.slice)) > MARK_FADES_MM) return [];
  const [x, y] = pane.toScreen(position);
  const r = MARK_RADIUS_MM / pane.mmPerPx;
  const group = shape("g", { class: `mark${isHere ? " here" : ""}${isCurrent ? " current" : ""}` });
  group.append(
    shape("circle", { cx: x, cy: y, r }),
    shape("text", { x: x + r * 0.8, y: y - r * 0.8 }, label),
  );
  if (isHere) group.append(...ticks([x, y], r - 4, r + 5, ""));
  return [group];
}

function referenceLine(pane: Pane, other: Pane): SVGElement[] {
  const direction = cross(pane.lattice.normal, other.lattice.normal);
  if (length(direction) < 0.1) return [];
  const across = cross(direction, pane.lattice.normal);
  const middle = pane.toPatient([pane.size[0] / 2, pane.size[1] / 2]);
  const onLine = moved(
    middle,
    across,
    -other.lattice.depthMm(middle, other.slice) / dot(across, other.lattice.normal),
  );
  const reach = (Math.hypot(...pane.size) * pane.mmPerPx) / length(direction);
  const [[x1, y1], [x2, y2]] = [-reach, reach].map((by) => pane.toScreen(moved(onLine, direction, by)));
  return [shape("line", { class: "reference", x1, y1, x2, y2 })];
}

function measurementShapes(pane: Pane, measurement: Measurement): SVGElement[] {
  if (!isOnSlice(pane, measurement)) return [];
  const [[x1, y1], [x2, y2]] = measurement.ends.map((end) => pane.toScreen(end));
  const isRuler = measurement.kind === "ruler";
  const [cx, cy, rx, ry] = [(x1 + x2) / 2, (y1 + y2) / 2, Math.abs(x2 - x1) / 2, Math.abs(y2 - y1) / 2];
  const lines = isRuler
    ? [`${lengthMm(measurement).toFixed(1)} mm`]
    : ellipseText(measurement, pane.volume!, pane.slice);
  const x = clamp(cx, 80, pane.size[0] - 80);
  const group = shape("g", { class: `measurement ${measurement.kind}` });
  group.append(
    isRuler ? shape("line", { x1, y1, x2, y2 }) : shape("ellipse", { cx, cy, rx, ry }),
    shape("circle", { cx: x1, cy: y1, r: 2.5 }),
    shape("circle", { cx: x2, cy: y2, r: 2.5 }),
    ...lines.map((line, index) => shape("text", { x, y: cy + ry, dy: `${1.5 + 1.25 * index}em` }, line)),
  );
  return [group];
}

function scale(pane: Pane): SVGElement[] {
  const span = SCALE_MM / pane.mmPerPx;
  const [x, y] = [pane.size[0] - 14, pane.size[1] - 40];
  return [
    ...shaded(`M${x - span} ${y - 4}v4h${span}v-4`, "scale"),
    shape("text", { class: "scale", x, y: y - 8 }, `${SCALE_MM} mm`),
  ];
}
