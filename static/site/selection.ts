/** A table of checkboxes, with one that ticks them all and a running count. */

for (const form of document.querySelectorAll<HTMLFormElement>("form[data-selection]")) {
  const all = form.querySelector<HTMLInputElement>("thead input")!;
  const boxes = [...form.querySelectorAll<HTMLInputElement>("tbody input")];
  const show = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
    form.querySelector("output")!.value = `${ticked} of ${boxes.length} ticked`;
  };
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  form.addEventListener("change", show);
  show();
}

export {};
