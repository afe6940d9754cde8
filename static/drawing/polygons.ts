/** Polygons on the slices of the axial T2. */

import type { Lattice } from "../workstation/images/lattice";
import { dot, minus, moved, type Point, type Vector } from "../workstation/images/vector";
import type { Pane } from "../workstation/viewer/pane";
import type { Polygon } from "./api";

/** About 8 degrees. Beyond it, what is drawn on a pane would land on other tissue of the T2. */
const PARALLEL = 0.99;

export function isParallel(pane: Pane, t2: Lattice): boolean {
  return Math.abs(dot(pane.lattice.normal, t2.normal)) > PARALLEL;
}

export function onSlice(polygons: Polygon[], t2: Lattice, slice: number): Polygon[] {
  return polygons.filter(([first]) => t2.nearestSlice(first) === slice);
}

export function overlap(first: Polygon, second: Polygon, t2: Lattice): boolean {
  const [a, b] = [first, second].map((polygon) => polygon.map((position) => t2.inSlice(position, 0)));
  return a.some((point) => holds(b, point)) || b.some((point) => holds(a, point));
}

/** Where its edges pass through the pane's slice. */
export function crossings(polygon: Polygon, { lattice, slice }: Pane): Vector[] {
  return polygon.flatMap((from, index) => {
    const to = polygon[(index + 1) % polygon.length];
    const [before, after] = [lattice.depthMm(from, slice), lattice.depthMm(to, slice)];
    return before < 0 === after < 0 ? [] : [moved(from, minus(to, from), before / (before - after))];
  });
}

function holds(polygon: Point[], [x, y]: Point): boolean {
  const crossed = polygon.filter(([x0, y0], index) => {
    const [x1, y1] = polygon[(index + 1) % polygon.length];
    return y0 <= y !== y1 <= y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0);
  });
  return crossed.length % 2 === 1;
}
