// Builds the app into one HTML file, at the path given. The same sources always give the same bytes.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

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

// The libraries' licences ask that their notices travel with their code.
const folderOf = (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [];
const users = new Map();
for (const folder of [...new Set(Object.keys(metafile.inputs).flatMap(folderOf))].sort()) {
  for (const file of readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name))) {
    const notice = readFileSync(`${folder}/${file}`, "utf8").trim();
    users.set(notice, [...(users.get(notice) ?? []), folder.replace(/^.*node_modules\//, "")]);
  }
}
const licences = [...users].map(([notice, names]) => `${names.join(", ")}\n\n${notice}`).join("\n\n\n");

const parts = {
  policy: `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; connect-src http: https:; img-src data:; base-uri 'none'; form-action 'none'`,
  style,
  script,
  licences: licences.replaceAll("--", "=="),
};
const page = readFileSync("ui/page.html", "utf8").replace(/\{(\w+)\}/g, (_, name) => parts[name]);
writeFileSync(process.argv[2], page.replaceAll("\r\n", "\n"));
