import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from './duration.ts';
import { parseQuantity } from './quantity.ts';

test.each([
  ['0', 0, '0s'],
  ['1h30m', 5_400_000, '1h30m0s'],
  ['90s', 90_000, '1m30s'],
  ['1.5s', 1500, '1.5s'],
  ['10s', 10_000, '10s'],
  ['-.5ms', -0.5, '-500µs'],
  ['87600h', 315_360_000_000, '87600h0m0s'],
])('the duration %s', (text, milliseconds, printed) => {
  expect([parseDuration(text), formatDuration(milliseconds)]).toEqual([milliseconds, printed]);
});

test.each(['', '5', '1d', '1h 30m', 'h', '3000000h'])('"%s" is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test('a printed duration reads back the same', async () => {
  const property = fc.property(fc.integer(), (it) => void expect(parseDuration(formatDuration(it))).toBeCloseTo(it, 3));
  await fc.assert(property, { seed: 1 });
});

test.each([
  ['100m', 0.1],
  ['2Gi', 2 ** 31],
  ['1k', 1000],
  ['1E', 1e18],
  ['1e3', 1000],
  ['1K', undefined],
  ['5MB', undefined],
  ['', undefined],
])('the quantity "%s"', (text, amount) => expect(parseQuantity(text)).toBe(amount));
