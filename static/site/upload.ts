/**
 * Sends chosen or dropped files in parts, since a PACS export may be thousands of files.
 *
 * File names may identify patients, so the server forgets them and reports by number. This tab alone
 * remembers which name each number had.
 */

const PART_FILES = 200;
const PART_BYTES = 64e6;

interface Item {
  file: File;
  path: string;
}

function size(bytes: number): string {
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

const totalBytes = (items: Item[]) => items.reduce((sum, item) => sum + item.file.size, 0);
const sourceOf = (item: Item) => item.path.split("/")[0]!;

async function* filesIn(entry: FileSystemEntry): AsyncGenerator<Item> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    yield { file, path: entry.fullPath.slice(1) };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // Each call gives only some of a folder's entries.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const inner of entries) yield* filesIn(inner);
  }
}

function inParts(items: Item[]): Item[][] {
  const parts: Item[][] = [];
  for (const item of items) {
    const last = parts.at(-1);
    if (last && last.length < PART_FILES && totalBytes(last) + item.file.size <= PART_BYTES) last.push(item);
    else parts.push([item]);
  }
  return parts;
}

/** Resolves to the address that comes next. `fetch` cannot report the progress of an upload. */
function post(address: string, body: FormData, onProgress: (bytes: number) => void): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onerror = () => reject(new Error("The connection was lost. Nothing was imported: try again."));
    request.onload = () => {
      const unexplained = request.status < 500 ? "You may have been signed out: reload the page." : "Its log says why.";
      if (request.response?.next) resolve(request.response.next);
      else reject(new Error(request.response?.error ?? `The server did not take the upload. ${unexplained}`));
    };
    request.send(body);
  });
}

function setUp(form: HTMLFormElement): void {
  const part = <T extends HTMLElement>(selector: string) => form.querySelector<T>(selector)!;
  const table = part<HTMLInputElement>("[name=table]");
  const items = new Map<string, Item>();

  function add(added: Item[]): void {
    for (const item of added) {
      // A table by itself is the findings table. One in a folder came with a PACS export.
      if (/^[^/]*\.(csv|tsv|xlsx?|ods)$/i.test(item.path)) {
        const chosen = new DataTransfer();
        chosen.items.add(item.file);
        table.files = chosen.files;
      } else items.set(`${item.path} ${item.file.size} ${item.file.lastModified}`, item);
    }
    const all = [...items.values()];
    part("output").textContent = `${all.length.toLocaleString("en")} file${all.length === 1 ? "" : "s"}, ${size(totalBytes(all))}`;
    part("[data-chosen]").hidden = !all.length;
  }

  async function send(): Promise<void> {
    const all = [...items.values()];
    const total = totalBytes(all);
    if (total > Number(form.dataset.upload)) throw new Error(`An upload may have at most ${size(Number(form.dataset.upload))}.`);
    const sources = new Map([...new Set(all.map(sourceOf))].map((name, index) => [name, index + 1]));
    // The table goes first and alone, so that a fault in it shows before gigabytes are sent.
    const parts = [[], ...inParts(all)];
    let address = form.action;
    let sent = 0;
    for (const [index, files] of parts.entries()) {
      const body = new FormData(form);
      body.delete("exams");
      if (index) body.delete("table");
      if (index < parts.length - 1) body.set("more", "yes");
      for (const item of files) {
        body.append("exams", item.file);
        body.append("name", item.path);
        body.append("source", String(sources.get(sourceOf(item))));
      }
      address = await post(address, body, (bytes) => {
        part<HTMLProgressElement>("progress").value = total ? (sent + bytes) / total : 1;
        part("[data-sent]").textContent = `Sending ${size(Math.min(sent + bytes, total))} of ${size(total)}. Keep this page open.`;
      });
      sent += totalBytes(files);
    }
    sessionStorage.setItem(address, JSON.stringify([...sources.keys()].slice(0, 5000)));
    location.assign(address);
  }

  for (const picker of form.querySelectorAll<HTMLInputElement>("[name=exams]")) {
    picker.addEventListener("change", () => {
      add([...picker.files!].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
      picker.value = "";
    });
  }
  part("[data-clear]").addEventListener("click", () => {
    items.clear();
    add([]);
  });
  form.addEventListener("dragover", (event) => event.preventDefault());
  form.addEventListener("drop", async (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer!.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    for (const entry of entries) {
      const dropped: Item[] = [];
      for await (const item of filesIn(entry)) dropped.push(item);
      add(dropped);
    }
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const show = (isBusy: boolean, error = "") => {
      part<HTMLButtonElement>("[type=submit]").disabled = isBusy;
      part("[data-busy]").hidden = !isBusy;
      part("[role=alert]").hidden = !error;
      part("[role=alert]").textContent = error;
    };
    show(true);
    send().catch((error: Error) => show(false, error.message));
  });
}

document.querySelectorAll<HTMLFormElement>("form[data-upload]").forEach(setUp);

const names: string[] = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");
for (const label of document.querySelectorAll<HTMLElement>("[data-source]")) {
  label.textContent = names[Number(label.dataset.source) - 1] ?? label.textContent;
}
document.querySelector("form.account")?.addEventListener("submit", () => sessionStorage.clear());

export {};
