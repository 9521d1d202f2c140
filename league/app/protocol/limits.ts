/** Bounds and quotas that the rules enforce. They are part of the format. */

export { MAX_TIME } from "../ledger/codec.ts";
export const MAX_ASSETS = 5_000;
export const MAX_ROUNDS = 100_000;
export const MAX_ENTRIES = 50_000;
export const MAX_REVISIONS = 100;
export const MAX_TRIALS = 10 ** 12;
/** Of a bundle or a lineage. */
export const MAX_BUNDLE_BYTES = 16 * 2 ** 20;
export const MAX_SIDE_BYTES = 16 * 2 ** 20;
export const ENTRANT_BLOB_BYTES = 256 * 2 ** 20;
export const ENTRANT_ROTATIONS = 1_000;
export const ENTRANT_SEARCHES = 10_000;
/** After this many in a row, a run is given up. */
export const HOST_FAULTS = 3;
