/** The text and the controls around a pane's edges. */

import { find, write } from "../dom";
import type { Exam } from "../images/exam";
import { orientationLetters } from "../images/lattice";
import { scaled, type Vector } from "../images/vector";
import type { Volume } from "../images/volume";
import { formatRoughly, formatValue, withUnit } from "./measurements";
import type { Pane } from "./pane";

export function listSeries(pane: Pane, exam: Exam): void {
  const options = exam.hanging.map(({ series }) => new Option(series.label, series.role));
  find("select", pane.element).replaceChildren(...options);
}

export function writeSeries(pane: Pane, exam: Exam): void {
  const { volume, element } = pane;
  const select = find<HTMLSelectElement>("select", element);
  const role = volume?.series.role ?? "";
  if (select.value !== role) select.value = role;
  const steps = exam.steps(role);
  element.classList.toggle("has-steps", steps.length > 1);
  write(find(".step", element), volume ? stepName(volume, steps) : "");
}

export function writeNotes(pane: Pane, exam: Exam): void {
  const { lattice, element } = pane;
  const window = exam.window(pane.volume!);
  const [width, level] = window
    ? [window.high - window.low, (window.high + window.low) / 2].map(formatRoughly)
    : [];
  write(find(".slice", element), pane.isInside ? `${pane.slice + 1} / ${lattice.slices}` : "");
  write(find(".window", element), window ? `W ${width}  L ${level}` : "");
  const sides = {
    right: lattice.right,
    left: scaled(lattice.right, -1),
    bottom: lattice.down,
    top: scaled(lattice.down, -1),
  };
  for (const [side, direction] of Object.entries(sides))
    write(find(`.side.${side}`, element), orientationLetters(direction));
}

/** The value of the voxel at a point of the slice, and that point's position. */
export function writeProbe(pane: Pane, position: Vector): void {
  const value = pane.volume!.valueAt(position, pane.slice);
  const hasValue = value !== undefined && Number.isFinite(value);
  write(find(".value", pane.element), hasValue ? withUnit(formatValue(value), pane.volume!) : "");
  write(find(".position", pane.element), `LPS ${position.map((part) => part.toFixed(1)).join(", ")}`);
}

function stepName(volume: Volume, steps: Volume[]): string {
  const { role, b_value, time_s } = volume.series;
  const place = steps.length > 1 ? `${steps.indexOf(volume) + 1}/${steps.length}` : "";
  if (role === "dwi" && b_value !== null) return `b ${Math.round(b_value)}`;
  return role === "dce" && time_s !== null ? `${Math.round(time_s)} s · ${place}` : place;
}
