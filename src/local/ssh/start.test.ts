import { expect, it } from 'vitest';
import { differingSetting } from './start.ts';

const profile = { kubernetesVersion: 'v1.34.3', settings: { user: 'admin', config: { name: 'a.yaml', text: 'A' } } };

it.each([
  [{ config: { name: '../a.yaml', text: 'A' } }, undefined],
  [{ config: { name: 'a.yaml', text: 'B' } }, 'config'],
  [{ kubernetesVersion: '1.34' }, undefined],
  [{ kubernetesVersion: 'v1.34.3' }, undefined],
  [{ kubernetesVersion: '1.33' }, 'kubernetesVersion'],
  [{ user: 'admin', port: undefined }, undefined],
  [{ user: 'root' }, 'user'],
])('finds that %j differs from the cluster in %s', (asked, key) => {
  expect(differingSetting(profile, asked)).toBe(key);
});
