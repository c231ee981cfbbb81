import { expect, it } from 'vitest';
import { meaningOf } from './yaml-file.ts';

it("tells Go's unset fields from a zero that the user chose", () => {
  const chosen = { evictionSoftGracePeriod: { 'memory.available': '0s' }, metadata: { annotations: { grace: '0s' } } };
  expect(meaningOf({ ...chosen, syncFrequency: '0s', labels: null })).toEqual(chosen);
  // A merge marks a key that goes with null.
  expect(meaningOf({ evictionSoftGracePeriod: { 'pid.available': null } })).toEqual({ evictionSoftGracePeriod: {} });
});
