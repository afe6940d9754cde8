/** Rulers and ellipses. They last as long as the case is open. */

import { length, minus, type Point, type Vector } from "../images/vector";
import type { Volume } from "../images/volume";
import { valuesInEllipse } from "../images/windows";

export interface Measurement {
  kind: "ruler" | "ellipse";
  /** The series and the slice that it was drawn on. */
  volume: Volume;
  slice: number;
  /** The ends of a ruler, or opposite corners of the box around an ellipse. */
  ends: [Vector, Vector];
}

export function lengthMm({ ends }: Measurement): number {
  return length(minus(...ends));
}

export function formatValue(value: number): string {
  return String(Number(Math.abs(value) >= 1000 ? value.toFixed(2) : value.toPrecision(6)));
}

/** To three figures or a whole number, for values that nobody reads exactly. */
export function formatRoughly(value: number): string {
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

export function withUnit(text: string, volume: Volume): string {
  return volume.series.role === "adc" ? `${text} ×10⁻⁶ mm²/s` : text;
}

/** The mean and the sample's standard deviation of that series' voxels inside the ellipse. */
export function ellipseText({ ends }: Measurement, volume: Volume, slice: number): string[] {
  const [from, to] = ends.map((end) => volume.lattice.inSlice(end, slice));
  const centre: Point = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
  const radii: Point = [Math.abs(to[0] - from[0]) / 2, Math.abs(to[1] - from[1]) / 2];
  const values = valuesInEllipse(volume, slice, centre, radii);
  const count = values.length;
  if (!count) return ["No voxel inside"];
  const mean = values.reduce((sum, value) => sum + value, 0) / count;
  const deviation = Math.sqrt(
    values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / Math.max(count - 1, 1),
  );
  return [
    withUnit(`${formatRoughly(mean)} ± ${formatRoughly(deviation)}`, volume),
    `${formatRoughly(Math.PI * radii[0] * radii[1])} mm², ${count} voxel${count === 1 ? "" : "s"}`,
  ];
}
