/** Active reading time: from when the images show, without idle spells or time in a hidden tab. */

import { post } from "../server";

/** A longer wait between two actions is a break, and none of it counts. */
const IDLE_MS = 60_000;
const REPORT_MS = 15_000;
const ACTIONS = ["pointermove", "pointerdown", "wheel", "keydown"];

export class Clock {
  private totalMs = 0;
  private reportedMs = 0;
  /** When the reader last acted; undefined while the clock stands. */
  private since?: number;
  /** Set while it runs. */
  private aborter?: AbortController;
  private timer?: number;

  constructor(
    private readonly caseUrl: string,
    private readonly writer: string,
  ) {}

  start(): void {
    if (this.aborter) return;
    this.aborter = new AbortController();
    const options = { signal: this.aborter.signal, capture: true, passive: true };
    for (const action of ACTIONS) addEventListener(action, () => this.tick(), options);
    document.addEventListener("visibilitychange", () => this.report(this.tick()), options);
    this.timer = setInterval(() => this.report(Math.round(this.totalMs)), REPORT_MS);
    this.tick();
  }

  /** Counts up to now, and gives the total in milliseconds. */
  tick(): number {
    const now = performance.now();
    if (this.since !== undefined && now - this.since <= IDLE_MS) this.totalMs += now - this.since;
    this.since = this.aborter && !document.hidden ? now : undefined;
    return Math.round(this.totalMs);
  }

  report(activeMs: number): void {
    if (activeMs === this.reportedMs) return;
    post(`${this.caseUrl}time/`, { writer: this.writer, active_ms: activeMs }).then(
      () => (this.reportedMs = activeMs),
      // The next report, or the submission, carries this time too.
      () => {},
    );
  }

  /** A later start goes on from the same total. */
  stop(): void {
    this.aborter?.abort();
    this.aborter = this.since = undefined;
    clearInterval(this.timer);
  }
}
