import { expect, test } from 'vitest';
import { clusterSpecOf } from '../../config/defaults.ts';
import { parsePatches } from '../../config/patches/parse.ts';
import { updateAddon } from './addons.ts';

const settings = (cluster) => ({ cluster: clusterSpecOf(cluster, 'v1.34.3'), kubelet: {} });
const byKeelson = { tokens: ['abcdef.0123456789abcdef'] };

test.each([
  ['kubeadm, whose flag skipped it', undefined, {}, [], false],
  ['kubeadm, whose file skips it', undefined, {}, ['addon/kube-proxy'], false],
  ['kubeadm, now asked for it', undefined, { disabled: false }, [], true],
  ['keelson, no longer disabling it', byKeelson, {}, [], true],
  ['keelson, now skipping it', byKeelson, {}, ['addon'], false],
])('kube-proxy, in a cluster made without it by %s', async (_, record, proxy, skipPhases, isInstalled) => {
  const [made, events] = [[], []];
  const run = {
    ...{ wanted: settings({ proxy }), earlier: [settings({ proxy: { disabled: true } })], patches: [] },
    request: { documents: { cluster: { proxy }, init: { skipPhases } } },
    setUp: { record },
    endpoint: { advertiseAddress: '192.0.2.1', bindPort: 6443 },
    api: { get: async () => undefined },
    changes: { objects: async (_api, objects) => made.push(...objects.map(({ kind }) => kind)) },
  };
  await updateAddon(run, 'kube-proxy', { report: (event) => events.push(event) });
  expect(made.includes('DaemonSet')).toBe(isInstalled);
  expect(events).toHaveLength(isInstalled || skipPhases.length > 0 ? 0 : 1);
});

test.each([
  ['new', true, false, 1],
  ['applied before', true, true, 0],
  ['absent', false, false, 0],
])('an add-on that waits for another control plane, its patch being %s', async (_, isGiven, isOld, warnings) => {
  const patches = parsePatches([{ name: 'corednsdeployment.yaml', text: 'spec: {replicas: 5}' }]);
  const [wanted, events] = [settings({}), []];
  const other = { spec: { nodeName: 'cp2', containers: [{ image: 'kube-apiserver:v1.33.1' }] } };
  const run = {
    ...{ wanted, earlier: [wanted], cluster: wanted.cluster, node: { name: 'cp1' }, request: { upgrade: {} } },
    ...{ patches: isGiven ? patches : [], earlierPatches: isOld ? patches : [] },
    api: { get: async () => ({}), list: async () => [other] },
  };
  await updateAddon(run, 'coredns', { report: (event) => events.push(JSON.stringify(event)) });
  expect(events.filter((it) => it.includes('--patches'))).toHaveLength(warnings);
});
