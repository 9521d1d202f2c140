// Builds the npm package's files into dist/. `npm pack` runs it.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";
import { noticesOf } from "./notices.js";

const TYPES = "dist/types";

function tsc(...args) {
  const command = ["node_modules/typescript/bin/tsc", ...args];
  try {
    return execFileSync(process.execPath, command, { encoding: "utf8" });
  } catch (error) {
    throw new Error(`tsc failed, so there is no package:\n${error.stdout}`);
  }
}

rmSync("dist", { recursive: true, force: true });

// The libraries are bundled, so that a user gets the very versions that were tested, and downloads nothing else.
const { metafile } = await build({
  entryPoints: ["node/index.ts", "node/bin.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "es2022",
  legalComments: "none",
  metafile: true,
});
writeFileSync("dist/NOTICES.txt", `${noticesOf(metafile)}\n`);

// Only the declarations that the package's calls lead to are kept. The rest name libraries that a user lacks.
tsc(
  "--project",
  "node",
  "--noEmit",
  "false",
  "--declaration",
  "--emitDeclarationOnly",
  "--noCheck",
  "--outDir",
  TYPES,
);
const used = tsc("--ignoreConfig", "--listFilesOnly", "--module", "nodenext", `${TYPES}/node/index.d.ts`);
for (const file of used.trim().split(/\r?\n/)) {
  const path = relative(TYPES, file);
  if (path.startsWith("..")) continue;
  mkdirSync(dirname(join("dist", path)), { recursive: true });
  copyFileSync(file, join("dist", path));
}
rmSync(TYPES, { recursive: true });
