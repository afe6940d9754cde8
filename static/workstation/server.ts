/** Requests to the server, and what it sends. readerstudy/apps/workstation/payloads.py is the other side. */

import type { Answer, Sequence } from "./answer/answer";
import { embedded } from "./dom";
import type { Vector } from "./images/vector";

export interface SeriesData {
  role: string;
  label: string;
  sequence: Sequence;
  b_value: number | null;
  time_s: number | null;
  is_preferred: boolean;
  size: Vector;
  affine: number[][];
  dtype: string;
  slope: number;
  intercept: number;
  /** Each slice's index and packed length, in the order that they are sent. */
  parts: [number, number][];
}

export interface Revision {
  number: number;
  writer: string;
  answer: Answer;
}

export interface OverlayData {
  size: Vector;
  /** From LPS millimetres to (column, row, slice). */
  to_index: number[][];
  /** A byte a voxel, deflated, in base 64. */
  strengths: string;
}

export interface CaseData {
  position: number;
  opening_lps_mm: Vector;
  clinical: [string, string][];
  series: SeriesData[];
  revision: Revision | null;
  is_training: boolean;
  /** Whether its submission may bring feedback or a second look, which come before the next case. */
  decides_next: boolean;
  /** The locked answer that a second look starts from. */
  first_look: Answer | null;
  aid: { category: number; overlay: OverlayData | null } | null;
}

export interface CaseEntry {
  url: string;
  position: number;
}

export interface Feedback {
  lines: string[];
  marks: { position_lps_mm: Vector; label: string }[];
}

/** Of a submission. */
export interface Outcome {
  released: CaseEntry[];
  feedback: Feedback | null;
}

export interface SittingData {
  marks_lesions: boolean;
  categories: Record<string, number | null>;
  sectors: Record<string, string>;
  max_lesions: number;
  large_lesion_mm: number;
  total: number;
  read: number;
  /** Those that may be opened now. */
  unread: CaseEntry[];
  first: CaseData;
}

// Pure, so that a page that has no sitting is bundled without it.
export const sittingData: SittingData = /* @__PURE__ */ embedded("#sitting");

export type Cause = "offline" | "signed-out" | "closed" | "conflict" | "submitted" | "refused" | "broken";

export class Failure extends Error {
  constructor(
    readonly kind: Cause,
    message: string,
    readonly latest?: Revision,
  ) {
    super(message);
  }

  /** Whatever the server did not answer is a matter of the connection. */
  static of(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure("offline", "The server cannot be reached.");
  }
}

const PATIENCE_MS = 20_000;

export async function request(url: string, options: RequestInit): Promise<Response> {
  const response = await fetch(url, { redirect: "manual", ...options });
  if (response.ok) return response;
  if (response.type === "opaqueredirect" || response.status === 403) {
    throw new Failure("signed-out", "Your sign-in has expired.");
  }
  if (response.status === 404) {
    throw new Failure("closed", "The study has closed, or someone else has signed in on this browser.");
  }
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new Failure("broken", `The server reported an error (${response.status}).`);
  }
  const { message, latest } = await response.json();
  if (latest) throw new Failure("conflict", "This case was changed in another tab.", latest);
  throw new Failure(response.status === 410 ? "submitted" : "refused", message);
}

export async function fetchCase(caseUrl: string): Promise<CaseData> {
  return (await request(`${caseUrl}case/`, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
}

/** keepalive: it then outlives a tab that is being closed, but may not exceed 64 kB. */
export async function post<Reply>(url: string, body: object, keepalive = true): Promise<Reply> {
  // Read each time, since signing in again changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";
  const response = await request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(body),
    keepalive,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return response.json();
}
