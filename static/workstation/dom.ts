/** Small helpers for the page's elements. */

export function find<T extends Element = HTMLElement>(selector: string, within: ParentNode = document): T {
  return within.querySelector<T>(selector)!;
}

export function findAll<T extends Element = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T[] {
  return [...within.querySelectorAll<T>(selector)];
}

/** What the template put into the page with json_script. */
export function embedded<Data>(selector: string): Data {
  return JSON.parse(find(selector).textContent);
}

export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  text: string,
): HTMLElementTagNameMap[K] {
  return Object.assign(document.createElement(tag), { textContent: text });
}

export function shape(tag: string, attributes: Record<string, string | number>, text = ""): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.textContent = text;
  return made;
}

/** Leaves an unchanged text alone, which spares a layout, and a screen reader's repeating it. */
export function write(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

type TextField = (HTMLInputElement & { type: "text" }) | HTMLTextAreaElement;

export function isTextField(target: unknown): target is TextField {
  return (
    target instanceof HTMLTextAreaElement || (target instanceof HTMLInputElement && target.type === "text")
  );
}

export function leaveField(): void {
  (document.activeElement as HTMLElement | null)?.blur();
}

export function storedKeys(prefix: string): string[] {
  return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
}
