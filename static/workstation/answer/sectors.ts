/** The sector map: three axial levels seen from the feet, the seminal vesicles and the sphincter. */

import { find, findAll, shape } from "../dom";
import type { Point } from "../images/vector";
import { sittingData } from "../server";

const LEVELS = [
  { name: "base", x: 58, size: 54 },
  { name: "mid", x: 171, size: 54 },
  { name: "apex", x: 279, size: 48 },
];
const MIDDLE_Y = 80;

/** Each region lies between two radii, as shares of the gland's, and two angles, in degrees from the front. */
type Ring = [inner: number, outer: number, from: number, to: number];
const REGIONS: Record<string, Ring> = {
  AS: [0.62, 1, 0, 42],
  TZa: [0.08, 0.62, 0, 90],
  TZp: [0.08, 0.62, 90, 180],
  PZa: [0.62, 1, 42, 90],
  PZpl: [0.62, 1, 90, 142],
  PZpm: [0.62, 1, 142, 180],
};
const BASE_REGIONS: Record<string, Ring> = {
  ...REGIONS,
  TZp: [0.08, 0.62, 90, 135],
  CZ: [0.08, 0.62, 135, 180],
};

export class SectorMap {
  private readonly map = find<SVGElement>("#sectors");
  private readonly sectors: SVGElement[];

  constructor(onToggle: (sector: string) => void) {
    for (const [side, sign] of [
      ["right", -1],
      ["left", 1],
    ] as const) {
      this.add(`${side}-SV`, "SV", vesicle(LEVELS[0].x, sign), [LEVELS[0].x + sign * 25, 14]);
    }
    for (const { name, x, size } of LEVELS) {
      for (const [side, sign] of [
        ["right", -1],
        ["left", 1],
      ] as const) {
        const place = (radius: number, degrees: number): Point => {
          const [across, back] = [Math.sin((degrees * Math.PI) / 180), -Math.cos((degrees * Math.PI) / 180)];
          // Narrower at the front, and flatter at the back, as the gland is.
          const [wide, tall] = [1 + 0.14 * back * radius, back > 0 ? 0.9 - 0.1 * back ** 8 : 0.92];
          return [x + sign * size * radius * across * wide, MIDDLE_Y + size * radius * back * tall];
        };
        for (const [region, ring] of Object.entries(name === "base" ? BASE_REGIONS : REGIONS)) {
          const [inner, outer, from, to] = ring;
          const labelAt = place(inner < 0.5 ? 0.4 : (inner + outer) / 2, (from + to) / 2);
          this.add(
            `${side}-${name}-${region}`,
            region.replace("PZp", "p").replace("PZa", "a"),
            outline(ring, place),
            labelAt,
          );
        }
      }
      this.map.append(shape("text", { class: "level", x, y: 142 }, name));
    }
    const { x } = LEVELS[2];
    this.add("US", "US", `M${x - 20} 17a20 12 0 1 0 40 0a20 12 0 1 0-40 0`, [x, 17]);
    this.map.append(shape("text", { class: "level", x: LEVELS[1].x, y: 21 }, "R  ‹  sectors  ›  L"));

    this.sectors = findAll<SVGElement>("[role=checkbox]", this.map);
    this.sectors[0].tabIndex = 0;
    this.sectors[0].setAttribute("aria-keyshortcuts", "A");
    for (const sector of this.sectors) {
      sector.addEventListener("click", () => onToggle(sector.dataset.sector!));
      sector.addEventListener("keydown", (event) => {
        const by = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
        if (by) this.sectors.at((this.sectors.indexOf(sector) + by) % this.sectors.length)!.focus();
        else if (event.key === " ") onToggle(sector.dataset.sector!);
        else return;
        event.preventDefault();
      });
    }
  }

  show(chosen: string[]): void {
    for (const sector of this.sectors) sector.ariaChecked = String(chosen.includes(sector.dataset.sector!));
  }

  private add(key: string, label: string, d: string, [x, y]: Point): void {
    const name = sittingData.sectors[key];
    const sector = shape("g", { role: "checkbox", tabindex: -1, "aria-label": name, "data-sector": key });
    sector.append(shape("title", {}, name), shape("path", { d }), shape("text", { x, y }, label));
    this.map.append(sector);
  }
}

function outline([inner, outer, from, to]: Ring, place: (radius: number, degrees: number) => Point): string {
  const angles = Array.from({ length: 13 }, (_, step) => from + ((to - from) * step) / 12);
  const points = [
    ...angles.map((angle) => place(outer, angle)),
    ...angles.toReversed().map((angle) => place(inner, angle)),
  ];
  return `M${points.map((point) => point.map((part) => part.toFixed(1))).join("L")}Z`;
}

function vesicle(x: number, sign: number): string {
  const curves = [2, -14, 18, -23, 34, -23, 14, 0, 14, 14, 2, 17, -12, 3, -24, 5, -36, 6];
  return `M${x + sign * 3} 26c${curves.map((part, index) => (index % 2 ? part : sign * part)).join(" ")}Z`;
}
