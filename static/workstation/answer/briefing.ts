/** What the page tells a reader beside the form: the kind of case, the model's category, and feedback. */

import { element, find, write } from "../dom";
import type { CaseData, Feedback } from "../server";
import { summary } from "./answer";

/** Only the page of a correction has it. */
export const reasonField = document.querySelector<HTMLInputElement>("#reason");

/** With no case, nothing of the last one is left. */
export function showBriefing(data: CaseData | undefined): void {
  const stage = data ? stageOf(data) : "";
  find("#stage").hidden = !stage;
  write(find("#stage"), stage);
  const category = find("#aid-category");
  category.dataset.category = String(data?.aid?.category ?? "");
  write(category, category.dataset.category);
  find("#aid").hidden = !data?.aid;
  find("#aid-legend").hidden = !data?.aid?.overlay;
  showFeedback(undefined);
}

export function showFeedback(feedback: Feedback | undefined): void {
  if (feedback) find("#stage").hidden = true;
  find("#feedback").hidden = !feedback;
  find("#feedback").replaceChildren(
    ...(feedback ? [element("h2", "The truth"), ...feedback.lines.map((line) => element("p", line))] : []),
  );
  write(find("#submit-label"), feedback ? "Next case" : reasonField ? "Submit correction" : "Submit");
}

function stageOf({ is_training, first_look }: CaseData): string {
  if (reasonField) return "Correction. Your submitted answer stands until you submit this one.";
  if (is_training) return "Training. Submit to see the truth. This case is in no result.";
  return first_look ? `Second look. Your first is locked: ${summary(first_look)}.` : "";
}
