/** One series' voxels, which arrive nearest slice first. readerstudy/imaging/packing.py defines their form. */

import { Failure, request, type SeriesData } from "../server";
import { Lattice } from "./lattice";
import type { Vector } from "./vector";

export type Voxels = ArrayLike<number>;

const ARRAYS: Record<string, new (buffer: ArrayBuffer) => Voxels> = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

export class Volume {
  readonly lattice: Lattice;
  /** Stored values, row by row as they are shown. */
  readonly slices: (Voxels | undefined)[] = [];
  isComplete = false;
  failure?: Failure;
  private loading?: Promise<void>;

  constructor(
    readonly series: SeriesData,
    private readonly url: string,
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {
    this.lattice = new Lattice(series);
  }

  /** The first to arrive. */
  get openingSlice(): number {
    return this.lattice.sliceOfStored(this.series.parts[0][0]);
  }

  real(stored: number): number {
    return stored * this.series.slope + this.series.intercept;
  }

  valueAt(position: Vector, slice = this.lattice.nearestSlice(position)): number | undefined {
    const voxel = this.lattice.voxel(this.lattice.inSlice(position, slice));
    const voxels = this.slices[slice];
    return voxels && voxel !== undefined ? this.real(voxels[voxel]) : undefined;
  }

  /** Never rejects: `failure` tells. After a failure, the next call starts again. */
  load(): Promise<void> {
    this.failure = undefined;
    this.loading ??= this.receive()
      .catch((error) => {
        this.failure = Failure.of(error);
        this.loading = undefined;
      })
      .then(this.onChange);
    return this.loading;
  }

  private async receive(): Promise<void> {
    const { parts } = this.series;
    const reader = (await request(this.url, { signal: this.signal })).body!.getReader();
    const packed = new Uint8Array(parts.reduce((sum, [, length]) => sum + length, 0));
    let received = 0;
    let start = 0;
    for (const [index, length] of parts) {
      while (received < start + length) {
        const { value } = await reader.read();
        if (!value) throw new Failure("broken", "The images arrived incomplete.");
        packed.set(value, received);
        received += value.length;
      }
      this.slices[this.lattice.sliceOfStored(index)] = await this.unpack(
        packed.subarray(start, start + length),
      );
      start += length;
      this.onChange();
    }
    await reader.read();
    this.isComplete = true;
  }

  private async unpack(packed: Uint8Array<ArrayBuffer>): Promise<Voxels> {
    const inflating = new Response(packed).body!.pipeThrough(new DecompressionStream("deflate"));
    const inflated = await new Response(inflating).arrayBuffer().catch(() => {
      throw new Failure("broken", "The images are damaged. Tell the study's coordinator.");
    });
    return new ARRAYS[this.series.dtype](interleaved(new Uint8Array(inflated), this.lattice));
  }
}

function interleaved(planes: Uint8Array, { columns, rows, stored }: Lattice): ArrayBuffer {
  const count = columns * rows;
  const width = planes.length / count;
  const bytes = new Uint8Array(planes.length);
  const right = stored.right;
  for (let plane = 0; plane < width; plane++) {
    let to = plane;
    for (let row = 0; row < rows; row++) {
      let from = plane * count + stored.start + row * stored.down;
      for (let column = 0; column < columns; column++, from += right, to += width) bytes[to] = planes[from];
    }
  }
  return bytes.buffer;
}
