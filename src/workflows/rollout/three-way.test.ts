import * as fc from 'fast-check';
import { apply } from 'tiny-merge-patch';
import { expect, test } from 'vitest';
import { differences, merged } from './three-way.ts';

const seeded = { seed: 1, numRuns: 300 };
const leaf = fc.oneof(
  fc.integer({ min: 0, max: 3 }),
  fc.array(fc.constantFrom('x', 'y'), { minLength: 1, maxLength: 2 }),
);
const mappingOf = (value: fc.Arbitrary<unknown>) =>
  fc.dictionary(fc.constantFrom('a', 'b', 'c'), value, { minKeys: 1, noNullPrototype: true });
const settings = mappingOf(fc.oneof(leaf, mappingOf(leaf)));

test('what nobody edited becomes what is wanted, and what is not asked for stays', async () => {
  await fc.assert(
    fc.property(settings, settings, (one, other) => {
      expect(apply(one, merged(one, other, one))).toEqual(other);
      expect(merged(one, one, other)).toEqual(other);
    }),
    seeded,
  );
});

test('a key that only the live value has survives any change, and a second merge changes nothing', async () => {
  await fc.assert(
    fc.property(settings, settings, leaf, (base, wanted, own) => {
      const found = { ...base, own };
      const result = apply(found, merged(base, wanted, found));
      expect(differences(result, wanted)).toEqual(['own']);
      expect(apply(result, merged(base, wanted, result))).toEqual(result);
    }),
    seeded,
  );
});

test('named items merge one by one', () => {
  const base = [{ name: 'dns', image: 'old' }, { name: 'gone' }];
  const wanted = [{ name: 'dns', image: 'new' }, { name: 'added' }];
  const found = [{ name: 'sidecar' }, { name: 'dns', image: 'old', cpu: 2 }, { name: 'gone' }];
  expect(merged(base, wanted, found)).toEqual([
    { name: 'sidecar' },
    { name: 'dns', image: 'new', cpu: 2 },
    { name: 'added' },
  ]);
});
