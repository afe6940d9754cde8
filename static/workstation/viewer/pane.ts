/** One pane: a series, the view of it, and the map between the screen and the patient. */

import { find } from "../dom";
import type { Lattice } from "../images/lattice";
import { type Picture, pictureOf } from "../images/picture";
import type { Point, Vector } from "../images/vector";
import type { Volume, Voxels } from "../images/volume";
import type { Window } from "../images/windows";
import type { Surface } from "./cornerstone";

export interface View {
  /** The pane shows the slice nearest to this point. The crosshair is drawn on it. */
  anchor: Vector;
  /** At the middle of the pane. */
  centre: Vector;
  /** Across the pane's shorter side. */
  fieldMm: number;
}

export class Pane {
  readonly element = find(".pane", find<HTMLTemplateElement>("#pane").content).cloneNode(true) as HTMLElement;
  readonly area = find<HTMLDivElement>(".surface", this.element);
  volume?: Volume;
  view: View = { anchor: [0, 0, 0], centre: [0, 0, 0], fieldMm: 1 };
  /** In CSS pixels. */
  size: Point = [0, 0];
  surface?: Surface;
  /** Whether the canvas holds a slice of the open case. Until it does, it is hidden. */
  isDrawn = false;
  private drawn?: { voxels: Voxels; window: Window; picture: Picture; placement: string };

  get lattice(): Lattice {
    return this.volume!.lattice;
  }

  get slice(): number {
    return this.lattice.nearestSlice(this.view.anchor);
  }

  get isInside(): boolean {
    return this.slice >= 0 && this.slice < this.lattice.slices;
  }

  get mmPerPx(): number {
    return this.view.fieldMm / Math.min(...this.size);
  }

  toScreen(position: Vector): Point {
    const [x, y] = this.lattice.inSlice(position, this.slice);
    const [centreX, centreY] = this.lattice.inSlice(this.view.centre, this.slice);
    return [this.size[0] / 2 + (x - centreX) / this.mmPerPx, this.size[1] / 2 + (y - centreY) / this.mmPerPx];
  }

  /** The point of the slice itself. */
  toPatient([x, y]: Point): Vector {
    const [centreX, centreY] = this.lattice.inSlice(this.view.centre, this.slice);
    const { size, mmPerPx } = this;
    return this.lattice.position(
      [centreX + (x - size[0] / 2) * mmPerPx, centreY + (y - size[1] / 2) * mmPerPx],
      this.slice,
    );
  }

  /** The anchor, brought onto the slice. */
  get crosshair(): Vector {
    return this.toPatient(this.toScreen(this.view.anchor));
  }

  pointOf(event: MouseEvent): Point {
    const { left, top } = this.area.getBoundingClientRect();
    // A canvas is painted on whole device pixels, wherever the layout puts it.
    const snapped = (edge: number) => Math.round(edge * devicePixelRatio) / devicePixelRatio;
    return [event.clientX - snapped(left), event.clientY - snapped(top)];
  }

  resize(size: Point): void {
    this.size = size;
    this.element.style.setProperty("--width", `${size[0]}px`);
    this.element.style.setProperty("--height", `${size[1]}px`);
  }

  clear(): void {
    this.volume = this.drawn = undefined;
    this.isDrawn = false;
  }

  /** Says whether there was a slice to draw. */
  paint(window: Window | undefined): boolean {
    const voxels = this.volume?.slices[this.slice];
    if (!voxels || !window || !this.surface) return false;
    const camera = { centre: this.lattice.inSlice(this.view.centre, this.slice), mmPerPx: this.mmPerPx };
    const placement = JSON.stringify([camera, this.size, devicePixelRatio]);
    let picture =
      this.drawn?.voxels === voxels && this.drawn.window === window ? this.drawn.picture : undefined;
    if (picture && placement === this.drawn?.placement) return true;

    picture ??= pictureOf(this.volume!, voxels, window);
    this.drawn = { voxels, window, picture, placement };
    this.surface.show(picture, camera, this.size);
    return true;
  }

  noteDrawn(): void {
    this.isDrawn = this.drawn !== undefined;
  }
}
