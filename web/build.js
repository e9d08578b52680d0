// Usage: node build.js FILE.c DEPFILE
//
// Bundles the dashboard, and writes it as the table that src/hub/assets.h declares.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

const [target, depfile] = process.argv.slice(2);
const home = fileURLToPath(new URL(".", import.meta.url));
const { outputFiles, metafile } = await build({
  absWorkingDir: home,
  entryPoints: { app: "src/main.tsx", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  // The licences of what is bundled ask for this.
  banner: {
    js: "/*! With Preact, (c) Jason Miller, and uPlot, (c) Leon Sorokin. Both are under the MIT License. */",
  },
  outdir: "unwritten",
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});

function bytes(data) {
  return `{ (const unsigned char[]){${[...data].join(",").replace(/(\d+,){30}/g, "$&\n")}}, ${data.length} }`;
}

const rows = outputFiles.map(({ path, contents }) => {
  const tag = createHash("sha256").update(contents).digest("hex").slice(0, 16);
  return `{ "${basename(path)}", "${TYPES[extname(path)]}", "W/\\"${tag}\\"",
${bytes(contents)},
${bytes(gzipSync(contents, { level: 9 }))} },\n`;
});
const page = outputFiles.find(({ path }) => path.endsWith(".html")).text;
const scriptHash = createHash("sha256")
  .update(/<script>(.*?)<\/script>/s.exec(page)[1])
  .digest("base64");
writeFileSync(
  target,
  `#include "hub/assets.h"\n\nconst struct asset assets[] = {\n${rows.join("")}{ 0 } };
const char asset_script_hash[] = "sha256-${scriptHash}";\n`,
);

const inputs = Object.keys(metafile.inputs).map((input) =>
  resolve(home, input).replace(/ /g, "\\ "),
);
writeFileSync(depfile, `${target}: ${inputs.join(" ")}\n`);
