import { expect, it } from 'vitest';
import { differenceFrom } from './start.ts';

it('takes no-limit for a contradiction of the limit that a cluster has', () => {
  const [cluster, made] = [{ nodes: [] }, { memoryBytes: 2 ** 31 }];
  const asking = (...unlimited) => differenceFrom(cluster, made, { settings: {}, unlimited });
  expect([asking('memoryBytes'), asking('cpus'), asking()]).toEqual(['a limit of --memory', undefined, undefined]);
});
