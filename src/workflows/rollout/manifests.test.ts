import { expect, test } from 'vitest';
import { clusterSpecOf, timeoutsOf } from '../../config/defaults.ts';
import { loadPatches } from '../../check/patches.ts';
import { linux } from '../../platform/linux.ts';
import { digestOf } from '../node/record.ts';
import { readStaticPod } from '../static-pod.ts';
import { planManifests } from './manifests.ts';

/** How many seconds each rewritten pod gets to start, on a node whose `init` gave them ten minutes. */
async function rewritten(version, request, patches = []) {
  const [disk, files, pods] = [new Map(), {}, {}];
  const host = {
    dialect: linux,
    read: async (paths) => paths.map((it) => disk.get(it)),
    stat: async (paths) => paths.map(() => undefined),
  };
  const before = { cluster: clusterSpecOf({}, 'v1.33.4') };
  const run = {
    ...{ host, patches, earlierPatches: patches, earlier: [before], from: 'v1.33.4', facts: { environment: {} } },
    ...{ node: { name: 'cp' }, endpoint: { advertiseAddress: '192.0.2.1', bindPort: 6443 } },
    setUp: { pods, record: { files } },
  };
  const slow = timeoutsOf({ controlPlaneComponentHealthCheck: '10m' });
  for (const { path, write, component } of await planManifests({ ...run, ...before, request: {}, timeouts: slow })) {
    disk.set(path, Buffer.from(write.content));
    files[path] = digestOf(write.content);
    pods[component] = await readStaticPod(host, component);
  }
  const timeouts = timeoutsOf(request.timeouts);
  const plans = await planManifests({ ...run, cluster: clusterSpecOf({}, version), request, timeouts });
  return plans
    .filter(({ write }) => write)
    .map(({ container: { startupProbe } }) => startupProbe.failureThreshold * startupProbe.periodSeconds);
}

test('the time to start outlasts a change that does not name it', async () => {
  expect(await rewritten('v1.33.4', {})).toEqual([]);
  expect(await rewritten('v1.34.3', { upgrade: {}, timeouts: { upgradeManifests: '9m' } })).toEqual([600, 600, 600]);
});

test("an upgrade's timeouts, or the node's whole document, replace it", async () => {
  const timeouts = { controlPlaneComponentHealthCheck: '5m' };
  expect(await rewritten('v1.34.3', { upgrade: {}, timeouts })).toEqual([300, 300, 300]);
  expect(await rewritten('v1.33.4', { documents: { init: {} } })).toEqual([240, 240, 240]);
});

test('a patched probe is not taken for it', async () => {
  const text = 'spec: {containers: [{name: kube-apiserver, startupProbe: {periodSeconds: 30}}]}';
  expect(await rewritten('v1.33.4', {}, loadPatches([{ name: 'kube-apiserver.yaml', text }]))).toEqual([]);
});
