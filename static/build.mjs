/** Bundles the sources in static/ into static/dist, each with its compressed forms beside it. */

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { build } from "esbuild";

const DIST = "static/dist";
const ENTRY_POINTS = [
  "static/site/site.ts",
  "static/site/site.css",
  "static/site/icon.svg",
  "static/workstation/workstation.ts",
  "static/workstation/workstation.css",
  "static/drawing/drawing.ts",
  "static/drawing/drawing.css",
  // Apart, so that the page asks for its images while this large file still loads.
  "static/workstation/viewer/cornerstone.ts",
];

/** Keeps out what Cornerstone links to but a viewer of slices never runs, which is most of its size. */
const lean = {
  name: "lean",
  setup({ onResolve, onLoad, resolve }) {
    const substitute = (filter, importerName, contents) =>
      onResolve({ filter }, ({ importer }) =>
        importerName.test(importer) ? { path: contents, namespace: "substitute" } : undefined,
      );
    onLoad({ filter: /./, namespace: "substitute" }, ({ path }) => ({ contents: path, resolveDir: "." }));
    // Its table of viewport types names them all: volumes, video, ECG, whole slides.
    substitute(
      /(Volume|Video|WSI|ECG|Generic)Viewport/,
      /viewportTypeToViewportClass/,
      "export default class {}",
    );
    substitute(
      /(CPR|Reslice|Volume|Glyph3D|Sphere|Stick|PolyData)Mapper|Skybox/,
      /ViewNodeFactory/,
      "export default {}",
    );
    // The server decodes DICOM, so of the parser only its logger is wanted.
    substitute(/^dcmjs$/, /./, 'export { default as log } from "loglevel"; export const constants = {};');
    substitute(
      /^@cornerstonejs.metadata$/,
      /./,
      `export * as metaData from "@cornerstonejs/metadata/metaData";
       export * as Enums from "@cornerstonejs/metadata/enums";
       export const utilities = {};`,
    );

    // Its packages declare no side effects, but a second package.json in each hides that from esbuild.
    onResolve({ filter: /./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
      if (pluginData || !importer.includes("@cornerstonejs")) return undefined;
      const found = await resolve(path, { kind, resolveDir, pluginData: "resolving" });
      return /@cornerstonejs/.test(found.path) ? { path: found.path, sideEffects: false } : undefined;
    });
  },
};

/** A dynamic import names another entry point, and stays an import of that bundle. */
const importsEntryPoints = {
  name: "imports-entry-points",
  setup({ onResolve }) {
    onResolve({ filter: /^\.\// }, ({ path, kind }) =>
      kind === "dynamic-import" ? { path: `${path}.js`, external: true } : undefined,
    );
  },
};

/** A running server never finds a file missing or half written. */
function replace(path, content) {
  writeFileSync(`${path}.new`, content);
  renameSync(`${path}.new`, path);
}

function publish(name, content) {
  const path = join(DIST, name);
  if (existsSync(path) && readFileSync(path).equals(content)) return;
  replace(`${path}.gz`, gzipSync(content, { level: 9 }));
  replace(`${path}.br`, brotliCompressSync(content, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }));
  replace(path, content);
}

/** Its licence files or, where it ships none, what its README says of the licence. */
function notice(folder) {
  const read = (pattern) =>
    readdirSync(folder)
      .filter((file) => pattern.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
  const { name, version, license, homepage = "" } = JSON.parse(read(/^package\.json$/)[0]);
  const files = read(/^(licen[cs]e|copyright|notice)/i);
  const sections = read(/^readme/i).flatMap((text) => text.match(/^(#+ *)?licen[cs]e.*/ims)?.[0] ?? []);
  return [`${name} ${version} (${license}) ${homepage}`, ...(files.length ? files : sections)].join("\n\n");
}

function bundledPackages(metafile) {
  const folders = Object.values(metafile.outputs)
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([path]) => path.match(/^(node_modules.*\/)?node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  return [...new Set(folders)].sort();
}

const { outputFiles, metafile } = await build({
  entryPoints: ENTRY_POINTS,
  outdir: DIST,
  entryNames: "[name]",
  loader: { ".svg": "copy" },
  plugins: [lean, importsEntryPoints],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});

mkdirSync(DIST, { recursive: true });
for (const file of outputFiles) publish(basename(file.path), file.contents);
const notices = [
  "The JavaScript in this folder includes these packages.",
  ...bundledPackages(metafile).map(notice),
];
publish("third-party-notices.txt", Buffer.from(`${notices.join(`\n\n${"-".repeat(72)}\n\n`)}\n`));
