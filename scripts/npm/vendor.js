// Bundles each file in bundles/ into the dashboard, with the licences of all that went in.

import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../../app/web/dashboard/vendor";
rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["bundles/*.js"],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  legalComments: "none",
  metafile: true,
});

const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(`${folder}/${file}`, "utf8").trim() : "Its package holds no licence text.";
  return `${name} ${version} (${license})\n\n${text}\n`;
});
writeFileSync(`${outdir}/LICENSES.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));
