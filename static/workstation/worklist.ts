/** The cases that are left, with the next one fetched ahead. */

import { Exam } from "./images/exam";
import { type CaseData, type CaseEntry, fetchCase, sittingData } from "./server";
import { paneCount } from "./viewer/layout";

export interface Case {
  entry: CaseEntry;
  data: CaseData;
  exam: Exam;
}

export class Worklist {
  unread = sittingData.unread;
  /** The case that came with the page. */
  readonly first = this.unread.find(({ position }) => position === sittingData.first.position)!;
  private ahead?: { entry: CaseEntry; loading: Promise<Case> };

  constructor() {
    this.ahead = { entry: this.first, loading: Promise.resolve(asCase(this.first, sittingData.first)) };
  }

  /** Skipped cases come round again at the end. */
  after(entry: CaseEntry): CaseEntry | undefined {
    const others = this.unread.filter((other) => other !== entry);
    return others.find(({ position }) => position > entry.position) ?? others[0];
  }

  finish(entry: CaseEntry): void {
    this.unread = this.unread.filter((other) => other !== entry);
  }

  /** What fails here is tried again when the case is opened. */
  prefetch(entry: CaseEntry): void {
    this.ahead = { entry, loading: load(entry) };
    this.ahead.loading.catch(() => {});
  }

  take(entry: CaseEntry): Promise<Case> {
    const { ahead } = this;
    this.ahead = undefined;
    return ahead?.entry === entry ? ahead.loading.catch(() => load(entry)) : load(entry);
  }
}

async function load(entry: CaseEntry): Promise<Case> {
  return asCase(entry, await fetchCase(entry.url));
}

/** Its images start to load, and their windows are worked out. */
function asCase(entry: CaseEntry, data: CaseData): Case {
  const exam = new Exam(entry.url, data);
  for (const volume of exam.hanging.slice(0, paneCount())) void volume.load().then(() => exam.window(volume));
  return { entry, data, exam };
}
