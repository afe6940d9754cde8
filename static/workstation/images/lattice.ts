/**
 * Where a series' voxels lie in the patient, with its axes turned as a radiologist expects them,
 * whichever way the file stored them. Positions are LPS millimetres, and a whole index is a voxel's centre.
 */

import type { SeriesData } from "../server";
import { cross, dot, length, minus, moved, type Point, scaled, unit, type Vector } from "./vector";

export type Plane = "axial" | "sagittal" | "coronal";

/** The directions of the screen's right and bottom, and of the next slice. */
const CONVENTIONS: Record<Plane, [Vector, Vector, Vector]> = {
  axial: [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ],
  sagittal: [
    [0, 1, 0],
    [0, 0, -1],
    [1, 0, 0],
  ],
  coronal: [
    [1, 0, 0],
    [0, 0, -1],
    [0, 1, 0],
  ],
};

interface Axis {
  step: Vector;
  count: number;
  /** The distance between neighbours in the stored array. */
  stride: number;
}

export class Lattice {
  readonly plane: Plane;
  readonly columns: number;
  readonly rows: number;
  readonly slices: number;
  readonly spacing: Point;
  readonly right: Vector;
  readonly down: Vector;
  readonly normal: Vector;
  readonly gapMm: number;
  /** Where the top left voxel is in a stored slice, and the steps from it to the right and down. */
  readonly stored: { start: number; right: number; down: number };
  private readonly isReversed: boolean;
  private readonly origin: Vector;
  private readonly toNextSlice: Vector;

  constructor({ affine, size, role }: SeriesData) {
    const column = (index: number) => affine.slice(0, 3).map((row) => row[index]) as Vector;
    const axes = [1, size[0], 0].map((stride, index): Axis => ({
      step: column(index),
      count: size[index],
      stride,
    }));
    const normal = unit(cross(axes[0].step, axes[1].step));
    this.plane = planeOf(role, normal);
    const wanted = CONVENTIONS[this.plane];
    const along = (axis: Axis) => Math.abs(dot(unit(axis.step), wanted[0]));
    if (along(axes[1]) > along(axes[0])) [axes[0], axes[1]] = [axes[1], axes[0]];

    this.isReversed = dot(axes[2].step, wanted[2]) < 0;
    let origin = column(3);
    let start = 0;
    const [right, down, through] = axes.map(({ step, count, stride }, index): Axis => {
      if (dot(step, wanted[index]) >= 0) return { step, count, stride };
      origin = moved(origin, step, count - 1);
      start += stride * (count - 1);
      return { step: scaled(step, -1), count, stride: -stride };
    });

    this.origin = origin;
    this.stored = { start, right: right.stride, down: down.stride };
    [this.columns, this.rows, this.slices] = [right.count, down.count, through.count];
    this.spacing = [length(right.step), length(down.step)];
    this.right = unit(right.step);
    this.down = unit(down.step);
    this.toNextSlice = through.step;
    this.normal = scaled(normal, Math.sign(dot(normal, through.step)));
    this.gapMm = dot(this.normal, through.step);
  }

  sliceOfStored(index: number): number {
    return this.isReversed ? this.slices - 1 - index : index;
  }

  /** It lies outside 0 to slices - 1 where the series does not reach. */
  nearestSlice(position: Vector): number {
    return Math.round(this.depthMm(position, 0) / this.gapMm);
  }

  depthMm(position: Vector, slice: number): number {
    return dot(minus(position, this.origin), this.normal) - slice * this.gapMm;
  }

  /** Millimetres right and down from the centre of the slice's top left voxel. */
  inSlice(position: Vector, slice: number): Point {
    const offset = minus(position, moved(this.origin, this.toNextSlice, slice));
    return [dot(offset, this.right), dot(offset, this.down)];
  }

  position([x, y]: Point, slice: number): Vector {
    return moved(moved(moved(this.origin, this.toNextSlice, slice), this.right, x), this.down, y);
  }

  /** The index of the nearest voxel in the slice's array, if the slice reaches that far. */
  voxel([x, y]: Point): number | undefined {
    const [column, row] = [Math.round(x / this.spacing[0]), Math.round(y / this.spacing[1])];
    const isInside = column >= 0 && column < this.columns && row >= 0 && row < this.rows;
    return isInside ? row * this.columns + column : undefined;
  }
}

function planeOf(role: string, normal: Vector): Plane {
  if (role.startsWith("t2_")) return role.slice(3) as Plane;
  const [x, y, z] = normal.map(Math.abs);
  // Axial prostate slices are tilted with the gland, at times past 45 degrees.
  if (z > 0.5) return "axial";
  return x > y ? "sagittal" : "coronal";
}

/** Such as "L", or "PH" for an oblique direction. */
export function orientationLetters(direction: Vector): string {
  return direction
    .map((part, axis) => ({ size: Math.abs(part), letter: ["RL", "AP", "FH"][axis][Number(part > 0)] }))
    .filter(({ size }) => size > 0.4)
    .sort((a, b) => b.size - a.size)
    .map(({ letter }) => letter)
    .join("");
}
