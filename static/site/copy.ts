/** Copy buttons beside one-time links. */

for (const box of document.querySelectorAll(".copy")) {
  const field = box.querySelector("input")!;
  const button = box.querySelector("button")!;
  field.addEventListener("focus", () => field.select());
  // Browsers offer the clipboard only on HTTPS and localhost.
  button.hidden = !window.isSecureContext;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  });
}

export {};
