/** Moving through the patient. Each function moves a group of linked panes, by position and never by index. */

import { clamp, dot, minus, moved, type Vector } from "../images/vector";
import type { Pane } from "./pane";

const FIELD_LIMITS_MM = [15, 600] as const;
const EDGE_PX = 12;

/** Panes of another plane stay where they are. */
export function scroll(group: Pane[], leader: Pane, by: number): void {
  const { lattice } = leader;
  const slice = clamp(leader.slice + by, 0, lattice.slices - 1);
  const distance = -lattice.depthMm(leader.view.anchor, slice);
  const anchor = moved(leader.view.anchor, lattice.normal, distance);
  const centre = moved(leader.view.centre, lattice.normal, distance);
  for (const pane of group) {
    if (pane.lattice.plane === lattice.plane) pane.view = { ...pane.view, anchor, centre };
  }
}

export function pan(group: Pane[], by: Vector): void {
  for (const pane of group) pane.view = { ...pane.view, centre: moved(pane.view.centre, by) };
}

/** `around` keeps its place on the leader's screen. */
export function zoom(group: Pane[], leader: Pane, factor: number, around: Vector): void {
  const fieldMm = clamp(leader.view.fieldMm / factor, ...FIELD_LIMITS_MM);
  const { normal } = leader.lattice;
  const offset = minus(around, leader.view.centre);
  const inPlane = moved(offset, normal, -dot(offset, normal));
  const share = 1 - fieldMm / leader.view.fieldMm;
  for (const pane of group)
    pane.view = { ...pane.view, fieldMm, centre: moved(pane.view.centre, inPlane, share) };
}

/** Shows the slice through the point in every pane, and pans those where it would be out of sight. */
export function locate(panes: Pane[], point: Vector): void {
  for (const plane of new Set(panes.map((pane) => pane.lattice.plane))) {
    const alike = panes.filter((pane) => pane.lattice.plane === plane);
    const { normal } = alike[0].lattice;
    for (const pane of alike) {
      const { centre } = pane.view;
      pane.view = {
        ...pane.view,
        anchor: point,
        centre: moved(centre, normal, dot(minus(point, centre), normal)),
      };
    }
    if (alike.some((pane) => isOutOfSight(pane, point))) {
      for (const pane of alike) pane.view = { ...pane.view, centre: point };
    }
  }
}

function isOutOfSight(pane: Pane, point: Vector): boolean {
  return pane.toScreen(point).some((at, axis) => at < -EDGE_PX || at > pane.size[axis] + EDGE_PX);
}
