/** The lists beside the images, and what their buttons do. */

import { find, findAll, write } from "../workstation/dom";
import type { Lattice } from "../workstation/images/lattice";
import { minus, moved, type Vector } from "../workstation/images/vector";
import type { Mark } from "../workstation/viewer/drawing";
import { Heat } from "../workstation/viewer/heat";
import { locate } from "../workstation/viewer/navigation";
import type { Viewer } from "../workstation/viewer/viewer";
import { type ExamMap, explained, fetchOverlay, type Store } from "./api";
import { sketch } from "./sketch";
import { Outlining, Placing, type Task } from "./tasks";

const PEAKS_SHOWN = 3;

export class Panel {
  private task?: Task;
  /** The model whose map is wanted, and the map that the viewer has or is getting. */
  private mapped?: number;
  private shownMap?: ExamMap;
  private readonly lists = new Map<string, string>();

  constructor(
    private readonly viewer: Viewer,
    private readonly store: Store,
    private readonly t2: Lattice,
    private readonly findings: Mark[],
  ) {
    viewer.sketch = (pane) => sketch(pane, t2, store, this.task);
    viewer.listeners.push(() => this.showStatus());
    store.onChange = () => this.show();
    find("#panel").addEventListener("click", ({ target }) => {
      const button = (target as Element).closest<HTMLElement>("[data-do]");
      if (button && (!button.dataset.confirm || confirm(button.dataset.confirm))) this.press(button);
    });
    for (const tool of findAll("#tools [data-tool]")) tool.addEventListener("click", () => this.begin());
  }

  private press(button: HTMLElement): void {
    const { store, viewer, task } = this;
    const action = button.dataset.do!;
    const row = button.closest("li")?.dataset ?? {};
    const outline = store.state.outlines.find(({ key }) => key === row.outline)!;
    const track = store.state.tracks.find(({ id }) => String(id) === row.track);
    const model = () => Number(row.model ?? document.querySelector<HTMLSelectElement>("#model")?.value) || null;
    const send = (more = {}) => {
      const request = { action, outline: outline?.key, track: track?.id, model: model(), ...more };
      this.begin();
      store.add(() => request);
    };
    const actions: Record<string, () => void> = {
      "find-outline": () => this.goTo(outline.position_lps_mm),
      "find-track": () => this.goTo(middle(track!.points)),
      draw: () => {
        if (outline.kind === "lesion") this.goTo(outline.position_lps_mm);
        this.begin(new Outlining(outline, this.t2, store));
      },
      "place-track": () => this.begin(new Placing(track, (ends) => send({ ends }))),
      undo: () => (task as Outlining).undo(),
      clear: () => (task as Outlining).clear(viewer.active),
      stop: () => this.begin(),
      retry: () => {
        viewer.load();
        void store.send();
      },
      "toggle-map": () => (this.mapped = this.mapped === model() ? undefined : model()!),
      map: () => {
        this.mapped = model()!;
        send();
      },
    };
    store.refusal = "";
    (actions[action] ?? send)();
    this.show();
  }

  private goTo(position: Vector | null): void {
    if (position) locate(this.viewer.filled, position);
  }

  private begin(task?: Task): void {
    const { viewer } = this;
    this.task = task;
    viewer.pen = task instanceof Outlining ? task : undefined;
    viewer.onPick = undefined;
    if (task instanceof Placing) {
      viewer.onPick = (position) => {
        task.pick(position);
        this.show();
      };
    }
    if (task) viewer.showsOverlays = true;
    this.show();
  }

  private show(): void {
    const { task, store } = this;
    for (const [id, html] of Object.entries(store.state.lists)) {
      // An unchanged list keeps its focus.
      if (this.lists.get(id) !== html) find(`#${id}`).innerHTML = html;
      this.lists.set(id, html);
    }
    const outlining = task instanceof Outlining ? task : undefined;
    for (const row of findAll("[data-outline]"))
      row.classList.toggle("current", row.dataset.outline === outlining?.outline.key);
    find("#task").hidden = !task;
    write(find("#task-name"), task?.name ?? "");
    write(find("#task-hint"), task?.hint ?? "");
    for (const button of findAll(".of-outline")) button.hidden = !outlining;
    find<HTMLButtonElement>("[data-do=undo]").disabled = !outlining?.canUndo;
    this.showMap();
    this.viewer.draw();
  }

  private showMap(): void {
    const { viewer, mapped } = this;
    const map = this.store.state.maps.find(({ model }) => model === mapped);
    for (const button of findAll("[data-do=toggle-map]"))
      button.ariaPressed = String(button.closest("li")!.dataset.model === String(mapped));
    find("#aid-legend").hidden = !map;
    const peaks = [...(map?.marks ?? [])].sort((a, b) => b[3] - a[3]).slice(0, PEAKS_SHOWN);
    const marks = peaks.map(([l, p, s, score]): Mark => ({
      position: [l, p, s],
      label: score.toFixed(2),
      isCurrent: true,
    }));
    viewer.marks = map ? marks : this.findings;
    if (map?.job === this.shownMap?.job) return;
    this.shownMap = map;
    viewer.heat = undefined;
    if (map) void this.loadMap(map, marks[0]?.position);
  }

  private async loadMap(map: ExamMap, peak?: Vector): Promise<void> {
    try {
      const heat = await Heat.of(await fetchOverlay(map.model));
      if (this.shownMap !== map) return;
      this.viewer.heat = heat;
      if (!this.task) this.goTo(peak ?? null);
      this.viewer.draw();
    } catch (error) {
      this.mapped = undefined;
      this.store.refuse(`The map did not load. ${explained(error).message}`);
    }
  }

  private showStatus(): void {
    const { viewer, store } = this;
    document.body.dataset.images = viewer.failure ? "failed" : viewer.isComplete ? "ready" : "loading";
    const isWaiting = store.waiting.length > 0;
    const saved = find("#saved");
    write(saved, isWaiting ? (store.failure ? "Not saved" : "Saving…") : store.hasSaved ? "Saved" : "");
    saved.className = isWaiting ? (store.failure ? "bad" : "") : store.hasSaved ? "good" : "";
    find("#refusal").hidden = !store.refusal;
    write(find("#refusal"), store.refusal);
    const failure = store.failure ?? (viewer.failure && explained(viewer.failure));
    find("#trouble").hidden = !failure;
    write(find("#trouble-text"), `${failure?.message} ${isWaiting ? "Your changes wait in this tab." : ""}`);
    find("#sign-in").hidden = failure?.kind !== "signed-out";
  }
}

function middle([start, end = start]: Vector[]): Vector {
  return moved(start, minus(end, start), 0.5);
}
