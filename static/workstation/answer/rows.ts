/** The highlighted row of the form, which the keys answer. Unlike the focus, it leaves the arrows to the images. */

import { findAll, isTextField, leaveField } from "../dom";

export class Rows {
  current?: HTMLElement;

  constructor(private readonly form: HTMLFormElement) {}

  private get usable(): HTMLElement[] {
    return findAll("[data-row]", this.form).filter((row) => !row.closest("[hidden], .inadequate"));
  }

  get areAnswered(): boolean {
    return this.usable.every(isAnswered);
  }

  /** To the lesion's next row, so that it can be scored again in one run, or else to one without an answer. */
  advance(after: Element | null, byKey: boolean): void {
    const rows = this.usable;
    const isLater = (row: Element) =>
      !after || after.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING;
    const open = rows.filter((row) => !isAnswered(row));
    const next = after ? rows.find(isLater) : undefined;
    this.moveTo(next?.closest("#lesion") ? next : (open.find(isLater) ?? open[0]), byKey);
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

  get field(): HTMLElement | undefined {
    const input = this.current?.querySelector("input");
    return isTextField(input) ? input : undefined;
  }

  moveTo(row: HTMLElement | undefined, byKey: boolean): void {
    this.current?.classList.remove("current");
    this.current = row;
    row?.classList.add("current");
    if (!byKey) return;
    row?.scrollIntoView({ block: "nearest" });
    leaveField();
    // A number's field waits for its first digit, and until then the other keys still work.
    if (!this.field?.dataset.max) this.field?.focus();
  }
}

function isAnswered(row: Element): boolean {
  return findAll<HTMLInputElement>("input", row).some((input) =>
    isTextField(input) ? input.value.trim() : input.checked,
  );
}
