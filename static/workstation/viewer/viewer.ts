/** The panes of the open case, and the state that they share. Whoever changes that calls `draw`. */

import { find, write } from "../dom";
import type { Exam } from "../images/exam";
import type { Point, Vector } from "../images/vector";
import type { Volume } from "../images/volume";
import type { Failure } from "../server";
import { drawCurve } from "./curve";
import { drawScene, type Mark } from "./drawing";
import { drawHeat, type Heat } from "./heat";
import { ALL_PANES, paneCount, togglePaneCount } from "./layout";
import type { Measurement } from "./measurements";
import { locate } from "./navigation";
import { listSeries, writeNotes, writeProbe, writeSeries } from "./notes";
import { Pane, type View } from "./pane";

export type Tool = "window" | "pan" | "zoom" | "ruler" | "ellipse";

export interface Pen {
  move(pane: Pane, from: Point, to: Point): void;
  lift(): void;
}

const OPENING_FIELD_MM = 100;

export class Viewer {
  readonly panes = Array.from({ length: ALL_PANES }, () => new Pane());
  exam?: Exam;
  active = this.panes[0];
  tool: Tool = "window";
  isLinked = true;
  isEnlarged = false;
  showsOverlays = true;
  showsCrosshair = false;
  showsCurve = false;
  marks: Mark[] = [];
  heat?: Heat;
  measurements: Measurement[] = [];
  hover?: { pane: Pane; point: Point };
  /** While set, it takes the next click. */
  onPick?: (position: Vector) => void;
  /** While set, it takes each drag in place of the tool. */
  pen?: Pen;
  /** Further shapes to draw over a pane's slice. */
  sketch?: (pane: Pane) => SVGElement[];
  readonly listeners: (() => void)[] = [];
  private readonly grid = find("#panes");
  /** Each pane's state since the last `draw`, so that a slice that arrives out of sight costs nothing. */
  private readonly states = new Map<Pane, string>();

  constructor() {
    this.grid.append(...this.panes.map((pane) => pane.element));
    this.layOut();
    new ResizeObserver(() => this.measure()).observe(this.grid);
  }

  /** Once this resolves, the panes can be painted. */
  async start(): Promise<void> {
    const { Surface } = await import("./cornerstone");
    for (const pane of this.panes) {
      pane.surface = new Surface(pane.area, () => {
        if (pane.isDrawn) return;
        pane.noteDrawn();
        this.onArrival();
      });
    }
    this.draw();
  }

  get filled(): Pane[] {
    return this.panes.filter((pane) => pane.volume);
  }

  get laidOut(): Pane[] {
    return this.panes.slice(0, paneCount());
  }

  /** The series that a reader must have had before scoring: those of the opening, and those now shown. */
  get needed(): Volume[] {
    const shown = this.laidOut.flatMap((pane) => pane.volume ?? []);
    return this.exam ? [...new Set([...this.exam.hanging.slice(0, paneCount()), ...shown])] : [];
  }

  get isShown(): boolean {
    return this.panes.some((pane) => pane.isDrawn);
  }

  get isComplete(): boolean {
    return this.isShown && this.needed.every((volume) => volume.isComplete);
  }

  get failure(): Failure | undefined {
    return this.needed.find((volume) => volume.failure)?.failure;
  }

  /** The panes that move with this one. */
  group(leader: Pane): Pane[] {
    return this.isLinked ? this.filled : [leader];
  }

  /** With no exam, the panes go blank at once. */
  open(exam: Exam | undefined): void {
    this.exam = exam;
    this.marks = [];
    this.showsCurve = false;
    this.onPick = this.heat = undefined;
    for (const pane of this.panes) pane.clear();
    if (exam) {
      exam.onChange = () => this.onArrival();
      for (const pane of this.panes) listSeries(pane, exam);
    }
    this.reset();
  }

  reset(): void {
    const { exam } = this;
    if (exam) {
      const view = { anchor: exam.opening, centre: exam.openingCentre(), fieldMm: OPENING_FIELD_MM };
      this.panes.forEach((pane, index) => Object.assign(pane, { volume: exam.hanging[index], view }));
      exam.resetWindows();
    }
    this.measurements = [];
    this.active = this.panes[0];
    this.showsCrosshair = this.isEnlarged = false;
    this.showsOverlays = this.isLinked = true;
    this.load();
    this.layOut();
  }

  /** Starts whatever is needed and is not loading, failed series included. */
  load(): void {
    for (const volume of this.needed) void volume.load();
    if (this.showsCurve) void this.exam?.loadSteps("dce");
  }

  show(pane: Pane, volume: Volume): void {
    const { plane } = volume.lattice;
    if (pane.volume?.lattice.plane !== plane) pane.view = this.viewOfPlane(pane, plane);
    pane.volume = volume;
    this.load();
    this.draw();
  }

  locate(position: Vector): void {
    locate(this.filled, position);
    this.showsCrosshair = true;
    this.draw();
  }

  toggleSixPanes(): void {
    togglePaneCount();
    this.isEnlarged = false;
    if (!this.laidOut.includes(this.active)) this.active = this.panes[0];
    this.load();
    this.layOut();
  }

  layOut(): void {
    const visible = this.isEnlarged ? [this.active] : this.laidOut;
    for (const pane of this.panes) pane.element.hidden = !visible.includes(pane);
    if (this.grid.dataset.panes === String(visible.length)) return this.draw();
    this.grid.dataset.panes = String(visible.length);
    this.measure();
  }

  private measure(): void {
    // One size, so one scale, for all; and a multiple of 4 is whole device pixels at the usual densities.
    const { width, height } = this.active.element.getBoundingClientRect();
    const size = [width, height].map((side) => Math.max(4, Math.ceil(side / 4) * 4)) as Point;
    for (const pane of this.panes) pane.resize(size);
    this.draw();
  }

  draw(): void {
    this.states.clear();
    this.grid.classList.toggle("bare", !this.showsOverlays);
    this.grid.dataset.tool = this.onPick || this.pen ? "pick" : this.tool;
    this.onArrival();
  }

  /** Only what follows the pointer. */
  drawProbes(): void {
    const { hover, exam } = this;
    const pointed = hover?.pane.volume ? hover.pane.toPatient(hover.point) : undefined;
    for (const pane of this.filled.filter((pane) => !pane.element.hidden)) {
      writeProbe(pane, (pane === hover?.pane && pointed) || pane.crosshair);
      const hasCurve = this.showsCurve && pane.volume!.series.role === "dce";
      pane.element.classList.toggle("has-curve", hasCurve);
      if (hasCurve)
        drawCurve(find(".curve", pane.element), exam!.steps("dce"), pane.volume!, pointed ?? pane.crosshair);
    }
  }

  private onArrival(): void {
    let hasChanged = this.showsCurve;
    // Painting reads the layout, so all of it comes before any change to the page.
    const painted = this.panes
      .filter((pane) => !pane.element.hidden)
      .map((pane) => [pane, ...this.paint(pane)] as const);
    for (const [pane, state, message] of painted) {
      if (this.states.get(pane) === state) continue;
      hasChanged = true;
      this.states.set(pane, state);
      pane.element.dataset.state = state;
      pane.element.classList.toggle("active", pane === this.active);
      pane.element.classList.toggle("drawn", pane.isDrawn);
      write(find(".message", pane.element), message);
      if (this.exam) writeSeries(pane, this.exam);
      if (state === "shown") this.annotate(pane);
    }
    if (hasChanged) this.drawProbes();
    for (const listener of this.listeners) listener();
  }

  private paint(pane: Pane): [state: string, message: string] {
    const { exam } = this;
    if (!exam) return ["closed", ""];
    if (!pane.volume) return ["empty", "This exam has no other series."];
    if (pane.volume.failure) return ["failed", "These images did not load."];
    if (!pane.isInside) return ["outside", "This series does not reach this position."];
    if (!pane.paint(exam.window(pane.volume))) return ["loading", "Loading…"];
    return [pane.isDrawn ? "shown" : "drawing", ""];
  }

  private annotate(pane: Pane): void {
    const { plane } = pane.lattice;
    // Lines across the axial panes would cover the gland, so those get one only from the pane in use.
    const sources = plane === "axial" ? [this.active] : [this.active, ...this.laidOut];
    const others = sources.filter((other) => other.volume && other.lattice.plane !== plane);
    const references = others.filter(
      (other) => other === others.find((first) => first.lattice.plane === other.lattice.plane),
    );
    const { marks, showsCrosshair, measurements } = this;
    writeNotes(pane, this.exam!);
    drawHeat(pane, this.heat);
    drawScene(pane, { marks, showsCrosshair, measurements, references: [...new Set(references)] });
    if (this.sketch) find("svg.drawing", pane.element).append(...this.sketch(pane));
  }

  /** As a linked pane of that plane has it, if one is in sight, or else through this pane's own point. */
  private viewOfPlane(pane: Pane, plane: string): View {
    const alike = this.laidOut.find((other) => other !== pane && other.volume?.lattice.plane === plane);
    return this.isLinked && alike ? alike.view : pane.view;
  }
}
