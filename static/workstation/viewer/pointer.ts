/** The mouse, the pen and the trackpad on a pane. */

import { minus, type Point } from "../images/vector";
import type { Commands } from "./commands";
import { isOnSlice } from "./drawing";
import type { Measurement } from "./measurements";
import { pan, scroll, zoom } from "./navigation";
import type { Pane } from "./pane";
import type { Pen, Tool, Viewer } from "./viewer";

const CLICK_SLACK_PX = 3;
const HANDLE_REACH_PX = 7;
const DRAG_SCALE_PX = 250;
/** A wheel's notch is at least this much. A trackpad sends far smaller steps, which add up. */
const WHEEL_NOTCH = 40;
/** After a pause any step counts, as a slow notch on a Mac is tiny. */
const WHEEL_PAUSE_MS = 150;

type Drag = (from: Point, to: Point) => void;

export function bindPointer(viewer: Viewer, commands: Commands, pane: Pane): void {
  const { area } = pane;
  let press:
    { start: Point; last: Point; tool: Tool | Pen; button: number; volume: unknown; drag?: Drag } | undefined;
  let wheeled = 0;
  let wheeledAt = 0;

  area.addEventListener("contextmenu", (event) => event.preventDefault());
  area.addEventListener("dblclick", () => commands.toggleEnlarged());
  area.addEventListener("pointerdown", (event) => {
    if (!pane.volume) return;
    const { button, shiftKey } = event;
    const tool = button === 2 ? "zoom" : button === 1 || shiftKey ? "pan" : (viewer.pen ?? viewer.tool);
    const start = pane.pointOf(event);
    press = { start, last: start, tool, button, volume: pane.volume };
    area.setPointerCapture(event.pointerId);
    viewer.active = pane;
    viewer.draw();
  });
  area.addEventListener("pointermove", (event) => {
    const point = pane.pointOf(event);
    viewer.hover = { pane, point };
    // The keys can open another case, or another series, in the middle of a drag.
    if (press?.volume !== pane.volume) press = undefined;
    if (!press || (!press.drag && distance(press.start, point) <= CLICK_SLACK_PX)) return viewer.drawProbes();
    press.drag ??= (press.button === 0 && handleDrag(press.start)) || startDrag(press.tool, press.start);
    press.drag(press.last, point);
    press.last = point;
    viewer.draw();
  });
  area.addEventListener("pointerup", () => {
    if (press && press.volume === pane.volume && !press.drag && press.button === 0 && pane.isInside) {
      const position = pane.toPatient(press.start);
      if (viewer.onPick) viewer.onPick(position);
      else viewer.locate(position);
    }
    release();
  });
  area.addEventListener("pointercancel", release);
  area.addEventListener("pointerleave", () => {
    viewer.hover = undefined;
    viewer.drawProbes();
  });
  area.addEventListener("wheel", onWheel, { passive: false });

  function release(): void {
    press = undefined;
    viewer.pen?.lift();
  }

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    if (!pane.volume) return;
    // With Shift, some systems turn the wheel sideways.
    const delta = event.deltaY || (event.shiftKey ? event.deltaX : 0);
    viewer.active = pane;
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(-Math.sign(delta) * Math.min(Math.abs(delta) / 100, 0.15));
      zoom(viewer.group(pane), pane, factor, pane.toPatient(pane.pointOf(event)));
    } else {
      wheeled = Math.sign(wheeled) === Math.sign(delta) ? wheeled + delta : delta;
      const isFirst = event.timeStamp - wheeledAt > WHEEL_PAUSE_MS;
      wheeledAt = event.timeStamp;
      if (!delta || (!isFirst && Math.abs(wheeled) < WHEEL_NOTCH)) return;
      if (event.shiftKey) commands.step(pane, Math.sign(wheeled));
      else scroll(viewer.group(pane), pane, -Math.sign(wheeled));
      wheeled = 0;
    }
    viewer.draw();
  }

  function startDrag(tool: Tool | Pen, start: Point): Drag {
    if (typeof tool !== "string") return (from, to) => tool.move(pane, from, to);
    const origin = pane.toPatient(start);
    switch (tool) {
      case "window":
        return (from, to) =>
          commands.adjustWindow(pane, (to[0] - from[0]) / DRAG_SCALE_PX, (to[1] - from[1]) / DRAG_SCALE_PX);
      case "pan":
        return (from, to) => pan(viewer.group(pane), minus(pane.toPatient(from), pane.toPatient(to)));
      case "zoom":
        return (from, to) =>
          zoom(viewer.group(pane), pane, Math.exp((from[1] - to[1]) / DRAG_SCALE_PX), origin);
      default: {
        const measurement: Measurement = {
          kind: tool,
          volume: pane.volume!,
          slice: pane.slice,
          ends: [origin, origin],
        };
        viewer.measurements.push(measurement);
        viewer.showsOverlays = true;
        return moveEnd(measurement, 1);
      }
    }
  }

  function handleDrag(start: Point): Drag | undefined {
    if (!viewer.showsOverlays) return undefined;
    for (const measurement of viewer.measurements.filter((it) => isOnSlice(pane, it))) {
      const end = measurement.ends.findIndex((it) => distance(pane.toScreen(it), start) <= HANDLE_REACH_PX);
      if (end >= 0) return moveEnd(measurement, end);
    }
    return undefined;
  }

  /** The end stays on the measurement's own slice, whatever the wheel does meanwhile. */
  function moveEnd({ ends, slice, volume: { lattice } }: Measurement, end: number): Drag {
    return (_, to) => (ends[end] = lattice.position(lattice.inSlice(pane.toPatient(to), slice), slice));
  }
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}
