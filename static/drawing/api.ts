/** The page's requests. readerstudy/apps/drawing/state.py and actions.py are the other side. */

import type { Vector } from "../workstation/images/vector";
import { Failure, type OverlayData, post, request } from "../workstation/server";

export type Polygon = Vector[];

export interface Outline {
  key: string;
  name: string;
  kind: "gland" | "urine" | "lesion";
  repeat: number;
  polygons: Polygon[];
  position_lps_mm: Vector | null;
}

export interface Track {
  id: number;
  number: number;
  /** One for a biopsy point. */
  points: Vector[];
}

export interface ExamMap {
  model: number;
  /** It changes when the map is computed again. */
  job: number;
  /** The local maxima: LPS and score. */
  marks: [number, number, number, number][];
}

export interface State {
  /** The HTML of each list, by its id. */
  lists: Record<string, string>;
  outlines: Outline[];
  tracks: Track[];
  maps: ExamMap[];
  is_busy: boolean;
}

/** Worked out at its turn, from the state that the changes before it have left. */
export type Change = (state: State) => object;

const POLL_MS = 700;
const STATE_URL = `${location.pathname}state/`;

/** Sends changes in order. One that cannot be delivered waits, with those behind it, until `send` is called. */
export class Store {
  state: State = { lists: {}, outlines: [], tracks: [], maps: [], is_busy: false };
  /** Each with the stroke that it will save, to be shown meanwhile. */
  readonly waiting: { change: Change; stroke?: Polygon }[] = [];
  failure?: Failure;
  refusal = "";
  hasSaved = false;
  onChange = () => {};
  private isSending = false;
  private timer?: number;

  add(change: Change, stroke?: Polygon): void {
    this.refusal = "";
    this.waiting.push({ change, stroke });
    this.onChange();
    void this.send();
  }

  refuse(message: string): void {
    this.refusal = message;
    this.hasSaved = false;
    this.onChange();
  }

  /** With nothing waiting, it fetches the state. */
  async send(): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    clearTimeout(this.timer);
    const [next] = this.waiting;
    let isStale = false;
    try {
      this.state = next ? await post(STATE_URL, next.change(this.state), false) : await get(STATE_URL);
      this.failure = undefined;
      this.hasSaved ||= next !== undefined;
    } catch (error) {
      const failure = explained(error);
      isStale = next !== undefined && ["refused", "closed"].includes(failure.kind);
      this.failure = isStale ? undefined : failure;
      if (isStale) this.refuse(failure.message);
    }
    if (next && !this.failure) this.waiting.shift();
    this.isSending = false;
    this.onChange();
    if (this.failure) return;
    if (this.waiting.length || isStale) await this.send();
    else if (this.state.is_busy) this.timer = setTimeout(() => void this.send(), POLL_MS);
  }
}

export function fetchOverlay(model: number): Promise<OverlayData> {
  return get(`${location.pathname}maps/${model}/`);
}

export function explained(error: unknown): Failure {
  const failure = Failure.of(error);
  return failure.kind === "closed" ? new Failure("closed", "Someone has removed that meanwhile.") : failure;
}

async function get<Reply>(url: string): Promise<Reply> {
  return (await request(url, {})).json();
}
