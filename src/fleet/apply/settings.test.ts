import { describe, expect, it, vi } from 'vitest';
import { linux } from '../../platform/linux.ts';
import { clusterKubeletConfigOf } from '../../render/kubelet/config.ts';
import { TOKEN_DEFAULTS } from '../../render/bootstrap-token.ts';
import { rollOut } from '../../workflows/rollout/rollout.ts';
import { isSelected } from '../../workflows/steps.ts';
import { Connections } from '../connections.ts';
import { listedHosts, readFleet } from '../fleet-file.ts';
import { preflightSite } from './host-checks.ts';
import { readInputs } from './inputs.ts';
import { nodeDocumentsOf } from './node-documents.ts';
import { observeFleet } from './observe.ts';
import { rollControlPlanes, rolloutRequestOf } from './roll.ts';
import { parseStamp, STAMP_PATH } from './stamp.ts';

vi.mock('../../workflows/rollout/rollout.ts');
vi.mock('../../diagnose/facts.ts', async (original) => ({
  ...(await original<object>()),
  observeNode: async () => ({ hostname: 'machine' }),
  detectCriSocket: () => 'unix:///run/containerd/containerd.sock',
  kubeletVersionOf: async () => 'v1.34.3',
}));
vi.mock('../../workflows/node/trial-render.ts');
vi.mock('../../diagnose/preflight.ts', () => ({
  preflight: async () => [{ rule: 'Swap', severity: 'error', message: 'A check failed.' }],
}));

const operation = { signal: new AbortController().signal, report: () => undefined };
const hosts = [
  { address: '198.51.100.1', role: 'control-plane', name: 'p1' },
  { address: '198.51.100.2', role: 'control-plane', name: 'p2' },
  { address: '198.51.100.3', role: 'worker', name: 'w' },
];

function bareHost() {
  const disk = new Map();
  return {
    dialect: linux,
    run: async () => ({ code: 0, stderr: '', stdout: `machine x86_64${'\0'.repeat(8)}` }),
    read: async (paths) => paths.map((path) => disk.get(path)),
    stat: async (paths) => paths.map(() => undefined),
    write: async (files) => files.forEach(({ path, content }) => disk.set(path, Buffer.from(content))),
  };
}

/** What an apply makes of a file, for hosts that are in no cluster. */
async function observed({ init = {}, join = {} }) {
  const cluster = { kubernetesVersion: 'v1.34.3', controlPlaneEndpoint: 'api.example.test:6443' };
  const documents = Object.entries({ Cluster: cluster, Init: init, Join: join }).map(([kind, fields]) => ({
    ...{ apiVersion: 'kubeadm.k8s.io/v1beta4', kind: `${kind}Configuration` },
    ...fields,
  }));
  const text = [{ apiVersion: 'keelson/v1', kind: 'Fleet', hosts }, ...documents].map((it) => JSON.stringify(it));
  const file = readFleet({ name: 'fleet.yaml', text: text.join('\n---\n') }, '.', operation);
  const connections = new Connections(() => ({ host: bareHost(), lost: operation.signal, close: () => undefined }));
  const beginning = { file, connections, inputs: await readInputs(file), pace: { failures: new Map() } };
  return observeFleet(beginning, listedHosts(file, connections), operation);
}

const runningAs = ({ cluster }) => ({ stored: { cluster, kubelet: clusterKubeletConfigOf(cluster, {}) } });

it("keeps a host's name and address where a kubeadm document has them empty", async () => {
  const [nodeRegistration, localAPIEndpoint] = [{ name: '' }, { advertiseAddress: '', bindPort: 7443 }];
  const run = await observed({
    init: { nodeRegistration, localAPIEndpoint },
    join: { nodeRegistration, controlPlane: { localAPIEndpoint } },
  });
  const [{ init }, { join }] = run.sites.map((site) => nodeDocumentsOf(run, site));
  expect([init.nodeRegistration.name, join.nodeRegistration.name]).toEqual(['p1', 'p2']);
  expect([init.localAPIEndpoint, join.controlPlane.localAPIEndpoint]).toEqual([
    { advertiseAddress: '198.51.100.1', bindPort: 7443 },
    { advertiseAddress: '198.51.100.2', bindPort: 7443 },
  ]);
});

describe("a new cluster's first token, which its hosts join with", () => {
  const own = { ttl: '2h' };
  const [mine, unsigned] = [{ groups: ['system:bootstrappers:mine'] }, { usages: ['authentication'] }];
  const fit = { ttl: '5h', groups: [...mine.groups, ...TOKEN_DEFAULTS.groups] };

  it.each([
    [undefined, [own]],
    [[], [own]],
    [[mine], [own, mine]],
    [[unsigned], [own, unsigned]],
    [
      [fit, mine],
      [fit, mine],
    ],
  ])('lets nodes in, given %j', async (bootstrapTokens, expected) => {
    const run = await observed({ init: { bootstrapTokens } });
    expect(nodeDocumentsOf(run, run.sites[0]).init.bootstrapTokens).toEqual(expected);
  });
});

describe('skipPhases', () => {
  const skipping = { skipPhases: ['preflight'] };

  it.each([
    [{}, ['rejected', 'rejected', 'rejected']],
    [{ init: skipping }, ['fulfilled', 'rejected', 'rejected']],
    [{ join: skipping }, ['rejected', 'fulfilled', 'fulfilled']],
  ])('leaves out the checks of the hosts that take %j', async (documents, expected) => {
    const run = await observed(documents);
    const results = await Promise.allSettled(run.sites.map((site) => preflightSite(run, site, bareHost(), operation)));
    expect(results.map(({ status }) => status)).toEqual(expected);
  });

  it.each([
    [[], ['addon/coredns', 'addon/kube-proxy']],
    [['addon/coredns', 'certs'], ['addon/kube-proxy']],
    [['addon'], []],
  ])('keeps every later rollout off the add-ons in %j', async (skipPhases, managed) => {
    const run = await observed({ init: { skipPhases } });
    for (const site of run.sites) {
      const { selection = {} } = rolloutRequestOf(run, runningAs(run), site, false);
      const phases = ['control-plane', 'addon/coredns', 'addon/kube-proxy'];
      expect(phases.filter((it) => isSelected(it, selection))).toEqual(['control-plane', ...managed]);
    }
  });
});

it("voids a control plane's stamp before it changes what the cluster shares", async () => {
  const [run, host] = [await observed({}), bareHost()];
  const stamp = { settings: 'earlier', version: 'v1.34.3', files: { '/a': 'b' }, fingerprint: 'same' };
  await host.write([{ path: STAMP_PATH, content: JSON.stringify({ formatVersion: 1, ...stamp }) }]);
  const task = { ...run.sites[0], seen: { ...run.sites[0].seen, stamp }, host, isStale: true, newFiles: [] };
  vi.mocked(rollOut).mockResolvedValue({ restarts: [] });
  await rollControlPlanes(run, runningAs(run), [task], operation);
  expect(parseStamp((await host.read([STAMP_PATH]))[0])).toMatchObject({ ...stamp, settings: '' });
});
