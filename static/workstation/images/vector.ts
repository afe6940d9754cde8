export type Vector = [number, number, number];
export type Point = [number, number];

export const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a: Vector): number => Math.hypot(...a);
export const scaled = (a: Vector, by: number): Vector => [a[0] * by, a[1] * by, a[2] * by];
export const unit = (a: Vector): Vector => scaled(a, 1 / length(a));
export const minus = (a: Vector, b: Vector): Vector => moved(a, b, -1);
export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

export function moved(from: Vector, step: Vector, times = 1): Vector {
  return [from[0] + step[0] * times, from[1] + step[1] * times, from[2] + step[2] * times];
}

export function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}
