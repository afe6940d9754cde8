/** Sends each key to the form, the viewer or the control that names it in aria-keyshortcuts. */

import type { AnswerForm } from "./answer/form";
import { find, findAll, isTextField, leaveField } from "./dom";
import type { Commands } from "./viewer/commands";

/** What a control that has the focus does with these keys is left to it. */
export const CONTROL_KEYS = /^(Arrow.*| |Enter)$/;

export function bindKeys(form: AnswerForm, commands: Commands): void {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
    if (handle(event)) event.preventDefault();
  });

  // After a click, the keys go back to the images, and Enter submits instead of clicking again.
  addEventListener("mousedown", (event) => {
    const target = event.target as Element;
    if (
      isTextField(target) ||
      !target.closest("button, input, .surface, #sectors") ||
      target.closest("dialog")
    )
      return;
    event.preventDefault();
    leaveField();
  });

  function handle(event: KeyboardEvent): boolean {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const target = event.target as Element;
    // Brackets take AltGr or Option on many keyboards.
    const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !"[]{}".includes(key);
    if (
      key === "Enter" &&
      (isChord || (!target.closest("button, a, select, textarea") && !isTextField(target)))
    ) {
      if (!event.repeat) find("#submit").click();
      return true;
    }
    if (isChord) return false;
    if (key === "Escape") leaveField();
    if (isTextField(target)) {
      if (key !== "Enter" || target instanceof HTMLTextAreaElement) return false;
      if (target.reportValidity()) form.rows.advance(target, true);
      return true;
    }
    if (target !== document.body && CONTROL_KEYS.test(key)) return false;
    if (commands.press(event)) return true;
    // A key that is held down would answer row after row.
    if (event.repeat) return false;
    return (form.isEditable && form.press(key)) || pressControl(key);
  }
}

export function pressControl(key: string): boolean {
  const control = findAll("[aria-keyshortcuts]").find(
    (it) => it.getAttribute("aria-keyshortcuts")!.toLowerCase() === key && !it.closest("[hidden]"),
  );
  if (isTextField(control) || control instanceof SVGElement) control.focus();
  else control?.click();
  return control !== undefined;
}
