/** One sitting: it opens a case, keeps its images and its answer together, and moves on to the next. */

import { SEQUENCES, summary } from "./answer/answer";
import { reasonField, showBriefing, showFeedback } from "./answer/briefing";
import { Clock } from "./answer/clock";
import { Draft } from "./answer/draft";
import type { AnswerForm } from "./answer/form";
import { element, find, leaveField, write } from "./dom";
import { type CaseEntry, Failure, type Feedback, type Outcome, type Revision, sittingData } from "./server";
import { locate } from "./viewer/navigation";
import type { Viewer } from "./viewer/viewer";
import type { Case, Worklist } from "./worklist";

/** Long enough for the open case to be painted first. */
const PREFETCH_AFTER_MS = 300;

export class Sitting {
  private entry: CaseEntry;
  private current?: Case & { draft: Draft; clock: Clock };
  /** Why the case itself, or the viewer, did not load. */
  private failure?: Failure;
  private isBusy = false;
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
    find("#move-on").addEventListener("click", () => void this.finish());
    addEventListener("online", () => this.retry());
    document.addEventListener("visibilitychange", () =>
      document.hidden ? void this.current?.draft.flush() : this.retry(),
    );
    addEventListener("beforeunload", (event) => {
      this.current?.draft.leave();
      if (this.current?.draft.failure) event.preventDefault();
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
    this.close();
    if (!entry) return location.assign(find<HTMLAnchorElement>("#worklist").href);
    this.entry = entry;
    history.replaceState(null, "", entry.url);
    write(find("#case-name"), `Case ${entry.position} of ${sittingData.total}`);
    find<HTMLProgressElement>("#progress").value = this.worklist.read;
    try {
      this.show(await this.worklist.take(entry));
    } catch (error) {
      this.failure = Failure.of(error);
      if (this.failure.kind === "submitted") return this.finish();
    }
    this.isBusy = false;
    this.update();
  }

  private close(): void {
    const { current } = this;
    current?.exam.close();
    current?.draft.close();
    current?.clock.stop();
    clearTimeout(this.prefetchTimer);
    this.current = this.failure = this.outcome = this.prefetchTimer = undefined;
    this.isBusy = true;
    leaveField();
    find("#clinical").replaceChildren();
    find("#refusal").hidden = true;
    showBriefing(undefined);
    this.viewer.open(undefined);
  }

  private show(opened: Case): void {
    const { entry, data, exam, heat } = opened;
    const draft = new Draft(entry.url, data.revision, data.first_look);
    this.current = { ...opened, draft, clock: new Clock(entry.url, draft.writer) };
    draft.onStatus = () => this.update();
    draft.onChange = () => (find("#refusal").hidden = true);
    find("#clinical").replaceChildren(
      ...data.clinical.flatMap(([name, value]) => [element("dt", name), element("dd", value)]),
    );
    showBriefing(data);
    this.viewer.open(exam);
    this.viewer.heat = heat;
    if (!sittingData.marks_lesions)
      this.viewer.marks = [{ position: exam.opening, label: "", isCurrent: true }];
    this.showAnswer();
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
    const { draft, clock } = this.current!;
    this.isBusy = true;
    this.update();
    let outcome: Outcome;
    try {
      outcome = await draft.submit({ active_ms: clock.tick(), reason: reasonField?.value });
    } catch (error) {
      const failure = Failure.of(error);
      this.isBusy = false;
      this.update();
      if (draft.failure === failure) return;
      const refusal = find("#refusal");
      refusal.hidden = false;
      write(refusal, failure.kind === "refused" ? failure.message : `Not submitted. ${failure.message}`);
      if (failure.kind === "signed-out") refusal.append(" ", signInLink(), ", and submit again.");
      return this.form.rows.advance(null, true);
    }
    if (!outcome.feedback) return this.finish(outcome.released);
    this.outcome = outcome;
    this.reveal(outcome.feedback);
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
    find("#refusal").hidden = true;
    showFeedback(feedback);
    viewer.draw();
  }

  private finish(released: CaseEntry[] = []): Promise<void> {
    this.current?.draft.discard();
    this.worklist.finish(this.entry, released);
    return this.open(this.worklist.after(this.entry));
  }

  private async skip(): Promise<void> {
    const { current } = this;
    this.isBusy = true;
    this.update();
    current?.clock.report(current.clock.tick());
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
    find<HTMLButtonElement>("#submit").disabled =
      !this.outcome && (!this.form.isEditable || images !== "ready");
    const next = this.worklist.after(this.entry);
    find<HTMLButtonElement>("#skip").disabled = isBusy || !next;
    this.showSaving(imagesFailure);

    if (viewer.isShown) current?.clock.start();
    if (images === "ready" && next)
      this.prefetchTimer ??= setTimeout(() => this.worklist.prefetch(next), PREFETCH_AFTER_MS);
    if (draft?.failure?.latest && !isBusy) this.askWhichStands(draft, draft.failure.latest);
  }

  private showSaving(imagesFailure: Failure | undefined): void {
    const draft = this.current?.draft;
    const state =
      !draft || draft.isBlank ? "" : draft.failure ? "Not saved" : draft.isSaved ? "Saved" : "Saving…";
    const saved = find("#saved");
    write(saved, state);
    saved.classList.toggle("good", state === "Saved");
    saved.classList.toggle("bad", state === "Not saved");

    const failure = draft?.failure ?? imagesFailure;
    find("#trouble").hidden = !failure || failure.kind === "conflict";
    if (!failure) return;
    const isGone = failure.kind === "submitted";
    const outcome = draft?.failure
      ? "Your answer is kept on this computer, and will be sent."
      : "This case cannot be submitted without its images.";
    write(find("#trouble-text"), isGone ? failure.message : `${failure.message} ${outcome}`);
    find("#sign-in").hidden = failure.kind !== "signed-out";
    find("#retry").hidden = isGone;
    find("#move-on").hidden = !isGone;
  }

  private askWhichStands(draft: Draft, latest: Revision): void {
    const dialog = find<HTMLDialogElement>("#conflict");
    if (dialog.open) return;
    write(find("#conflict-mine"), summary(draft.answer));
    write(find("#conflict-theirs"), summary(latest.answer));
    find("form", dialog).onsubmit = ({ submitter }) => {
      if ((submitter as HTMLButtonElement).value === "mine") return draft.keepMine(latest);
      draft.takeTheirs(latest);
      this.showAnswer();
    };
    // Escape closes it without a choice, and so it opens again.
    dialog.onclose = () => this.update();
    dialog.showModal();
  }
}

function signInLink(): HTMLElement {
  const { href, target, text } = find<HTMLAnchorElement>("#sign-in");
  return Object.assign(element("a", text), { href, target });
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
