/** How many panes the reader has chosen, which this browser remembers. */

const MAIN_PANES = 4;
export const ALL_PANES = 6;
const KEY = "readerstudy.panes";

let count = localStorage.getItem(KEY) === String(ALL_PANES) ? ALL_PANES : MAIN_PANES;

export function paneCount(): number {
  return count;
}

export function togglePaneCount(): void {
  count = count === ALL_PANES ? MAIN_PANES : ALL_PANES;
  localStorage.setItem(KEY, String(count));
}
