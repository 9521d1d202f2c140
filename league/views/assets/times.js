// A page is made before it is read. This brings its deadlines up to the reader's clock and time zone.
{
  const MINUTE = 60_000;
  const page = document.documentElement;
  // A rehearsal's clock is set by hand, so the reader's says nothing of it.
  const isLive = !("rehearsal" in page.dataset);
  const date = { weekday: "short", day: "numeric", month: "short", year: "numeric" };
  const clock = { hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
  const toMinute = new Intl.DateTimeFormat("en-GB", { ...date, ...clock });
  const toSecond = new Intl.DateTimeFormat("en-GB", { ...date, ...clock, second: "2-digit" });

  // Rounded down, so that nobody counts on time that she does not have.
  const timeLeft = (left) => {
    const minutes = Math.floor(left / MINUTE);
    const units = [
      ["day", Math.floor(minutes / 1440)],
      ["hour", Math.floor(minutes / 60) % 24],
      ["minute", minutes % 60],
    ];
    const first = units.findIndex(([, count]) => count);
    if (first < 0) return "in under a minute";
    const shown = units.slice(first, first + 2).filter(([, count]) => count);
    return `in ${shown.map(([unit, count]) => `${count} ${unit}${count > 1 ? "s" : ""}`).join(" ")}`;
  };

  const locals = [...document.querySelectorAll("[data-local]")].map((holder) => {
    const time = Date.parse(holder.querySelector("time").dateTime);
    const place = holder.appendChild(Object.assign(document.createElement("span"), { className: "local" }));
    return {
      time,
      place,
      words: `${(time % MINUTE ? toSecond : toMinute).format(time)}, your time`,
      counts: isLive && !holder.dataset.local,
    };
  });
  const passing = isLive ? [...document.querySelectorAll("[data-from], [data-until]")] : [];
  const spanOf = ({ dataset }) => [1000 * (dataset.from ?? -Infinity), 1000 * (dataset.until ?? Infinity)];

  let timer;
  const update = () => {
    const now = Date.now();
    for (const each of passing) {
      const [from, until] = spanOf(each);
      each.hidden = now < from || now >= until;
    }
    for (const { time, place, words, counts } of locals) {
      const text = counts && time > now ? `${words} \u00b7 ${timeLeft(time - now)}` : words;
      if (place.textContent !== text) place.textContent = text;
    }
    const waits = passing.flatMap(spanOf).map((time) => time - now);
    clearTimeout(timer);
    if (passing.length) timer = setTimeout(update, Math.min(MINUTE / 4, ...waits.filter((wait) => wait > 0)));
  };
  update();
  document.addEventListener("visibilitychange", update);

  // The id in the link by which the reader came is hers, where the page's is only its host's word.
  const pinnedId = () => {
    const given = new URLSearchParams(location.hash.slice(1)).get("id")?.toLowerCase();
    const isId = (text) => /^[0-9a-f]{64}$/.test(text ?? "");
    try {
      const key = `forward-league id ${new URL(page.dataset.root || ".", location.href)}`;
      if (isId(given)) sessionStorage.setItem(key, given);
      return [sessionStorage.getItem(key)].find(isId);
    } catch {
      return [given].find(isId);
    }
  };
  const carryId = () => {
    const id = pinnedId();
    // The verifier refuses an id that was cut short. To drop it would leave her unpinned, and unaware of it.
    const asked = location.hash.match(/[#&]id=([0-9a-f]{1,63})(&|$)/)?.[1] ?? id;
    for (const link of asked ? document.querySelectorAll("a[data-verify]") : []) {
      link.setAttribute("href", link.getAttribute("href").replace(/(&id=[0-9a-f]+)?$/, `&id=${asked}`));
    }
    if (!id) return;
    for (const link of document.querySelectorAll("a[data-app]")) {
      link.setAttribute("href", link.getAttribute("href").replace(/#id=[0-9a-f]+/, `#id=${id}`));
    }
    for (const place of document.querySelectorAll("[data-league]")) place.textContent = id;
  };
  carryId();
  addEventListener("hashchange", carryId);
}
