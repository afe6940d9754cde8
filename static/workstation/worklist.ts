/** The cases that are left, with the next one fetched ahead. */

import { Exam } from "./images/exam";
import { makeAhead } from "./images/picture";
import { type CaseData, type CaseEntry, fetchCase, sittingData } from "./server";
import { Heat } from "./viewer/heat";
import { paneCount } from "./viewer/layout";

export interface Case {
  entry: CaseEntry;
  data: CaseData;
  exam: Exam;
  heat?: Heat;
}

interface Ahead {
  entry: CaseEntry;
  loading: Promise<Case>;
  fetched?: Case;
}

export class Worklist {
  unread = sittingData.unread;
  read = sittingData.read;
  /** The case that came with the page. */
  readonly first = this.unread.find(({ position }) => position === sittingData.first.position)!;
  private ahead?: Ahead;

  constructor() {
    this.ahead = { entry: this.first, loading: asCase(this.first, sittingData.first) };
  }

  /** Skipped cases come round again at the end. */
  after(entry: CaseEntry): CaseEntry | undefined {
    const others = this.unread.filter((other) => other !== entry);
    return others.find(({ position }) => position > entry.position) ?? others[0];
  }

  /** released: the cases that had waited for this one. */
  finish(entry: CaseEntry, released: CaseEntry[]): void {
    const known = new Set(this.unread.map(({ url }) => url));
    this.unread = [
      ...this.unread.filter((other) => other !== entry),
      ...released.filter(({ url }) => !known.has(url)),
    ];
    this.unread.sort((a, b) => a.position - b.position);
    this.read++;
  }

  /** What fails here is tried again when the case is opened. */
  prefetch(entry: CaseEntry): void {
    if (this.ahead?.entry === entry) return;
    const ahead: Ahead = (this.ahead = { entry, loading: load(entry) });
    ahead.loading.then((fetched) => (ahead.fetched = fetched)).catch(() => {});
  }

  takeIfFetched(entry: CaseEntry | undefined): Case | undefined {
    const fetched = this.ahead?.entry === entry ? this.ahead?.fetched : undefined;
    if (fetched) this.ahead = undefined;
    return fetched;
  }

  take(entry: CaseEntry): Promise<Case> {
    const { ahead } = this;
    // A second look may come between a case and the one that was fetched to follow it.
    if (ahead?.entry !== entry) return load(entry);
    this.ahead = undefined;
    return ahead.loading.catch(() => load(entry));
  }
}

async function load(entry: CaseEntry): Promise<Case> {
  return asCase(entry, await fetchCase(entry.url));
}

/** Its images start to load, and their windows and first pictures are worked out. */
async function asCase(entry: CaseEntry, data: CaseData): Promise<Case> {
  const exam = new Exam(entry.url, data);
  for (const volume of exam.hanging.slice(0, paneCount())) {
    void volume.load().then(() => makeAhead(volume, volume.slices[volume.openingSlice], exam.window(volume)));
  }
  return { entry, data, exam, heat: data.aid?.overlay ? await Heat.of(data.aid.overlay) : undefined };
}
