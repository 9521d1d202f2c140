// Every page can be read without this script, though a short one then only gives a command.

const FILTER_FROM = 16;

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Rows are sorted by the text that is shown, which is also what `league verify` checks.
function sortKey(cell, isText) {
  const text = (cell.querySelector("[data-cell]") ?? cell).textContent;
  return isText ? text : parseFloat(text.replace("\u2212", "-").replaceAll(",", ""));
}

function sortable(table) {
  const body = table.tBodies[0];
  const signed = [...body.rows];
  const headings = table.querySelectorAll("th[data-sort]");
  const collator = new Intl.Collator("en", { numeric: true });

  function sortBy(heading) {
    const now = heading.getAttribute("aria-sort");
    const order = now ? (now === "ascending" ? "descending" : "ascending") : heading.dataset.sort;
    const sign = order === "ascending" ? 1 : -1;
    const isText = "text" in heading.dataset;
    const keyed = signed.map((row) => ({ row, key: sortKey(row.cells[heading.cellIndex], isText) }));
    // An undefined figure goes last in either order, and ties keep the signed order.
    keyed.sort((a, b) =>
      isText
        ? sign * collator.compare(a.key, b.key)
        : Number.isNaN(a.key) - Number.isNaN(b.key) || sign * (a.key - b.key) || 0,
    );
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
  }

  for (const heading of headings) {
    heading.replaceChildren(make("button", { type: "button", textContent: heading.textContent }));
    heading.addEventListener("click", () => sortBy(heading));
  }
  if (signed.length >= FILTER_FROM) {
    const filter = make("input", { type: "search", className: "filter", placeholder: "Find an entry" });
    filter.setAttribute("aria-label", "Find an entry or an entrant");
    const found = make("p", { className: "found" });
    found.setAttribute("role", "status");
    filter.addEventListener("input", () => {
      const wanted = filter.value.trim();
      for (const row of signed)
        row.hidden = !row.cells[1].textContent.toLowerCase().includes(wanted.toLowerCase());
      const count = signed.filter((row) => !row.hidden).length;
      const tally = `${count.toLocaleString("en")} of ${signed.length.toLocaleString("en")} entries`;
      found.textContent =
        wanted && (count ? `Showing ${tally}.` : `No entry or entrant matches \u201c${wanted}\u201d.`);
      table.closest(".folded")?.classList.toggle("searched", wanted !== "");
    });
    table.before(filter);
    table.after(found);
  }
}

// Folding a long list would otherwise leave the reader far below it.
function stayInView(box) {
  box.addEventListener("change", () => box.checked || box.scrollIntoView({ block: "center" }));
}

// A page does not know where it will be hosted, so its address is filled in here.
function fillAddress(place) {
  const site = new URL(document.documentElement.dataset.root || ".", location.href);
  site.username = site.password = "";
  if (place.dataset.site === "link") {
    place.textContent = site.href.replaceAll("(", "%28").replaceAll(")", "%29");
    return;
  }
  const isLocal = site.protocol === "file:";
  const address = isLocal ? decodeURIComponent(site.pathname).replace(/^\/([A-Za-z]:)/, "$1") : site.href;
  place.textContent = /^[\w./:-]+$/.test(address) ? address : `'${address.replaceAll("'", "'\\''")}'`;
}

function copyable(snippet) {
  const code = snippet.querySelector("code");
  const button = make("button", { type: "button", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  snippet.append(button);
}

// A page cannot know that its operator has fallen silent, but the reader's clock can.
function showIfExpired(notice) {
  notice.hidden = Date.now() < 1000 * Number(notice.dataset.expires);
}

// A short page gives its place in the history to the app, so that Back does not return to it.
function forward() {
  const link = document.getElementById("in-app");
  const record = location.hash.match(/^#r(\d+)$/)?.[1];
  if (record) link.href += `&record=${record}`;
  // From a disk, the app would have to ask for the folder.
  if (location.protocol !== "file:") location.replace(link.href);
}

// By then the link has the reader's league id.
if ("short" in document.documentElement.dataset) addEventListener("DOMContentLoaded", forward);
document.querySelectorAll("[data-expires]").forEach(showIfExpired);
document.querySelectorAll("[data-sortable]").forEach(sortable);
document.querySelectorAll(".unfold input").forEach(stayInView);
document.querySelectorAll("[data-site]").forEach(fillAddress);
document.querySelectorAll(".snippet").forEach(copyable);
