/** Where readers find lesions themselves: their marks, and the category of the whole exam. */

import { element, find, write } from "../dom";
import type { Vector } from "../images/vector";
import { sittingData } from "../server";
import { locate } from "../viewer/navigation";
import type { Viewer } from "../viewer/viewer";
import { type Lesion, newLesion } from "./answer";
import type { AnswerForm } from "./form";

export class Marking {
  private readonly add = find<HTMLButtonElement>("#add-lesion");

  constructor(
    private readonly form: AnswerForm,
    private readonly viewer: Viewer,
  ) {
    this.add.addEventListener("click", () => this.pick((position) => this.mark(position)));
    find("#move-lesion").addEventListener("click", () => this.pick((position) => this.move(position)));
    find("#remove-lesion").addEventListener("click", () => this.remove());
    viewer.listeners.push(() => (find("#marking").hidden = !viewer.onPick));
  }

  /** Says whether the key was one for marking. */
  press(key: string): boolean {
    const { viewer, form } = this;
    const { lesions } = form.answer;
    if (key === "Escape") {
      viewer.onPick = undefined;
      viewer.draw();
    } else if (key === "m" && viewer.active.volume) {
      // The first press only shows where the mark would go.
      if (!viewer.showsCrosshair) viewer.locate(viewer.active.crosshair);
      else if (viewer.onPick) viewer.onPick(viewer.active.crosshair);
      // In a dialog, or the scores that are typed next would replace the last lesion's.
      else if (this.add.disabled) find<HTMLDialogElement>("#enough-lesions").showModal();
      else this.mark(viewer.active.crosshair);
    } else if (key === "j" && form.lesion) {
      this.goTo(lesions[(lesions.indexOf(form.lesion) + 1) % lesions.length]);
    } else {
      return false;
    }
    return true;
  }

  show(): void {
    const { form, viewer } = this;
    const { lesions, no_lesion, no_lesion_category } = form.answer;
    const categories = lesions.map((lesion) => form.categoryOf(lesion));
    find("#lesions").replaceChildren(
      ...lesions.map((lesion, index) => {
        const button = element("button", `Lesion ${index + 1}`);
        button.append(element("b", String(categories[index] ?? "–")));
        Object.assign(button, { type: "button", ariaPressed: String(lesion === form.lesion) });
        button.addEventListener("click", () => this.goTo(lesion));
        return button;
      }),
    );
    this.add.disabled = lesions.length >= sittingData.max_lesions;
    find("#no-lesion").hidden = lesions.length > 0;
    find("[data-row=no_lesion_category]").hidden = !no_lesion;
    write(find("#lesion-name"), `Lesion ${lesions.indexOf(form.lesion!) + 1}`);
    const category = no_lesion ? no_lesion_category : Math.max(0, ...categories.map((it) => it ?? 0));
    write(find("#exam-category"), `Whole exam: ${category ? `PI-RADS ${category}` : "no category yet"}`);

    viewer.marks = lesions.map((lesion, index) => ({
      position: lesion.position_lps_mm!,
      label: String(index + 1),
      isCurrent: lesion === form.lesion,
    }));
    viewer.draw();
  }

  private pick(use: (position: Vector) => void): void {
    this.viewer.onPick = (position) => {
      if (this.form.isEditable) use(position);
    };
    this.viewer.draw();
  }

  private mark(position: Vector): void {
    const lesion = newLesion(position);
    this.form.answer.lesions.push(lesion);
    Object.assign(this.form.answer, { no_lesion: false, no_lesion_category: null });
    this.goTo(lesion);
    this.form.changed();
  }

  private move(position: Vector): void {
    this.form.lesion!.position_lps_mm = position;
    this.goTo(this.form.lesion!);
    this.form.changed();
  }

  private remove(): void {
    const { form } = this;
    form.answer.lesions = form.answer.lesions.filter((lesion) => lesion !== form.lesion);
    this.viewer.onPick = undefined;
    form.select(form.answer.lesions.at(-1));
    form.changed();
  }

  private goTo(lesion: Lesion): void {
    const { viewer } = this;
    viewer.onPick = undefined;
    viewer.showsCrosshair = false;
    locate(viewer.filled, lesion.position_lps_mm!);
    this.form.select(lesion);
  }
}
