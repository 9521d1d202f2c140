import { readdirSync, readFileSync } from "node:fs";

/** The libraries' licences ask that their notices travel with their code. `metafile` is esbuild's. */
export function noticesOf(metafile) {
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
  return [...holders].map(([terms, heads]) => [...heads, terms].join("\n")).join("\n\n\n");
}
