/**
 * One case's answer on its way to the server. readerstudy/apps/reading/services.py is the other side.
 *
 * Each change gets the next number, and stays in the browser's storage until the server has it.
 */

import { storedKeys } from "../dom";
import { Failure, type Outcome, post, type Revision } from "../server";
import { type Answer, newAnswer } from "./answer";

const TYPING_PAUSE_MS = 250;
const RETRY_MS = 2000;

interface Unsent {
  answer: Answer;
  number: number;
  base: number;
  /** For each writer whose work this continues, the last number that it includes. */
  lineage: Record<string, number>;
  changedAt: number;
}

export class Draft {
  /** Random for each opening of the case. crypto.randomUUID would need HTTPS. */
  readonly writer = [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");
  answer: Answer;
  failure?: Failure;
  onChange = () => {};
  onStatus = () => {};
  private base: number;
  private lineage: Record<string, number> = {};
  private lastNumber: number;
  /** The number of the change that the server has yet to confirm. */
  private unsent?: number;
  /** Kept, so that a repeat of the same submission is known as one. */
  private submission?: number;
  private sending?: Promise<void>;
  private timer?: number;
  private isClosed = false;
  private isLeaving = false;

  constructor(
    private readonly caseUrl: string,
    saved: Revision | null,
    start: Answer | null,
  ) {
    this.answer = saved?.answer ?? start ?? newAnswer();
    this.base = this.lastNumber = saved?.number ?? 0;
    this.resume(saved);
  }

  get isBlank(): boolean {
    return this.lastNumber === 0;
  }

  get isSaved(): boolean {
    return this.unsent === undefined;
  }

  /** As when the reply to a submission was lost. Repeating that submission then brings its outcome. */
  get mayHaveBeenSubmittedHere(): boolean {
    return this.failure?.kind === "submitted" && this.submission !== undefined;
  }

  /** Call after each change to `answer`. */
  changed(): void {
    const number = (this.unsent = ++this.lastNumber);
    this.submission = undefined;
    this.isLeaving = false;
    const lineage = { ...this.lineage, [this.writer]: number };
    const unsent: Unsent = { answer: this.answer, number, base: this.base, lineage, changedAt: Date.now() };
    this.sendAfter(TYPING_PAUSE_MS);
    localStorage.setItem(this.storageKey, JSON.stringify(unsent));
    this.onChange();
    this.onStatus();
  }

  /** Never rejects: `failure` tells. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.sending ??= this.sendChanges().finally(() => {
      this.sending = undefined;
      this.onStatus();
    });
    return this.sending;
  }

  /** Rejects with a Failure, after which the answer is still a draft. */
  async submit(more: { active_ms: number; reason?: string }): Promise<Outcome> {
    clearTimeout(this.timer);
    try {
      const outcome = await this.send<Outcome>("submit", (this.submission ??= ++this.lastNumber), more);
      this.discard();
      return outcome;
    } catch (error) {
      const failure = Failure.of(error);
      if (failure.latest && this.includes(failure.latest)) {
        this.keepMine(failure.latest);
        return this.submit(more);
      }
      if (failure.kind === "submitted") this.submission = undefined;
      if (failure.latest || failure.kind === "submitted") this.failure = failure;
      else this.sendAfter(0);
      throw failure;
    }
  }

  /** Saves this answer over the other tab's, which stays in the history. */
  keepMine(latest: Revision): void {
    this.rebase(latest);
    this.changed();
  }

  takeTheirs(latest: Revision): void {
    this.rebase(latest);
    this.answer = latest.answer;
    this.isLeaving = false;
    this.confirm();
    this.onStatus();
  }

  /** The next page may be made before a save that is under way arrives, so that save's copy stays. */
  leave(): void {
    this.isLeaving = true;
  }

  /** What is unsent stays in the storage, for the next opening of the case. */
  close(): void {
    this.isClosed = true;
    this.onChange = this.onStatus = () => {};
    clearTimeout(this.timer);
  }

  /** Once the case is submitted, nothing of it is left on this computer. */
  discard(): void {
    this.unsent = this.failure = undefined;
    for (const key of storedKeys(this.caseUrl)) localStorage.removeItem(key);
  }

  private get storageKey(): string {
    return this.caseUrl + this.writer;
  }

  /** Takes up what an earlier opening could not send. */
  private resume(saved: Revision | null): void {
    const [key, unsent] =
      storedKeys(this.caseUrl)
        .map((key): [string, Unsent] => [key, JSON.parse(localStorage.getItem(key)!)])
        .sort(([, a], [, b]) => b.changedAt - a.changedAt)[0] ?? [];
    if (!key || !unsent) return;
    const hasArrived = saved && key.endsWith(saved.writer) && saved.number >= unsent.number;
    if (!hasArrived) {
      ({ answer: this.answer, base: this.base, lineage: this.lineage } = unsent);
      this.lastNumber = Math.max(this.lastNumber, unsent.number);
      this.changed();
    }
    localStorage.removeItem(key);
  }

  private async sendChanges(): Promise<void> {
    while (this.unsent !== undefined && !this.failure?.latest) {
      const number = this.unsent;
      try {
        await this.send("draft", number);
        this.failure = undefined;
        if (this.unsent === number) this.confirm();
      } catch (error) {
        const failure = Failure.of(error);
        if (this.isSaved) return;
        if (failure.latest && this.includes(failure.latest)) {
          this.keepMine(failure.latest);
          continue;
        }
        this.failure = failure;
        if (!failure.latest && failure.kind !== "submitted") this.sendAfter(RETRY_MS);
        return;
      }
    }
  }

  private send<Reply>(action: string, number: number, more = {}): Promise<Reply> {
    const { writer, base, answer } = this;
    return post(`${this.caseUrl}${action}/`, { writer, number, base, answer, ...more });
  }

  private sendAfter(delayMs: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => void this.flush(), delayMs);
  }

  /** Whether this answer already builds on that revision. */
  private includes({ writer, number }: Revision): boolean {
    return number <= (this.lineage[writer] ?? 0);
  }

  private rebase(latest: Revision): void {
    this.failure = this.submission = undefined;
    this.base = latest.number;
    this.lastNumber = Math.max(this.lastNumber, latest.number);
  }

  private confirm(): void {
    this.unsent = undefined;
    if (!this.isLeaving) localStorage.removeItem(this.storageKey);
  }
}
