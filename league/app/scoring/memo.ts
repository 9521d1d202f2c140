/** What scoring a season has worked out so far, so that the next board costs only what is new. */

import type { EntryInput, SeasonInput } from "./inputs.ts";
import { Market } from "./market.ts";
import { needsForecasts, type Player, Progress, playRound } from "./play.ts";

interface Kept extends Player {
  /** For each unknown round, which of the runs were unknown when it was played. */
  unknown: Map<number, string>;
  /** A copy from just before the first unknown round. */
  settled: Progress | null;
}

/**
 * One for each season. It makes scoring faster, and never changes a board.
 *
 * New prices for an old round, new terms or a new asset start it afresh. A new entry plays from round 1. An
 * entry whose unknown rounds changed resumes from the copy made just before the first of them.
 */
export class Memo {
  private basis = "";
  private market: Market | null = null;
  private kept = new Map<string, Kept>();

  /** Plays what is new. The players are in the order of the season's entries. */
  update(season: SeasonInput): { market: Market; players: Player[] } {
    const market = this.takeMarket(season);
    for (const bars of season.rounds.slice(market.ids.length)) market.add(bars);
    const players = season.entries.map((entry) => resume(this.kept.get(entry.name), entry, season, market));

    const played = players.reduce((least, { progress }) => Math.min(least, progress.rounds), Infinity);
    for (let round = played + 1; round <= season.rounds.length; round++) {
      const due = players.filter(({ progress }) => progress.rounds < round);
      for (const player of due) {
        if (!player.settled && player.unknown.has(round)) player.settled = copy(player.progress);
      }
      playRound(season, market, round, due);
    }
    this.kept = new Map(players.map((player) => [player.entry.name, player]));
    this.market = market;
    return { market, players };
  }

  /** The market is withdrawn until the work is done, so that an interrupted update is never built upon. */
  private takeMarket(season: SeasonInput): Market {
    const { market } = this;
    this.market = null;
    const assets = season.rounds.reduce((most, bars) => Math.max(most, bars.close[0]?.length ?? 0), 0);
    const basis = JSON.stringify([season.terms, season.history?.id, needsForecasts(season), assets]);
    if (basis === this.basis && market?.ids.every((id, index) => id === season.rounds[index]?.id))
      return market;
    this.basis = basis;
    this.kept.clear();
    return new Market(season, assets);
  }
}

/** The entry at the last point that still holds for it. */
function resume(kept: Kept | undefined, entry: EntryInput, season: SeasonInput, market: Market): Kept {
  // An entry without a run plays one that is flat.
  const seeds = entry.runs.length || 1;
  const unknown = new Map(
    entry.unknown.map((round) => [round, entry.runs.map((run) => run(round) === "unknown").join()]),
  );
  if (kept?.progress.runs.length === seeds) {
    const changed = [...unknown.keys(), ...kept.unknown.keys()]
      .filter((round) => unknown.get(round) !== kept.unknown.get(round))
      .reduce((first, round) => Math.min(first, round), Infinity);
    const { progress, tape, settled } = kept;
    if (progress.rounds < changed) return { entry, progress, tape, unknown, settled };
    if (settled && settled.rounds < changed)
      return { entry, progress: settled, tape, unknown, settled: null };
  }
  const progress = new Progress(seeds, market.assets, needsForecasts(season));
  const tape = { returns: progress.runs.map(() => []), gross: [], largest: [] };
  return { entry, progress, tape, unknown, settled: null };
}

/** A deep copy that keeps each object's class, which `structuredClone` does not. */
function copy<T>(value: T): T {
  if (typeof value !== "object") return value;
  if (value instanceof Float64Array || value instanceof Uint8Array) return value.slice() as T;
  if (Array.isArray(value)) return value.map(copy) as T;
  const made = Object.create(Object.getPrototypeOf(value));
  for (const key in value) made[key] = copy(value[key]);
  return made;
}
