/** What the page says of an answer on its way to the server, and of what went wrong. */

import { summary } from "./answer/answer";
import type { Draft } from "./answer/draft";
import { element, find, write } from "./dom";
import type { Failure, Revision } from "./server";

/** isWaiting: for the server to confirm a submission. */
export function showSaving(draft: Draft | undefined, isWaiting: boolean): void {
  const own =
    !draft || draft.isBlank ? "" : draft.failure ? "Not saved" : draft.isSaved ? "Saved" : "Saving…";
  const state = isWaiting ? "Submitting…" : own;
  find("#fields").classList.toggle("waiting", isWaiting);
  const saved = find("#saved");
  write(saved, state);
  saved.classList.toggle("good", state === "Saved");
  saved.classList.toggle("bad", state === "Not saved");
}

export function showTrouble(ofAnswer: Failure | undefined, ofImages: Failure | undefined): void {
  const failure = ofAnswer ?? ofImages;
  find("#trouble").hidden = !failure || failure.kind === "conflict";
  if (!failure) return;
  const isGone = failure.kind === "submitted";
  const outcome = ofAnswer
    ? `Your answer is kept on this computer${failure.kind === "closed" ? "" : ", and will be sent"}.`
    : "This case cannot be submitted without its images.";
  write(find("#trouble-text"), isGone ? failure.message : `${failure.message} ${outcome}`);
  find("#sign-in").hidden = failure.kind !== "signed-out";
  find("#retry").hidden = isGone;
  find("#move-on").hidden = !isGone;
}

/** Of a submission. */
export function showRefusal(failure: Failure | undefined): void {
  const refusal = find("#refusal");
  refusal.hidden = !failure;
  if (!failure) return;
  if (failure.kind === "refused") return refusal.replaceChildren(failure.message);
  const cause = element("span", failure.message);
  refusal.replaceChildren("Not submitted. ", cause);
  if (failure.kind !== "signed-out") return;
  const { href, target, text } = find<HTMLAnchorElement>("#sign-in");
  cause.append(" ", Object.assign(element("a", text), { href, target }), ", and submit again.");
}

export function askWhichStands(
  draft: Draft,
  latest: Revision,
  onTheirs: () => void,
  onClose: () => void,
): void {
  const dialog = find<HTMLDialogElement>("#conflict");
  if (dialog.open) return;
  write(find("#conflict-mine"), summary(draft.answer));
  write(find("#conflict-theirs"), summary(latest.answer));
  find("form", dialog).onsubmit = ({ submitter }) => {
    if ((submitter as HTMLButtonElement).value === "mine") return draft.keepMine(latest);
    draft.takeTheirs(latest);
    onTheirs();
  };
  dialog.onclose = onClose;
  dialog.showModal();
}
