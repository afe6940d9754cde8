/** Keeps a second press of Enter from passing what the first one brought up, before it has been seen. */

const PAUSE_MS = 700;

export class Pause {
  isOn = false;
  private timer?: number;

  constructor(private readonly onEnd: () => void) {}

  set(isOn: boolean): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.isOn = isOn;
  }

  /** Call once there is something to see. */
  run(): void {
    if (!this.isOn) return;
    this.timer ??= setTimeout(() => {
      this.isOn = false;
      this.onEnd();
    }, PAUSE_MS);
  }
}
