// @ts-nocheck
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Web } from "../ledger/sources.ts";
import { verifyLeague } from "../verifier/verify.ts";

export async function verify(league, options) {
  const root = existsSync(`${league}/public/checkpoint`) ? `${league}/public` : league;
  const folder = {
    read: async (path) => (existsSync(`${root}/${path}`) ? new Uint8Array(readFileSync(`${root}/${path}`)) : null),
    names: (path) => (existsSync(`${root}/${path}`) ? readdirSync(`${root}/${path}`) : []),
  };
  return verifyLeague(/^https?:/.test(league) ? new Web(new URL(`${league}/`)) : folder, league, options);
}
