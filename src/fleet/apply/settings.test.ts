import { describe, expect, it } from 'vitest';
import { linux } from '../../platform/linux.ts';
import { TOKEN_DEFAULTS } from '../../render/bootstrap-token.ts';
import { Connections } from '../connections.ts';
import { listedHosts, readFleet } from '../fleet-file.ts';
import { readInputs } from './inputs.ts';
import { nodeDocumentsOf } from './node-documents.ts';
import { observeFleet } from './observe.ts';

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
    const { sites } = await observed({ init: { bootstrapTokens } });
    expect(sites[0].documents.init.bootstrapTokens).toEqual(expected);
  });
});
