import { AnswerForm } from "./answer/form";
import { bindKeys } from "./keys";
import { Sitting } from "./sitting";
import { Commands } from "./viewer/commands";
import { bindPointer } from "./viewer/pointer";
import { Viewer } from "./viewer/viewer";
import { Worklist } from "./worklist";

// First, so that the images are on their way before the page is laid out.
const worklist = new Worklist();
const viewer = new Viewer();
const commands = new Commands(viewer);
const form = new AnswerForm(viewer);
for (const pane of viewer.panes) bindPointer(viewer, commands, pane);
bindKeys(form, commands);
void new Sitting(worklist, viewer, form).start();
