/** Node 20 is the first with `toSorted`, `with` and a global `crypto`. `engines` in package.json says the same. */
const OLDEST_NODE = 20;

export function checkNode(): void {
  const { node } = process.versions;
  if (Number.parseInt(node, 10) < OLDEST_NODE) {
    throw new Error(
      `forward-league needs Node ${OLDEST_NODE} or later, and this is ${node}. Install a newer one.`,
    );
  }
}
