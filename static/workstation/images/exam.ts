/** The series of one case, and which of them it opens on. */

import type { CaseData } from "../server";
import { dot, length, minus, moved, type Vector } from "./vector";
import { Volume } from "./volume";
import { openingWindow, type Window } from "./windows";

/** For each pane, the roles that it takes by preference. */
const HANGING = [["t2_axial"], ["dwi"], ["adc"], ["dce", "ktrans"], ["t2_sagittal"], ["t2_coronal"]];
const FINDING_OFF_CENTRE_MM = 18;

export class Exam {
  readonly volumes: Volume[];
  /** The preferred series of each role, in the order of the panes. */
  readonly hanging: Volume[];
  readonly opening: Vector;
  onChange = () => {};
  private readonly aborter = new AbortController();
  private readonly windows = new Map<Volume, Window>();
  /** Apart from the reader's own, so that what was worked out ahead outlasts a reset. */
  private readonly openingWindows = new Map<Volume, Window | undefined>();

  constructor(caseUrl: string, data: Pick<CaseData, "opening_lps_mm" | "series">) {
    this.opening = data.opening_lps_mm;
    this.volumes = data.series.map(
      (series, index) =>
        new Volume(series, `${caseUrl}volumes/${index}/`, this.aborter.signal, () => this.onChange()),
    );
    const first = HANGING.map((roles) => roles.map((role) => this.preferred(role)).find(Boolean));
    const ordered = [...first, ...HANGING.flat().map((role) => this.preferred(role))];
    this.hanging = [...new Set(ordered)].filter((volume) => volume !== undefined);
  }

  /** The b-values, phases or repeats of one role, in the order that a reader steps through them. */
  steps(role: string): Volume[] {
    const volumes = this.volumes.filter((volume) => volume.series.role === role);
    return role === "dwi"
      ? volumes.sort((a, b) => (a.series.b_value ?? 0) - (b.series.b_value ?? 0))
      : volumes;
  }

  /** The middle of the axial T2, where the gland is, or as near it as keeps the opening point well in view. */
  openingCentre(): Vector {
    const { lattice } = this.hanging[0];
    const { columns, rows, spacing, normal } = lattice;
    const middle = lattice.position([((columns - 1) * spacing[0]) / 2, ((rows - 1) * spacing[1]) / 2], 0);
    const offset = minus(middle, this.opening);
    const inPlane = moved(offset, normal, -dot(offset, normal));
    return moved(this.opening, inPlane, Math.min(1, FINDING_OFF_CENTRE_MM / length(inPlane)));
  }

  /** Loads one after another, which leaves connections free for the answer. */
  async loadSteps(role: string): Promise<void> {
    for (const volume of this.steps(role)) {
      await volume.load();
      if (volume.failure) return;
    }
  }

  window(volume: Volume): Window | undefined {
    const owner = this.windowOwner(volume);
    if (!this.openingWindows.get(owner)) this.openingWindows.set(owner, openingWindow(owner, this.opening));
    return this.windows.get(owner) ?? this.openingWindows.get(owner);
  }

  setWindow(volume: Volume, window: Window): void {
    this.windows.set(this.windowOwner(volume), window);
  }

  resetWindows(): void {
    this.windows.clear();
  }

  close(): void {
    this.onChange = () => {};
    this.aborter.abort();
  }

  private preferred(role: string): Volume | undefined {
    const steps = this.steps(role);
    return steps.find((volume) => volume.series.is_preferred) ?? steps[0];
  }

  /** All phases share a window, or enhancement could not be seen. */
  private windowOwner(volume: Volume): Volume {
    return volume.series.role === "dce" ? this.preferred("dce")! : volume;
  }
}
