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
const holders = new Map();
for (const folder of [...new Set(Object.keys(metafile.inputs).flatMap(folderOf))].sort()) {
  for (const file of readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name))) {
    const notice = readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r\n", "\n").trim();
    // Terms that differ only in line breaks and quotation marks are given once, beneath all their holders.
    const [head = ""] = notice.match(/^.*?^Copyright .*?\n\n/ms) ?? [];
    const terms = notice
      .slice(head.length)
      .replace(/[“”]/g, '"')
      .replace(/(?<!\n)\n *(?!\s)/g, " ");
    const holder = `${folder.replace(/^.*node_modules\//, "")}\n${head.replace(/\n+/g, "\n")}`;
    holders.set(terms, [...(holders.get(terms) ?? []), holder]);
  }
}
const licences = [...holders].map(([terms, heads]) => [...heads, terms].join("\n")).join("\n\n\n");

const parts = {
  policy: `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; connect-src http: https:; img-src data:; base-uri 'none'; form-action 'none'`,
  style,
  script,
  licences: licences.replaceAll("--", "=="),
};
const page = readFileSync("ui/page.html", "utf8").replace(/\{(\w+)\}/g, (_, name) => parts[name]);
writeFileSync(process.argv[2], page.replaceAll("\r\n", "\n"));
