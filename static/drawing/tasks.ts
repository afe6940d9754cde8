/** The two things that a coordinator can be doing: going round an outline, or placing a track. */

import type { Lattice } from "../workstation/images/lattice";
import { length, minus, type Point, type Vector } from "../workstation/images/vector";
import type { Pane } from "../workstation/viewer/pane";
import type { Pen } from "../workstation/viewer/viewer";
import type { Outline, Polygon, Store, Track } from "./api";
import { isParallel, onSlice, overlap } from "./polygons";

/** Finer than any T2 voxel. */
const STEP_MM = 0.3;

export class Outlining implements Pen {
  stroke: Polygon = [];
  private readonly history: { slice: number; polygons: Polygon[] }[] = [];

  constructor(
    readonly outline: Outline,
    private readonly t2: Lattice,
    private readonly store: Store,
  ) {}

  get name(): string {
    return this.outline.name;
  }

  get hint(): string {
    if (this.outline.kind === "urine") return "Drag around some urine, well clear of the bladder’s wall.";
    const aside = this.outline.repeat > 1 ? " The other tracings are hidden meanwhile." : "";
    return `Drag around its edge on each axial slice.${aside}`;
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  move(pane: Pane, from: Point, to: Point): void {
    const { stroke, t2 } = this;
    // The stroke stays on the slice where it began, whatever the wheel does meanwhile.
    const slice = stroke.length ? t2.nearestSlice(stroke[0]) : this.sliceOf(pane);
    if (slice === undefined) return;
    for (const point of [from, to]) {
      const position = t2.position(t2.inSlice(pane.toPatient(point), slice), slice);
      if (!stroke.length || length(minus(position, stroke.at(-1)!)) >= STEP_MM) stroke.push(position);
    }
  }

  lift(): void {
    const { stroke, t2 } = this;
    this.stroke = [];
    if (!stroke.length) return;
    const replace = (old: Polygon[]) => [...old.filter((other) => !overlap(other, stroke, t2)), stroke];
    this.change(t2.nearestSlice(stroke[0]), replace, stroke);
  }

  clear(pane: Pane): void {
    const slice = this.sliceOf(pane);
    if (slice !== undefined) this.change(slice, () => []);
  }

  undo(): void {
    const last = this.history.pop();
    if (last) this.store.add(() => this.request(last.slice, last.polygons));
  }

  private change(slice: number, edit: (old: Polygon[]) => Polygon[], stroke?: Polygon): void {
    const before = { slice, polygons: [] as Polygon[] };
    this.history.push(before);
    this.store.add(({ outlines }) => {
      const all = outlines.find(({ key }) => key === this.outline.key)?.polygons ?? [];
      before.polygons = onSlice(all, this.t2, slice);
      return this.request(slice, edit(before.polygons));
    }, stroke);
  }

  private request(slice: number, polygons: Polygon[]): object {
    return { action: "redraw", outline: this.outline.key, on_slice: this.t2.position([0, 0], slice), polygons };
  }

  private sliceOf(pane: Pane): number | undefined {
    const slice = pane.volume && pane.isInside ? this.t2.nearestSlice(pane.crosshair) : -1;
    if (slice >= 0 && slice < this.t2.slices && isParallel(pane, this.t2)) return slice;
    this.store.refuse("Outlines lie on the slices of the axial T2. Use a pane that shows one of those.");
    return undefined;
  }
}

export class Placing {
  start?: Vector;

  /** again: the track to be traced once more. */
  constructor(
    readonly again: Track | undefined,
    private readonly onPlaced: (ends: Vector[]) => void,
  ) {}

  get name(): string {
    return this.again ? `Track ${this.again.number}, traced again` : "A new track";
  }

  get hint(): string {
    return this.start
      ? "Now click where it ends. You can scroll first, or use another pane."
      : `Click where the core begins.${this.again ? " The first tracing is hidden meanwhile." : ""}`;
  }

  pick(position: Vector): void {
    if (this.start) this.onPlaced([this.start, position]);
    else this.start = position;
  }
}

export type Task = Outlining | Placing;
