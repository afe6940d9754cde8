/** The cases that are left, with the next one fetched ahead. */

import { Exam } from "./images/exam";
import { type CaseData, type CaseEntry, fetchCase, sittingData } from "./server";

export interface Case {
  entry: CaseEntry;
  data: CaseData;
  exam: Exam;
}

export class Worklist {
  unread = sittingData.unread;
  private ahead?: { entry: CaseEntry; loading: Promise<Case> };

  /** The case that came with the page. */
  first(): CaseEntry {
    const entry = this.unread.find(({ position }) => position === sittingData.first.position)!;
    this.ahead = { entry, loading: Promise.resolve(asCase(entry, sittingData.first)) };
    return entry;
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
  prefetch(entry: CaseEntry, loadImages: (exam: Exam) => void): void {
    if (this.ahead) return;
    this.ahead = { entry, loading: load(entry) };
    this.ahead.loading.then(({ exam }) => loadImages(exam), () => {});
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

function asCase(entry: CaseEntry, data: CaseData): Case {
  return { entry, data, exam: new Exam(entry.url, data) };
}
