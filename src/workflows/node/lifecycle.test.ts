import { expect, test } from 'vitest';
import { completeNode } from '../../config/node-spec.ts';
import { linux } from '../../platform/linux.ts';
import { recordedNode, refuseChangedSettings } from './lifecycle.ts';

const [detected, flagged] = ['unix:///run/detected.sock', 'unix:///run/flagged.sock'];
const kubeletExtraArgs = [{ name: 'container-runtime-endpoint', value: flagged }];
const nodeOf = (given) => completeNode(linux, given, { hostname: 'a', criSocket: () => detected, taints: [] });
const recordOf = (given) => ({ role: 'init', settings: { node: recordedNode(nodeOf(given)) } });

test("with no criSocket, the runtime is the one that the kubelet's flag names", () => {
  expect(nodeOf({ kubeletExtraArgs }).criSocket).toBe(flagged);
  expect(nodeOf({}).criSocket).toBe(detected);
});

test('a record that holds the detected socket beside that flag is unchanged', async () => {
  const earlier = recordOf({ kubeletExtraArgs, criSocket: detected });
  await expect(refuseChangedSettings(earlier, recordOf({ kubeletExtraArgs }))).resolves.toBeUndefined();
  const other = recordOf({ kubeletExtraArgs, criSocket: 'unix:///run/other.sock' });
  await expect(refuseChangedSettings(earlier, other)).rejects.toThrow('other settings');
  await expect(refuseChangedSettings(recordOf({}), recordOf({ kubeletExtraArgs }))).rejects.toThrow('other settings');
});
