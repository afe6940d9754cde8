/** Active reading time: from when the images show, without idle spells or time in a hidden tab. */

import { storedKeys } from "../dom";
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
    document.addEventListener("visibilitychange", () => this.report(), options);
    this.timer = setInterval(() => this.report(Math.round(this.totalMs)), REPORT_MS);
    this.tick();
    void this.sendStored();
  }

  /** Counts up to now, and gives the total in milliseconds. */
  tick(): number {
    const now = performance.now();
    if (this.since !== undefined && now - this.since <= IDLE_MS) this.totalMs += now - this.since;
    this.since = this.aborter && !document.hidden ? now : undefined;
    return Math.round(this.totalMs);
  }

  /** It stays in the browser's storage until the server has it. */
  report(activeMs = this.tick()): void {
    if (activeMs === this.reportedMs) return;
    this.reportedMs = activeMs;
    localStorage.setItem(this.storagePrefix + this.writer, String(activeMs));
    void this.sendStored();
  }

  /** A submission adds up the time that the server has, so what is stored goes first. */
  afterStored<Result>(submit: () => Promise<Result>): Promise<Result> {
    return storedKeys(this.storagePrefix).length ? this.sendStored().then(submit) : submit();
  }

  /** That of earlier openings too. What fails is tried again with the next report, or the submission. */
  private async sendStored(): Promise<void> {
    const send = async (key: string) => {
      const stored = localStorage.getItem(key);
      const writer = key.slice(this.storagePrefix.length);
      await post(`${this.caseUrl}time/`, { writer, active_ms: Number(stored) });
      if (localStorage.getItem(key) === stored) localStorage.removeItem(key);
    };
    await Promise.allSettled(storedKeys(this.storagePrefix).map(send));
  }

  /** A later start goes on from the same total. */
  stop(): void {
    this.aborter?.abort();
    this.aborter = this.since = undefined;
    clearInterval(this.timer);
  }

  private get storagePrefix(): string {
    return `time ${this.caseUrl}`;
  }
}
