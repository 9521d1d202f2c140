/** The simulator: one portfolio's orders and prices in, its returns out. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { clip, dot, total } from "./exact.ts";
import type { Terms } from "./inputs.ts";
import { BPS, cashReturn, MAX_RETURN, type Move, type Quote } from "./prices.ts";

const WEIGHT_SCALE = 1e12;
/** Weights drift without bound as equity nears zero. */
const MAX_WEIGHT = 1e9;

/** Reads scaled big-endian integers into `values`, and fills out the rest with zeros. */
export function decode(packed: Uint8Array | null, values: Float64Array): void {
  values.fill(0);
  if (!packed) return;
  const view = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const count = Math.min(values.length, packed.length >> 3);
  for (let at = 0; at < count; at++) {
    values[at] = (view.getInt32(8 * at) * 2 ** 32 + view.getUint32(8 * at + 4)) / WEIGHT_SCALE;
  }
}

export class Book {
  /** The last decision, which a missed round may repeat. */
  readonly decided: Float64Array;
  /** The weights over the last bar, as they were known before it. */
  readonly held: Float64Array;
  /** What trading cost on the last bar, as a share of equity. */
  tradingCost = 0;
  /** Each position's value over equity, at the last close. */
  private readonly weights: Float64Array;
  private readonly target: Float64Array;
  /** 1 for each order that has not met a price yet. */
  private readonly waiting: Uint8Array;
  /** Whether the book goes back to its target on every bar. */
  private restoring = false;
  private ruined = false;

  constructor(assets: number) {
    this.decided = new Float64Array(assets);
    this.held = new Float64Array(assets);
    this.weights = new Float64Array(assets);
    this.target = new Float64Array(assets);
    this.waiting = new Uint8Array(assets);
  }

  /** Starts a round. If it `acts`, it orders `decided`, which trades in the steps that follow. */
  startRound(acts: boolean, terms: Terms): void {
    this.restoring = false;
    if (!acts || this.ruined) return;
    this.target.set(this.decided);
    this.waiting.fill(1);
    this.restoring = terms.holding === "rebalance";
  }

  /** Orders the book out of every position. */
  standDown(): void {
    this.target.fill(0);
    this.waiting.fill(1);
    this.restoring = false;
  }

  /** Fills what can be filled, and earns one bar. It gives the return after costs, in excess of cash. */
  step(move: Move, terms: Terms, liquidate: boolean): number {
    const { weights, held } = this;
    const { overnight, session } = move;
    const cash = cashReturn(terms);
    for (const asset of move.retired) weights[asset] = 0;
    for (let asset = 0; asset < weights.length; asset++) held[asset] = weights[asset]!;
    const night = overnight ? dot(weights, overnight) : 0;
    if (overnight) this.drift(overnight, 1 + night);

    if (this.restoring) this.waiting.fill(1);
    const trading = this.trade(move.fill, terms, held);
    let earned = 0;
    for (let asset = 0; asset < weights.length; asset++) earned += weights[asset]! * (session[asset]! - cash);
    const day = earned - trading - this.holdingCost(terms);
    this.drift(session, 1 + cash + day);

    const stake = Math.max(1 + night, 0);
    const equity = stake * (1 + cash + day);
    let result = night * (1 + cash) + stake * day;
    this.tradingCost = stake * trading;
    if (liquidate) {
      this.standDown();
      const paid = this.trade(move.close, terms, null);
      this.tradingCost += equity * paid;
      result -= equity * paid;
      this.drift(new Float64Array(weights.length), 1 - paid);
    }

    if (equity <= 0 || result <= -1) {
      this.ruined = true;
      weights.fill(0);
      this.standDown();
      return -1;
    }
    return Math.min(result, MAX_RETURN);
  }

  /** Fills the waiting orders that have a price, notes the new weights in `held`, and gives the cost. */
  private trade({ prices, charges }: Quote, terms: Terms, held: Float64Array | null): number {
    const { weights, target, waiting } = this;
    let cost = 0;
    for (let asset = 0; asset < weights.length; asset++) {
      if (!waiting[asset] || Number.isNaN(prices[asset])) continue;
      const size = Math.abs(target[asset]! - weights[asset]!);
      cost += size * (charges[asset]! + terms.impactBps * BPS * Math.sqrt(size));
      weights[asset] = target[asset]!;
      waiting[asset] = 0;
      if (held) held[asset] = target[asset]!;
    }
    return cost;
  }

  private holdingCost(terms: Terms): number {
    if (!terms.borrowBps && !terms.financingBps) return 0;
    const { weights } = this;
    let short = 0;
    for (let asset = 0; asset < weights.length; asset++) short += Math.max(-weights[asset]!, 0);
    const borrowed = Math.max(total(weights) - 1, 0);
    return ((terms.borrowBps * short + terms.financingBps * borrowed) * BPS) / terms.periodsPerYear;
  }

  private drift(returns: Float64Array, equity: number): void {
    const { weights } = this;
    for (let asset = 0; asset < weights.length; asset++) {
      const grown = equity > 0 ? (weights[asset]! * (1 + returns[asset]!)) / equity : 0;
      weights[asset] = clip(grown, -MAX_WEIGHT, MAX_WEIGHT);
    }
  }
}
