/** While a job runs, its page marks parts `data-live`. They refresh until one ends; then the page reloads. */

const INTERVAL_MS = 700;

async function refresh(): Promise<void> {
  // The header keeps a page that nobody is at from holding off the idle sign-out.
  const response = await fetch(location.href, { headers: { "X-Unattended": "yes" } }).catch(() => undefined);
  if (response?.status === 403 || response?.status === 404) return location.reload();
  if (response?.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll<HTMLElement>("[data-live]")) {
      const fresh = page.querySelector(`[data-live="${part.dataset.live}"]`);
      if (!fresh) return location.reload();
      if (fresh.innerHTML !== part.innerHTML) part.replaceWith(fresh);
    }
  }
  setTimeout(refresh, INTERVAL_MS);
}

if (document.querySelector("[data-live]")) setTimeout(refresh, INTERVAL_MS);

export {};
