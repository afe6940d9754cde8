/** An answer, as readerstudy/apps/reading/answers.py stores it. */

import type { Vector } from "../images/vector";
import { sittingData } from "../server";

export type Sequence = "t2" | "dwi" | "dce";
export const SEQUENCES: Sequence[] = ["t2", "dwi", "dce"];

export interface Lesion {
  zone: string | null;
  t2: number | null;
  dwi: number | null;
  dce: boolean | null;
  position_lps_mm: Vector | null;
  size_mm: number | null;
  extension: boolean;
  sectors: string[];
  overruled_category: number | null;
  overrule_reason: string;
}

export interface Answer {
  lesions: Lesion[];
  inadequate: Sequence[];
  no_lesion: boolean;
  no_lesion_category: number | null;
  confidence: number | null;
  quality: string | null;
  comment: string;
  questions: Record<string, string>;
}

export function newLesion(position: Vector | null): Lesion {
  return {
    zone: null,
    t2: null,
    dwi: null,
    dce: null,
    position_lps_mm: position,
    size_mm: null,
    extension: false,
    sectors: [],
    overruled_category: null,
    overrule_reason: "",
  };
}

export function newAnswer(): Answer {
  return {
    lesions: sittingData.marks_lesions ? [] : [newLesion(null)],
    inadequate: [],
    no_lesion: false,
    no_lesion_category: null,
    confidence: null,
    quality: null,
    comment: "",
    questions: {},
  };
}

/** From the server's table. Null where the standard gives none; undefined until the lesion is scored. */
export function computedCategory(lesion: Lesion, adequate: Sequence[]): number | null | undefined {
  if (adequate.some((sequence) => lesion[sequence] === null)) return undefined;
  const scores = SEQUENCES.map((sequence) => (adequate.includes(sequence) ? lesion[sequence] : null));
  return sittingData.categories[JSON.stringify([lesion.zone, ...scores])];
}

/** A line that tells two answers apart. */
export function summary({ lesions, no_lesion, comment }: Answer): string {
  const scored = lesions.map(({ zone, t2, dwi, dce, overruled_category }) =>
    [
      zone,
      t2 && `T2 ${t2}`,
      dwi && `DWI ${dwi}`,
      dce !== null && `DCE ${dce ? "+" : "−"}`,
      overruled_category && `overruled to ${overruled_category}`,
    ]
      .filter(Boolean)
      .join(", "),
  );
  return (
    [no_lesion && "No lesion", ...scored, comment && `“${comment.slice(0, 80)}”`]
      .filter(Boolean)
      .join("; ") || "No scores"
  );
}
