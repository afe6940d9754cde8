/** What the toolbar, the keys and the panes' own controls do to the viewer. */

import { find, findAll, leaveField } from "../dom";
import { clamp, moved, type Point } from "../images/vector";
import { ALL_PANES, paneCount } from "./layout";
import type { Measurement } from "./measurements";
import { scroll, zoom } from "./navigation";
import type { Pane } from "./pane";
import type { Tool, Viewer } from "./viewer";

const ZOOM_STEP = 1.2;
const WINDOW_STEP = 0.05;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Commands {
  /** The ruler whose far end follows the crosshair. */
  private openRuler?: Measurement;

  constructor(private readonly viewer: Viewer) {
    const actions: Record<string, () => void> = {
      link: () => this.toggleLink(),
      overlays: () => (viewer.showsOverlays = !viewer.showsOverlays),
      curve: () => this.toggleCurve(),
      layout: () => viewer.toggleSixPanes(),
      enlarge: () => this.toggleEnlarged(),
      reset: () => viewer.reset(),
      help: () => find<HTMLDialogElement>("#help").showModal(),
    };
    for (const button of findAll("#tools button")) {
      button.addEventListener("click", () => {
        const { tool, action } = button.dataset;
        if (tool) viewer.tool = tool as Tool;
        else actions[action!]();
        viewer.draw();
      });
    }
    for (const pane of viewer.panes) this.bindControls(pane);
    viewer.listeners.push(() => this.showToolbar());
  }

  /** Says whether the key was one of the viewer's. */
  press({ key, shiftKey }: KeyboardEvent): boolean {
    const { viewer } = this;
    const pane = viewer.active;
    if (!pane.volume) return false;
    const zoomBy = (factor: number) => zoom(viewer.group(pane), pane, factor, pane.crosshair);
    const commands: Record<string, () => unknown> = {
      ArrowUp: () => scroll(viewer.group(pane), pane, 1),
      ArrowDown: () => scroll(viewer.group(pane), pane, -1),
      ArrowLeft: () => this.step(pane, -1),
      ArrowRight: () => this.step(pane, 1),
      "+": () => zoomBy(ZOOM_STEP),
      "=": () => zoomBy(ZOOM_STEP),
      "-": () => zoomBy(1 / ZOOM_STEP),
      "[": () => this.adjustWindow(pane, 0, -WINDOW_STEP),
      "]": () => this.adjustWindow(pane, 0, WINDOW_STEP),
      "{": () => this.adjustWindow(pane, -2 * WINDOW_STEP, 0),
      "}": () => this.adjustWindow(pane, 2 * WINDOW_STEP, 0),
      " ": () => this.activateNext(),
      v: () => this.showNextSeries(pane),
      d: () => this.toggleRuler(pane),
      Delete: () => viewer.measurements.pop(),
    };
    const command =
      shiftKey && ARROWS[key]
        ? () => this.moveCrosshair(pane, ARROWS[key])
        : (commands[key] ?? commands[key.toLowerCase()]);
    if (!command) return false;
    viewer.hover = undefined;
    command();
    viewer.draw();
    return true;
  }

  /** To another b-value, phase or repeat. The rest then load, as the reader will want them next. */
  step(pane: Pane, by: number): void {
    const { role } = pane.volume!.series;
    const steps = this.viewer.exam!.steps(role);
    this.viewer.show(pane, steps[clamp(steps.indexOf(pane.volume!) + by, 0, steps.length - 1)]);
    void this.viewer.exam!.loadSteps(role);
  }

  /** Both are shares of the present width. */
  adjustWindow(pane: Pane, widen: number, raise: number): void {
    const exam = this.viewer.exam!;
    const window = exam.window(pane.volume!);
    if (!window) return;
    const width = window.high - window.low;
    const level = (window.high + window.low) / 2 + raise * width;
    const half = Math.max((width * Math.exp(widen)) / 2, Math.abs(level) * 1e-4);
    exam.setWindow(pane.volume!, { low: level - half, high: level + half });
  }

  toggleEnlarged(): void {
    this.viewer.isEnlarged = !this.viewer.isEnlarged;
    this.viewer.layOut();
  }

  private bindControls(pane: Pane): void {
    const select = find<HTMLSelectElement>("select", pane.element);
    select.addEventListener("change", () => {
      this.viewer.active = pane;
      this.viewer.show(pane, this.viewer.exam!.hanging[select.selectedIndex]);
      leaveField();
    });
    for (const button of findAll("[data-step]", pane.element)) {
      button.addEventListener("click", () => this.step(pane, Number(button.dataset.step)));
    }
  }

  private showToolbar(): void {
    const { tool, isLinked, showsOverlays, showsCurve, isEnlarged, exam } = this.viewer;
    const pressed: Record<string, boolean> = {
      link: isLinked,
      overlays: showsOverlays,
      curve: showsCurve,
      layout: paneCount() === ALL_PANES,
      enlarge: isEnlarged,
    };
    for (const button of findAll<HTMLButtonElement>("#tools button")) {
      const isPressed = button.dataset.tool ? button.dataset.tool === tool : pressed[button.dataset.action!];
      if (isPressed !== undefined && button.ariaPressed !== String(isPressed))
        button.ariaPressed = String(isPressed);
      if (button.dataset.action === "curve") button.disabled = (exam?.steps("dce").length ?? 0) < 2;
    }
  }

  private toggleLink(): void {
    const { viewer } = this;
    viewer.isLinked = !viewer.isLinked;
    if (viewer.isLinked) for (const pane of viewer.panes) pane.view = viewer.active.view;
  }

  private toggleCurve(): void {
    const { viewer } = this;
    viewer.showsCurve = !viewer.showsCurve;
    if (viewer.showsCurve && !viewer.laidOut.some((pane) => pane.volume?.series.role === "dce")) {
      viewer.show(
        viewer.active,
        viewer.exam!.hanging.find(({ series }) => series.role === "dce")!,
      );
    }
    viewer.load();
  }

  private activateNext(): void {
    const panes = this.viewer.laidOut.filter((pane) => pane.volume);
    this.viewer.active = panes[(panes.indexOf(this.viewer.active) + 1) % panes.length];
    this.viewer.layOut();
  }

  private showNextSeries(pane: Pane): void {
    const { hanging } = this.viewer.exam!;
    const shown = hanging.findIndex(({ series }) => series.role === pane.volume!.series.role);
    this.viewer.show(pane, hanging[(shown + 1) % hanging.length]);
  }

  private moveCrosshair(pane: Pane, [x, y]: Point): void {
    this.viewer.locate(moved(moved(pane.crosshair, pane.lattice.right, x), pane.lattice.down, y));
    const ruler = this.openRuler;
    if (ruler && ruler.volume === pane.volume && ruler.slice === pane.slice) ruler.ends[1] = pane.crosshair;
  }

  private toggleRuler(pane: Pane): void {
    const { viewer } = this;
    if (this.openRuler && viewer.measurements.includes(this.openRuler)) {
      this.openRuler = undefined;
    } else {
      this.openRuler = {
        kind: "ruler",
        volume: pane.volume!,
        slice: pane.slice,
        ends: [pane.crosshair, pane.crosshair],
      };
      viewer.measurements.push(this.openRuler);
      viewer.showsCrosshair = viewer.showsOverlays = true;
    }
  }
}
