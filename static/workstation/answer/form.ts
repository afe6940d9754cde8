/** The form beside the images. It shows a draft's answer, and changes it. */

import { find, findAll, isTextField, write } from "../dom";
import { sittingData } from "../server";
import { lengthMm } from "../viewer/measurements";
import type { Viewer } from "../viewer/viewer";
import { type Answer, computedCategory, type Lesion, type Sequence, SEQUENCES } from "./answer";
import type { Draft } from "./draft";
import { Marking } from "./marking";
import { Rows } from "./rows";
import { SectorMap } from "./sectors";

type Field = HTMLInputElement | HTMLTextAreaElement;

const LESION_FIELDS = [
  "zone",
  "t2",
  "dwi",
  "dce",
  "size_mm",
  "extension",
  "overruled_category",
  "overrule_reason",
];
const JSON_CHOICES = ["t2", "dwi", "dce", "overruled_category", "no_lesion_category"];
const LIKELIHOODS = ["very unlikely", "unlikely", "equivocal", "likely", "very likely"];

export class AnswerForm {
  readonly element = find<HTMLFormElement>("#answer");
  readonly rows = new Rows(this.element);
  readonly marking?: Marking;
  /** The lesion that the form shows. */
  lesion?: Lesion;
  private draft?: Draft;
  private sequences: Sequence[] = [];
  /** Whether the rows for overruling are open, though no category has been chosen there. */
  private isOverruling = false;
  private readonly fields = findAll<Field>("#fields [name]");
  private readonly sectors = new SectorMap((sector) => this.toggleSector(sector));

  constructor(private readonly viewer: Viewer) {
    if (sittingData.marks_lesions) this.marking = new Marking(this, viewer);
    find("#fields").addEventListener("input", (event) => this.read(event.target as Field));
    this.element.addEventListener("focusin", ({ target }) => {
      const row = (target as Element).closest<HTMLElement>("[data-row]");
      if (row) this.rows.moveTo(row, false);
    });
    find("#overrule").addEventListener("click", () => this.toggleOverruling());
    find("#use-ruler").addEventListener("click", () => {
      const size = find<HTMLInputElement>("#size");
      size.value = this.rulerMm!;
      this.read(size);
    });
    viewer.listeners.push(() => this.offerRuler());
  }

  get answer(): Answer {
    return this.draft!.answer;
  }

  get isEditable(): boolean {
    return !find<HTMLFieldSetElement>("#fields").disabled;
  }

  set isEditable(value: boolean) {
    find<HTMLFieldSetElement>("#fields").disabled = !value;
  }

  /** A guess at what the server will say, which alone decides. */
  get looksComplete(): boolean {
    const { lesions, no_lesion } = this.answer;
    const isScored = (lesion: Lesion) => this.categoryOf(lesion) !== undefined;
    return this.rows.areAnswered && (lesions.length ? lesions.every(isScored) : no_lesion);
  }

  /** sequences: those that the reader is shown. */
  open(draft: Draft, sequences: Sequence[]): void {
    this.draft = draft;
    this.sequences = sequences;
    this.select(draft.answer.lesions[0]);
    find("#fields").scrollTop = 0;
  }

  select(lesion: Lesion | undefined): void {
    this.lesion = lesion;
    this.isOverruling = false;
    for (const field of this.fields.filter(isTextField)) {
      field.value = String(this.holder(field.name)?.[field.name] ?? "");
      field.setCustomValidity("");
    }
    this.show();
    this.rows.advance(null, false);
  }

  changed(): void {
    this.show();
    this.draft!.changed();
  }

  categoryOf(lesion: Lesion): number | null | undefined {
    return lesion.overruled_category ?? computedCategory(lesion, this.adequate);
  }

  /** Says whether the key was one of the form's. */
  press(key: string): boolean {
    if (this.rows.choose(key) || this.marking?.press(key)) return true;
    const sequence = this.rows.current?.dataset.row as Sequence;
    if (key === "i" && SEQUENCES.includes(sequence)) find(`[name=inadequate][value=${sequence}]`).click();
    else if (key === "Backspace") this.rows.back();
    else {
      // The digit then goes into the field.
      if (/^\d$/.test(key)) this.rows.field?.focus();
      return false;
    }
    return true;
  }

  private get adequate(): Sequence[] {
    return this.sequences.filter((sequence) => !this.answer.inadequate.includes(sequence));
  }

  private get rulerMm(): string | undefined {
    const ruler = this.viewer.measurements.findLast(({ kind }) => kind === "ruler");
    return ruler && lengthMm(ruler).toFixed(1);
  }

  /** The part of the answer that has a field of this name. */
  private holder(name: string): Record<string, unknown> | undefined {
    const holder = LESION_FIELDS.includes(name)
      ? this.lesion
      : name in this.answer
        ? this.answer
        : this.answer.questions;
    return holder as Record<string, unknown> | undefined;
  }

  private read(field: Field): void {
    const { name, value, type } = field;
    const ticked = findAll<HTMLInputElement>(`[name=${name}]:checked`, this.element).map(
      (input) => input.value,
    );
    const holder = this.holder(name)!;
    if (name === "inadequate") holder[name] = ticked;
    else if (type === "checkbox") holder[name] = ticked.length > 0;
    else if (field.dataset.max) holder[name] = typedNumber(field);
    else holder[name] = JSON_CHOICES.includes(name) ? JSON.parse(value) : value;
    this.changed();
    if (isChoice(field)) this.rows.advance(field.closest("[data-row]"), false);
  }

  private toggleSector(sector: string): void {
    if (!this.isEditable) return;
    const { sectors } = this.lesion!;
    this.lesion!.sectors = sectors.includes(sector)
      ? sectors.filter((it) => it !== sector)
      : [...sectors, sector];
    this.changed();
  }

  private toggleOverruling(): void {
    const lesion = this.lesion!;
    this.isOverruling = !this.isOverruling && lesion.overruled_category === null;
    lesion.overruled_category = null;
    this.changed();
    this.rows.advance(find("#overrule"), false);
  }

  private offerRuler(): void {
    const button = find("#use-ruler");
    button.hidden = !this.rulerMm;
    write(button, `Use ${this.rulerMm}`);
  }

  private show(): void {
    const { answer, lesion, adequate } = this;
    for (const field of this.fields as HTMLInputElement[]) {
      if (!isChoice(field)) continue;
      const value = this.holder(field.name)?.[field.name];
      const isTicked = Array.isArray(value) ? value.includes(field.value) : value === true;
      field.checked = field.type === "radio" ? String(value) === field.value : isTicked;
    }
    for (const sequence of SEQUENCES) {
      const row = find(`[data-row=${sequence}]`);
      row.hidden = find(`[name=inadequate][value=${sequence}]`).parentElement!.hidden =
        !this.sequences.includes(sequence);
      row.classList.toggle("inadequate", answer.inadequate.includes(sequence));
      for (const input of findAll<HTMLInputElement>("input", row))
        input.disabled = !adequate.includes(sequence);
    }
    find("#lesion").hidden = !lesion;
    if (lesion) this.showLesion(lesion);
    this.marking?.show();
  }

  private showLesion(lesion: Lesion): void {
    const isOverruled = lesion.overruled_category !== null;
    const isOpen = isOverruled || this.isOverruling;
    find("[data-row=overruled_category]").hidden = find("[data-row=overrule_reason]").hidden = !isOpen;
    find("#overrule").ariaPressed = String(isOpen);

    const [category, computed] = [this.categoryOf(lesion), computedCategory(lesion, this.adequate)];
    const output = find("#category");
    output.dataset.category = String(category ?? "");
    write(output, String(category ?? "–"));
    const meaning = category
      ? `Significant cancer ${LIKELIHOODS[category - 1]}`
      : "No category with these sequences";
    const note = isOverruled ? `The rules give ${computed ?? "none"}` : meaning;
    write(find("#category-note"), category === undefined ? "Score each sequence" : note);

    const isLarge = lesion.extension || (lesion.size_mm ?? 0) >= sittingData.large_lesion_mm;
    find("#size-hint").hidden = !(isLarge && (lesion.t2 === 4 || lesion.dwi === 4));
    this.sectors.show(lesion.sectors);
  }
}

function isChoice({ type }: Field): boolean {
  return type === "radio" || type === "checkbox";
}

/** A decimal comma counts as a point. Anything else makes the field invalid, which stops a submission. */
function typedNumber(field: Field): number | null {
  const text = field.value.trim().replace(",", ".");
  const isWhole = field.inputMode === "numeric";
  const isValid =
    (isWhole ? /^\d+$/ : /^(\d+\.?\d*|\.\d+)$/).test(text) && Number(text) <= Number(field.dataset.max);
  field.setCustomValidity(
    isValid || !text ? "" : `Give a ${isWhole ? "whole " : ""}number from 0 to ${field.dataset.max}.`,
  );
  return isValid ? Number(text) : null;
}
