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
  // Apart, so that the page asks for its images while this large file still loads.
  "static/workstation/viewer/cornerstone.ts",
];
const UNUSED_UNLESS_IMPORTED = /@cornerstonejs|dcmjs|vtk\.js.(IO|Rendering.WebGPU)/;

/** Keeps out of the bundle what Cornerstone links to and a viewer of slices never runs: half of its size. */
const lean = {
  name: "lean",
  setup({ onResolve, onLoad, resolve }) {
    // Its logging reaches loglevel by way of a whole DICOM parser.
    onResolve({ filter: /^dcmjs$/ }, ({ importer }) =>
      /logging.index\.js$/.test(importer) ? { path: "logger", namespace: "lean" } : undefined,
    );
    onLoad({ filter: /^logger$/, namespace: "lean" }, () => ({
      contents: 'export { default as log } from "loglevel";',
      resolveDir: ".",
    }));
    // Its packages declare no side effects, but a second package.json in each hides that from esbuild.
    onResolve({ filter: /./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
      if (pluginData || !importer.includes("node_modules")) return undefined;
      const found = await resolve(path, { kind, resolveDir, pluginData: "resolving" });
      return UNUSED_UNLESS_IMPORTED.test(found.path) ? { path: found.path, sideEffects: false } : undefined;
    });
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

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copyright|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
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
  plugins: [lean],
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});

mkdirSync(DIST, { recursive: true });
for (const file of outputFiles) publish(basename(file.path), file.contents);
const notices = ["The JavaScript in this folder includes these packages.", ...bundledPackages(metafile).map(notice)];
publish("third-party-notices.txt", Buffer.from(`${notices.join(`\n\n${"-".repeat(72)}\n\n`)}\n`));
