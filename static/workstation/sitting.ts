/** One sitting: it opens a case, keeps its images and its answer together, and moves on to the next. */

import { SEQUENCES } from "./answer/answer";
import { reasonField, showBriefing, showFeedback } from "./answer/briefing";
import { Clock } from "./answer/clock";
import { Draft } from "./answer/draft";
import type { AnswerForm } from "./answer/form";
import { element, find, leaveField, write } from "./dom";
import { askWhichStands, showRefusal, showSaving, showTrouble } from "./notices";
import { Pause } from "./pause";
import { type CaseEntry, Failure, type Feedback, type Outcome, sittingData } from "./server";
import { locate } from "./viewer/navigation";
import type { Viewer } from "./viewer/viewer";
import type { Case, Worklist } from "./worklist";

/** Long enough for the open case to be painted first. */
const PREFETCH_AFTER_MS = 300;

type Opened = Case & { draft: Draft; clock: Clock };

export class Sitting {
  private entry: CaseEntry;
  private current?: Opened;
  /** The case before the current one, until the server has confirmed its submission. */
  private awaited?: Opened;
  /** Why the case itself, or the viewer, did not load. */
  private failure?: Failure;
  private isBusy = false;
  private isSubmitting = false;
  private readonly pause = new Pause(() => this.update());
  /** Of a training case, while its feedback shows. */
  private outcome?: Outcome;
  private prefetchTimer?: number;

  constructor(
    private readonly worklist: Worklist,
    private readonly viewer: Viewer,
    private readonly form: AnswerForm,
  ) {
    this.entry = worklist.first;
    viewer.listeners.push(() => this.update());
    form.element.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.submit();
    });
    // The second half of a double click would otherwise land on the next case.
    find("footer").addEventListener("click", (event) => event.detail > 1 && swallow(event), {
      capture: true,
    });
    find("#skip").addEventListener("click", () => void this.skip());
    find("#retry").addEventListener("click", () => this.retry());
    find("#move-on").addEventListener("click", () => this.moveOn());
    addEventListener("online", () => this.retry());
    document.addEventListener("visibilitychange", () =>
      document.hidden ? void this.current?.draft.flush() : this.retry(),
    );
    addEventListener("beforeunload", (event) => {
      const draft = (this.awaited ?? this.current)?.draft;
      draft?.leave();
      const isUnsaved = draft?.failure && draft.failure.kind !== "submitted";
      if (isUnsaved || this.isSubmitting) event.preventDefault();
    });
  }

  async start(): Promise<void> {
    await this.open(this.entry);
    await this.viewer.start().catch(() => {
      this.failure = new Failure("broken", "The viewer did not start. Reload the page.");
      this.update();
    });
  }

  private async open(entry: CaseEntry | undefined): Promise<void> {
    end(this.current);
    this.clear();
    if (!entry) return goToWorklist();
    this.name(entry);
    history.replaceState(null, "", entry.url);
    try {
      this.show(begin(await this.worklist.take(entry)));
    } catch (error) {
      this.failure = Failure.of(error);
      if (this.failure.kind === "submitted") return this.finish();
    }
    this.isBusy = false;
    this.update();
  }

  private clear(): void {
    this.current?.clock.stop();
    clearTimeout(this.prefetchTimer);
    this.current = this.failure = this.outcome = this.prefetchTimer = undefined;
    this.isBusy = true;
    leaveField();
    find("#clinical").replaceChildren();
    showRefusal(undefined);
    showBriefing(undefined);
    this.viewer.open(undefined);
  }

  private name(entry: CaseEntry): void {
    this.entry = entry;
    write(find("#case-name"), `Case ${entry.position} of ${sittingData.total}`);
  }

  /** Images and form change in one step. The case that goes is left as it is, and can come back. */
  private swap(opened: Opened): void {
    this.clear();
    this.name(opened.entry);
    this.show(opened);
  }

  private show(opened: Opened): void {
    const { data, exam, heat, draft } = (this.current = opened);
    draft.onStatus = () => this.update();
    draft.onChange = () => {
      showRefusal(undefined);
      this.pause.set(false);
    };
    find("#clinical").replaceChildren(
      ...data.clinical.flatMap(([name, value]) => [element("dt", name), element("dd", value)]),
    );
    showBriefing(data);
    this.viewer.open(exam);
    this.viewer.heat = heat;
    if (!sittingData.marks_lesions)
      this.viewer.marks = [{ position: exam.opening, label: "", isCurrent: true }];
    this.showAnswer();
    this.pause.set(this.form.looksComplete);
  }

  private showAnswer(): void {
    const { draft, data } = this.current!;
    this.form.open(
      draft,
      SEQUENCES.filter((sequence) => data.series.some((series) => series.sequence === sequence)),
    );
    this.viewer.draw();
  }

  private async submit(): Promise<void> {
    if (this.outcome) return this.finish(this.outcome.released);
    if (this.isBusy || !this.viewer.isComplete) return;
    const submitted = this.current!;
    const more = { active_ms: submitted.clock.tick(), reason: reasonField?.value };
    const sending = submitted.clock.afterStored(() => submitted.draft.submit(more));
    this.isBusy = this.isSubmitting = true;
    this.moveAhead(submitted);
    this.update();
    let outcome: Outcome;
    try {
      outcome = await sending.finally(() => (this.isSubmitting = false));
    } catch (error) {
      return this.refuse(submitted, Failure.of(error));
    }
    if (this.awaited) return this.confirm(submitted, outcome);
    if (!outcome.feedback) return this.finish(outcome.released);
    this.outcome = outcome;
    this.pause.set(true);
    this.reveal(outcome.feedback);
  }

  /** Shows the next case while the answer is on its way. Its form stays shut until that has been stored. */
  private moveAhead(submitted: Opened): void {
    const isExpectedToPass = this.form.looksComplete && !submitted.draft.failure;
    if (!isExpectedToPass || submitted.data.decides_next) return;
    const next = this.worklist.takeIfFetched(this.worklist.after(submitted.entry));
    if (!next) return;
    this.awaited = submitted;
    this.swap(begin(next));
  }

  private confirm(submitted: Opened, { released }: Outcome): void {
    end(submitted);
    this.worklist.finish(submitted.entry, released);
    // Only now, so that a reload meanwhile comes back to a case that was not submitted after all.
    history.replaceState(null, "", this.entry.url);
    this.awaited = undefined;
    this.isBusy = false;
    this.update();
  }

  private refuse(submitted: Opened, failure: Failure): void {
    if (this.awaited) {
      this.current!.clock.report();
      end(this.current);
      this.awaited = undefined;
      this.swap(submitted);
      this.pause.set(false);
    }
    const isShownElsewhere = submitted.draft.failure === failure;
    showRefusal(isShownElsewhere ? undefined : failure);
    this.isBusy = false;
    this.update();
    if (!isShownElsewhere) this.form.rows.advance(null, true);
  }

  private reveal(feedback: Feedback): void {
    const { viewer } = this;
    const marks = feedback.marks.map(({ position_lps_mm, label }) => ({
      position: position_lps_mm,
      label,
      isCurrent: true,
    }));
    if (marks.length) {
      viewer.marks = [...viewer.marks.map((own) => ({ ...own, isCurrent: false })), ...marks];
      locate(viewer.filled, marks[0].position);
    }
    showRefusal(undefined);
    showFeedback(feedback);
    viewer.draw();
  }

  private finish(released: CaseEntry[] = []): Promise<void> {
    this.current?.draft.discard();
    this.worklist.finish(this.entry, released);
    return this.open(this.worklist.after(this.entry));
  }

  /** From a case that another tab submitted. Only the worklist knows what that released. */
  private moveOn(): void {
    if (!this.current?.data.decides_next) return void this.finish();
    this.current.draft.discard();
    goToWorklist();
  }

  private async skip(): Promise<void> {
    const { current } = this;
    this.isBusy = true;
    this.update();
    current?.clock.report();
    await current?.draft.flush();
    await this.open(this.worklist.after(this.entry));
  }

  private retry(): void {
    if (this.isBusy) return;
    if (!this.current) return void this.open(this.entry);
    void this.current.draft.flush();
    this.viewer.load();
    this.viewer.draw();
  }

  /** Brings the page into line with the state. It runs often, and changes only what differs. */
  private update(): void {
    const { viewer, current, isBusy } = this;
    const draft = current?.draft;
    const imagesFailure = this.failure ?? viewer.failure;
    const images = imagesFailure ? "failed" : viewer.isComplete ? "ready" : "loading";
    const isGone = draft?.failure?.kind === "submitted";
    const { dataset } = document.body;
    if (dataset.images !== images) dataset.images = images;
    find("#fields").classList.toggle("closed", !current);
    this.form.isEditable = current !== undefined && !isBusy && !isGone;
    const canGoOn = this.outcome !== undefined || (this.form.isEditable && images === "ready");
    if (canGoOn) this.pause.run();
    find<HTMLButtonElement>("#submit").disabled = !canGoOn || this.pause.isOn;
    const next = this.worklist.after(this.entry);
    find<HTMLButtonElement>("#skip").disabled = isBusy || !next;
    find<HTMLProgressElement>("#progress").value = this.worklist.read;
    showSaving(draft, this.isSubmitting);
    showTrouble(draft?.failure, imagesFailure);

    if (viewer.isShown) current?.clock.start();
    if (isBusy) return;
    if (draft?.mayHaveBeenSubmittedHere) return void this.submit();
    if (images === "ready" && next)
      this.prefetchTimer ??= setTimeout(() => this.worklist.prefetch(next), PREFETCH_AFTER_MS);
    // Escape closes the question without a choice, and so it is asked again.
    const [showAnswer, update] = [() => this.showAnswer(), () => this.update()];
    if (draft?.failure?.latest) askWhichStands(draft, draft.failure.latest, showAnswer, update);
  }
}

function begin(fetched: Case): Opened {
  const { entry, data } = fetched;
  const draft = new Draft(entry.url, data.revision, data.first_look);
  return { ...fetched, draft, clock: new Clock(entry.url, draft.writer) };
}

function end(opened: Opened | undefined): void {
  opened?.exam.close();
  opened?.draft.close();
}

function goToWorklist(): void {
  location.assign(find<HTMLAnchorElement>("#worklist").href);
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
