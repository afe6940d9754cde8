import { embedded, leaveField } from "../workstation/dom";
import { Exam } from "../workstation/images/exam";
import type { Vector } from "../workstation/images/vector";
import { CONTROL_KEYS, pressControl } from "../workstation/keys";
import type { SeriesData } from "../workstation/server";
import { Commands } from "../workstation/viewer/commands";
import { bindPointer } from "../workstation/viewer/pointer";
import { Viewer } from "../workstation/viewer/viewer";
import { Store } from "./api";
import { Panel } from "./panel";

interface ExamData {
  opening_lps_mm: Vector;
  series: SeriesData[];
  findings: { label: string; position: Vector }[];
}

const data = embedded<ExamData>("#exam");
const exam = new Exam(location.pathname, data);
const store = new Store();
const viewer = new Viewer();
const commands = new Commands(viewer);
for (const pane of viewer.panes) bindPointer(viewer, commands, pane);
viewer.open(exam);
const findings = data.findings.map((finding) => ({ ...finding, isCurrent: false }));
new Panel(viewer, store, exam.hanging[0].lattice, findings);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
  if (event.target !== document.body && CONTROL_KEYS.test(event.key)) return;
  if (commands.press(event) || (!event.repeat && pressControl(event.key.toLowerCase()))) event.preventDefault();
});
// After a click, the arrow keys go back to the images.
addEventListener("click", ({ detail, target }) => {
  if (detail && !(target as Element).closest("select, label")) leaveField();
});
addEventListener("online", () => void store.send());
addEventListener("beforeunload", (event) => store.waiting.length && event.preventDefault());

void store.send();
viewer.start().catch(() => store.refuse("The viewer did not start. Reload the page."));
