// Builds the app into one HTML file, at the path given. The same sources always give the same bytes.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesOf } from "./notices.js";

const { outputFiles, metafile } = await build({
  entryPoints: ["ui/main.tsx", "ui/app.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});
const [script, style] = [".js", ".css"].map(
  (end) => outputFiles.find((file) => file.path.endsWith(end)).text,
);
const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const parts = {
  policy: `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; worker-src blob:; connect-src http: https:; img-src data:; base-uri 'none'; form-action 'none'`,
  style,
  script,
  licences: noticesOf(metafile).replaceAll("--", "=="),
};
const page = readFileSync("ui/page.html", "utf8").replace(/\{(\w+)\}/g, (_, name) => parts[name]);
writeFileSync(process.argv[2], page.replaceAll("\r\n", "\n"));
