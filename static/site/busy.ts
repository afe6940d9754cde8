/** A button shows that it is at work until the next page comes. */

document.addEventListener("submit", (event) => {
  const leavesThePage = !event.defaultPrevented && !(event.target as Element).matches("[data-download]");
  if (leavesThePage && event.submitter) event.submitter.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((one) => (one.ariaBusy = null)));

export {};
