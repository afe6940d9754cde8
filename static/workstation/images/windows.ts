/** Which values are shown as black and as white. */

import type { Point, Vector } from "./vector";
import type { Volume } from "./volume";

export interface Window {
  low: number;
  high: number;
}

/** In 1e-6 mm2/s. It is the same in every case, so that a grey means one value. */
const ADC_WINDOW: Window = { low: 250, high: 2350 };
const AROUND_PROSTATE_MM = 45;

/** White is a multiple of a percentile, never the maximum, so that a few bright voxels change nothing. */
const WHITE: Record<string, { percentile: number; times: number }> = {
  dwi: { percentile: 0.97, times: 1.8 },
  ktrans: { percentile: 0.99, times: 1.2 },
  dce: { percentile: 0.99, times: 1.2 },
};
const T2_WHITE = { percentile: 0.99, times: 1.1 };

/** From the slice that the case opens on, so every reader gets the same. Undefined until that has arrived. */
export function openingWindow(volume: Volume, opening: Vector): Window | undefined {
  const { role } = volume.series;
  if (role === "adc") return ADC_WINDOW;
  const slice = volume.openingSlice;
  if (!volume.slices[slice]) return undefined;

  const centre = volume.lattice.inSlice(opening, slice);
  const near = valuesInEllipse(volume, slice, centre, [AROUND_PROSTATE_MM, AROUND_PROSTATE_MM]);
  const values = (near.length ? near : valuesInEllipse(volume, slice, centre, [Infinity, Infinity])).sort();
  const at = (share: number) => values[Math.round(share * (values.length - 1))] ?? 0;
  const { percentile, times } = WHITE[role] ?? T2_WHITE;
  const low = role === "ktrans" ? 0 : Math.min(0, at(0.01));
  return { low, high: low + ((at(percentile) - low) * times || at(1) - low || 1) };
}

/** The finite real values of the voxels whose centres lie inside. Lengths are in millimetres. */
export function valuesInEllipse(volume: Volume, slice: number, centre: Point, radii: Point): Float64Array {
  const { columns, rows, spacing } = volume.lattice;
  const voxels = volume.slices[slice]!;
  const values = new Float64Array(voxels.length);
  let count = 0;
  for (let row = 0; row < rows; row++) {
    const y = (row * spacing[1] - centre[1]) / radii[1];
    if (y * y > 1) continue;
    for (let column = 0; column < columns; column++) {
      const x = (column * spacing[0] - centre[0]) / radii[0];
      const stored = voxels[row * columns + column];
      if (x * x + y * y <= 1 && Number.isFinite(stored)) values[count++] = volume.real(stored);
    }
  }
  return values.subarray(0, count);
}
