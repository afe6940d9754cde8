/** A model's map, drawn in colour over whichever slice a pane shows. */

import { dot, minus, type Vector } from "../images/vector";
import type { OverlayData } from "../server";
import type { Pane } from "./pane";

/** The map is smooth, so it is sampled more coarsely than the screen. */
const PIXELS_A_SAMPLE = 3;
const MOST_OPAQUE = 0.55;

export class Heat {
  private constructor(
    private readonly data: OverlayData,
    private readonly strengths: Uint8Array,
  ) {}

  static async of(data: OverlayData): Promise<Heat> {
    const packed = Uint8Array.from(atob(data.strengths), (letter) => letter.charCodeAt(0));
    const inflating = new Response(packed).body!.pipeThrough(new DecompressionStream("deflate"));
    return new Heat(data, new Uint8Array(await new Response(inflating).arrayBuffer()));
  }

  /** From yellow and clear to red. */
  picture(pane: Pane): ImageData {
    const [width, height] = pane.size.map((side) => Math.ceil(side / PIXELS_A_SAMPLE));
    const indexAt = (x: number, y: number) =>
      this.index(pane.toPatient([((x + 0.5) * pane.size[0]) / width, ((y + 0.5) * pane.size[1]) / height]));
    const first = indexAt(0, 0);
    const [right, down] = [minus(indexAt(1, 0), first), minus(indexAt(0, 1), first)];
    const picture = new ImageData(width, height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const strength = this.strength(
          first[0] + x * right[0] + y * down[0],
          first[1] + x * right[1] + y * down[1],
          first[2] + x * right[2] + y * down[2],
        );
        if (strength)
          picture.data.set([255, 220 * (1 - strength / 255), 0, MOST_OPAQUE * strength], 4 * (y * width + x));
      }
    }
    return picture;
  }

  private index(position: Vector): Vector {
    return this.data.to_index.slice(0, 3).map((row) => dot(row as Vector, position) + row[3]) as Vector;
  }

  /** Bilinear within the map's nearest slice, and 0 outside the map. */
  private strength(column: number, row: number, depth: number): number {
    const [columns, rows, slices] = this.data.size;
    const [x, y, slice] = [Math.floor(column), Math.floor(row), Math.round(depth)];
    if (x < -1 || x >= columns || y < -1 || y >= rows || slice < 0 || slice >= slices) return 0;
    const at = (x: number, y: number) =>
      x < 0 || x >= columns || y < 0 || y >= rows ? 0 : this.strengths[(slice * rows + y) * columns + x];
    const along = (y: number) => at(x, y) + (column - x) * (at(x + 1, y) - at(x, y));
    return along(y) + (row - y) * (along(y + 1) - along(y));
  }
}

export function drawHeat(pane: Pane, heat: Heat | undefined): void {
  pane.element.querySelector(".heat")?.remove();
  if (!heat) return;
  const picture = heat.picture(pane);
  const { width, height } = picture;
  const canvas = Object.assign(document.createElement("canvas"), { className: "heat", width, height });
  canvas.getContext("2d")!.putImageData(picture, 0, 0);
  pane.area.after(canvas);
}
