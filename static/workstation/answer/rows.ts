/** The highlighted row of the form, which the keys answer. Unlike the focus, it leaves the arrows to the images. */

import { findAll, isTextField, leaveField } from "../dom";

export class Rows {
  current?: HTMLElement;

  constructor(private readonly form: HTMLFormElement) {}

  private get usable(): HTMLElement[] {
    return findAll("[data-row]", this.form).filter((row) => !row.closest("[hidden], .inadequate"));
  }

  /** To the next row that has no answer, if any. With `toType`, a field there takes the focus. */
  advance(after: Element | null, toType: boolean): void {
    const rows = this.usable;
    const isLater = (row: Element) =>
      !after || after.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING;
    const open = rows.filter((row) => !isAnswered(row));
    this.moveTo(open.find(isLater) ?? open[0], toType);
  }

  back(): void {
    const rows = this.usable;
    this.moveTo(rows.at(this.current ? Math.max(rows.indexOf(this.current) - 1, 0) : -1), false);
  }

  /** A digit answers the current row. A letter answers that or else the first row that has it. */
  choose(key: string): boolean {
    const rows = this.usable;
    const { current } = this;
    const others = /\d/.test(key)
      ? current?.dataset.row === "zone"
        ? [rows[rows.indexOf(current) + 1]]
        : []
      : rows;
    const option = [current, ...others]
      .flatMap((row) => (row ? findAll<HTMLInputElement>("input", row) : []))
      .find((input) => input.dataset.key === key.toUpperCase());
    if (!option) return false;
    option.click();
    this.advance(option.closest("[data-row]"), true);
    return true;
  }

  /** After Backspace, the current row may be a field that does not have the focus yet. */
  get field(): HTMLElement | undefined {
    const input = this.current?.querySelector("input");
    return isTextField(input) ? input : undefined;
  }

  moveTo(row: HTMLElement | undefined, toType: boolean): void {
    this.current?.classList.remove("current");
    this.current = row;
    row?.classList.add("current");
    if (!toType) return;
    row?.scrollIntoView({ block: "nearest" });
    leaveField();
    this.field?.focus();
  }
}

function isAnswered(row: Element): boolean {
  return findAll<HTMLInputElement>("input", row).some((input) =>
    isTextField(input) ? input.value.trim() : input.checked,
  );
}
