/**
 * A slice in grey levels. They are made here because Cornerstone's two pipelines differ on fractional
 * and 32-bit values, and every reader must see the same.
 */

import type { Point } from "./vector";
import type { Volume, Voxels } from "./volume";
import type { Window } from "./windows";

export interface Picture {
  greys: Uint8Array;
  columns: number;
  rows: number;
  spacing: Point;
  /** The centre of its top left pixel, in millimetres from that of the slice's top left voxel. */
  origin: Point;
}

/** Linear magnification breaks voxels this large into blocks and diamonds. */
const COARSE_MM = 1;
/** The Catmull-Rom weights of four neighbours, a third of the way from the second to the third. */
const [FAR_BEFORE, NEAR, NEXT, FAR_AFTER] = [-2 / 27, 21 / 27, 9 / 27, -1 / 27];

const madeAhead = new WeakMap<Voxels, { window: Window; picture: Picture }>();

/** For the slice that a case will open on, while the reader is still at the one before. */
export function makeAhead(volume: Volume, voxels: Voxels | undefined, window: Window | undefined): void {
  if (voxels && window) madeAhead.set(voxels, { window, picture: pictureOf(volume, voxels, window) });
}

export function pictureOf({ series, lattice }: Volume, voxels: Voxels, { low, high }: Window): Picture {
  const ahead = madeAhead.get(voxels);
  if (ahead?.window.low === low && ahead.window.high === high) return ahead.picture;

  const { columns, rows, spacing } = lattice;
  const gain = (255 * series.slope) / (high - low);
  const offset = (255 * (series.intercept - low)) / (high - low);
  if (Math.min(...spacing) < COARSE_MM) {
    const greys = new Uint8ClampedArray(voxels.length);
    for (let index = 0; index < greys.length; index++) greys[index] = voxels[index] * gain + offset;
    return { greys: new Uint8Array(greys.buffer), columns, rows, spacing, origin: [0, 0] };
  }

  // The limits keep a very bright voxel from drawing a dark ring around itself.
  const levels = new Float32Array(voxels.length);
  for (let index = 0; index < levels.length; index++) {
    levels[index] = Math.min(Math.max(voxels[index] * gain + offset || 0, -64), 320);
  }
  const turned = tripleAndTurn(levels, columns, rows);
  const greys = new Uint8Array(new Uint8ClampedArray(tripleAndTurn(turned, rows, 3 * columns)).buffer);
  const [x, y] = spacing.map((step) => step / 3);
  return { greys, columns: 3 * columns, rows: 3 * rows, spacing: [x, y], origin: [-x, -y] };
}

/** Cubic interpolation along each row, which becomes a column. The middle of each three is the value itself. */
function tripleAndTurn(values: Float32Array, width: number, height: number): Float32Array {
  const tripled = new Float32Array(3 * values.length);
  for (let row = 0; row < height; row++) {
    const [first, last] = [row * width, (row + 1) * width - 1];
    let a = values[first];
    let b = a;
    let c = a;
    let d = values[Math.min(first + 1, last)];
    for (let at = first, to = row; at <= last; at++, to += 3 * height) {
      const e = values[Math.min(at + 2, last)];
      tripled[to] = FAR_AFTER * a + NEXT * b + NEAR * c + FAR_BEFORE * d;
      tripled[to + height] = c;
      tripled[to + 2 * height] = FAR_BEFORE * b + NEAR * c + NEXT * d + FAR_AFTER * e;
      a = b;
      b = c;
      c = d;
      d = e;
    }
  }
  return tripled;
}
