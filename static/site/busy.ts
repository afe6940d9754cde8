/** A button or a download that the server takes a while over shows that it is at work. */

function save(content: Blob, disposition: string): void {
  const [, encoded, plain] = disposition.match(/filename\*=utf-8''(.+)|filename="(.+)"/) ?? [];
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded) : (plain ?? "");
  link.href = URL.createObjectURL(content);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function download(link: HTMLAnchorElement): Promise<void> {
  // A refusal is a redirect with a message, which following it here would use up.
  const response = await fetch(link.href, { redirect: "manual" });
  if (response.ok) save(await response.blob(), response.headers.get("Content-Disposition") ?? "");
  else if (response.type === "opaqueredirect") location.reload();
  else location.assign(link.href);
}

document.addEventListener("click", (event) => {
  const link = (event.target as Element).closest<HTMLAnchorElement>("a[data-download]");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  download(link)
    .catch(() => location.assign(link.href))
    .finally(() => (link.ariaBusy = null));
});

document.addEventListener("submit", (event) => {
  const leavesThePage = !event.defaultPrevented && !(event.target as Element).matches("[data-download]");
  if (leavesThePage && event.submitter) event.submitter.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((one) => (one.ariaBusy = null)));

export {};
