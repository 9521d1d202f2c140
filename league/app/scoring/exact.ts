/**
 * Arithmetic that gives the same bits on every machine, as docs/arithmetic.md defines it.
 *
 * IEEE 754 fixes the result of + - * / and sqrt. It does not fix the last digit of `Math.log`, `Math.exp` or
 * `Math.pow`, so nothing signed uses them. Everywhere, the order of operations is part of the result.
 */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { FIGURE_LIMIT, FIGURE_SCALE } from "./board.ts";

/** Stands for log 0. It is finite, and no run of gains undoes it. */
export const LOG_ZERO = -1e15;

const ROOT_2PI = Math.sqrt(2 * Math.PI);
const BIAS = 1023;
const bytes = new DataView(new ArrayBuffer(8));
const POWERS = Float64Array.from({ length: 2 * BIAS + 1 }, (_, biased) => {
  bytes.setUint16(0, biased << 4);
  return bytes.getFloat64(0);
});

function twoTo(power: number): number {
  return POWERS[power + BIAS]!;
}

/** The e for which a positive normal number lies in [2^(e-1), 2^e). It is -1022 for anything smaller. */
function exponentOf(value: number): number {
  bytes.setFloat64(0, value);
  return (bytes.getUint16(0) >> 4) - (BIAS - 1);
}

export function bitLength(count: number): number {
  return 32 - Math.clz32(count);
}

/** Rounds half to even. From 2^52 a double has no fraction, so adding that much does the rounding. */
export function round(value: number): number {
  const size = Math.abs(value);
  return size < 2 ** 52 ? Math.sign(value) * (size + 2 ** 52 - 2 ** 52) : value;
}

export function clip(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** `above / below` where `below` is positive. */
export function ratio(above: number, below: number, otherwise = 0): number {
  return below > 0 ? above / below : otherwise;
}

/** From the first to the last. */
export function total(values: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at]!;
  return sum;
}

/** It is 0 if there are no values. */
export function mean(values: ArrayLike<number>): number {
  return total(values) / Math.max(values.length, 1);
}

export function dot(one: Float64Array, other: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += one[at]! * other[at]!;
  return sum;
}

export function largestSize(values: Float64Array): number {
  let largest = 0;
  for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]!));
  return largest;
}

/**
 * Rounds the values, in place, to whole numbers of at most 2^bits in size, and gives the power of two that
 * they count. Sums of their products are exact in any order while they stay within 2^53.
 */
export function quantise(values: Float64Array, bits: number): number {
  const unit = twoTo(Math.max(exponentOf(largestSize(values)), -400) - bits);
  for (let at = 0; at < values.length; at++) values[at] = round(values[at]! / unit);
  return unit;
}

/** The natural logarithm, or `LOG_ZERO` at and below 0. */
export function log(value: number): number {
  if (!(value > 0)) return LOG_ZERO;
  // log m = 2 (s + s^3/3 + ... + s^21/21), where s = (m - 1) / (m + 1) and m is within sqrt 2 of 1.
  let exponent = exponentOf(value);
  if (value * twoTo(-exponent) < Math.SQRT1_2) exponent--;
  const mantissa = value * twoTo(-exponent);
  const s = (mantissa - 1) / (mantissa + 1);
  const square = s * s;
  let series = 1 / 21;
  for (let odd = 19; odd > 0; odd -= 2) series = series * square + 1 / odd;
  return exponent * Math.LN2 + 2 * s * series;
}

/** e to a power, which is first clipped to [-700, 700]. */
export function exp(value: number): number {
  const power = clip(value, -700, 700);
  const twos = round(power / Math.LN2);
  const rest = power - twos * Math.LN2;
  let series = 1;
  for (let term = 14; term > 0; term--) series = 1 + (series * rest) / term;
  return series * twoTo(twos);
}

function density(z: number): number {
  return exp((-z * z) / 2) / ROOT_2PI;
}

/** The normal tail over the density, for z >= 0: a power series below 3, Laplace's fraction from 3. */
function mills(z: number): number {
  if (z < 3) {
    let series = 1;
    for (let term = 40; term > 0; term--) series = 1 + (series * (z * z)) / (2 * term + 1);
    return 0.5 / density(z) - z * series;
  }
  let fraction = z;
  for (let term = 40; term > 0; term--) fraction = z + term / fraction;
  return 1 / fraction;
}

/** The standard normal distribution function. NaN stays NaN. */
export function normalCdf(z: number): number {
  if (Number.isNaN(z)) return z;
  const size = Math.min(Math.abs(z), 37);
  const tail = density(size) * mills(size);
  return z < 0 ? tail : 1 - tail;
}

/** The point that a standard normal exceeds with this chance, which lies strictly between 0 and 1. */
export function normalAbove(chance: number): number {
  const target = log(Math.min(chance, 1 - chance) * ROOT_2PI);
  let z = Math.sqrt(Math.max(-2 * target, 0));
  // Newton's method on the logarithm of the tail, which is concave.
  for (let step = 0; step < 7; step++) {
    const slope = mills(z);
    z = Math.max(z + (log(slope) - (z * z) / 2 - target) * slope, 0);
  }
  return chance > 0.5 ? -z : z;
}

/** A number as a board signs it: scaled, rounded half to even and saturated. NaN is null. */
export function figure(value: number): bigint | null {
  const scaled = value * FIGURE_SCALE;
  if (Math.abs(scaled) < 2 ** 63) return BigInt(round(scaled));
  if (Number.isNaN(scaled)) return null;
  return scaled > 0 ? FIGURE_LIMIT : -FIGURE_LIMIT;
}

export function saturate(whole: bigint): bigint {
  if (whole > FIGURE_LIMIT) return FIGURE_LIMIT;
  if (whole < -FIGURE_LIMIT) return -FIGURE_LIMIT;
  return whole;
}
