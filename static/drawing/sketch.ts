/** Outlines and tracks, drawn over whichever slice a pane shows. */

import { shape } from "../workstation/dom";
import type { Lattice } from "../workstation/images/lattice";
import { clamp, minus, moved, type Vector } from "../workstation/images/vector";
import { shaded } from "../workstation/viewer/drawing";
import type { Pane } from "../workstation/viewer/pane";
import type { Polygon, Store } from "./api";
import { crossings, isParallel, onSlice } from "./polygons";
import { Outlining, Placing, type Task } from "./tasks";

const TRACK_WIDTH_MM = 2;
const TRACK_FADES_MM = 6;

export function sketch(pane: Pane, t2: Lattice, { state, waiting }: Store, task?: Task): SVGElement[] {
  const edited = task instanceof Outlining ? task.outline : undefined;
  const placing = task instanceof Placing ? task : undefined;
  // A repeat that follows the first tracing would make every feature look reproducible.
  const outlines = state.outlines.filter(
    ({ key, kind }) => !edited || edited.repeat === 1 || kind !== "lesion" || key === edited.key,
  );
  const strokes = [...waiting.map(({ stroke }) => stroke ?? []), task instanceof Outlining ? task.stroke : []];
  return [
    ...outlines.map(({ key, kind, polygons }) =>
      group(edited && key !== edited.key ? `${kind} faint` : kind, outlineShapes(pane, t2, polygons, "")),
    ),
    group(edited?.kind ?? "", outlineShapes(pane, t2, strokes.filter((it) => it.length), "unsaved")),
    ...state.tracks
      .filter(({ id }) => id !== placing?.again?.id)
      .map(({ points, number }) => group("track", trackShapes(pane, points, String(number)))),
    group("track", placing?.start ? trackShapes(pane, [placing.start], "") : []),
  ];
}

function group(name: string, shapes: SVGElement[]): SVGElement {
  const made = shape("g", { class: `sketch ${name}` });
  made.append(...shapes);
  return made;
}

function line(pane: Pane, positions: Vector[]): string {
  return `M${positions.map((position) => pane.toScreen(position).join(" ")).join("L")}`;
}

/** In another plane, a dot marks each place where an outline passes through. */
function outlineShapes(pane: Pane, t2: Lattice, polygons: Polygon[], name: string): SVGElement[] {
  if (!isParallel(pane, t2)) {
    const dots = polygons.flatMap((polygon) => crossings(polygon, pane)).map((at) => line(pane, [at, at]));
    return [shape("path", { class: "cut", d: dots.join("") })];
  }
  const here = onSlice(polygons, t2, t2.nearestSlice(pane.crosshair));
  return here.flatMap((polygon) => shaded(`${line(pane, polygon)}Z`, name));
}

/** The part within the slice has the core's width, and the rest is dashed. */
function trackShapes(pane: Pane, [start, end = start]: Vector[], label: string): SVGElement[] {
  const { lattice, slice } = pane;
  const [from, to] = [lattice.depthMm(start, slice), lattice.depthMm(end, slice)];
  const gap = Math.abs(clamp(0, Math.min(from, to), Math.max(from, to)));
  if (gap > TRACK_FADES_MM) return [];
  const half = Math.abs(lattice.gapMm) / 2;
  const within = [-half, half].map((depth) =>
    moved(start, minus(end, start), clamp((depth - from) / (to - from || 1e-9), 0, 1)),
  );
  const [x, y] = pane.toScreen(start);
  const width = TRACK_WIDTH_MM / pane.mmPerPx;
  return [
    ...(gap <= half ? [shape("path", { class: "core", d: line(pane, within), "stroke-width": width })] : []),
    shape("path", { class: "beyond", d: line(pane, [start, end]) }),
    shape("circle", { cx: x, cy: y, r: 3 }),
    shape("text", { x: x + 8, y: y - 8 }, label),
  ];
}
