import { expect, it, vi } from 'vitest';
import { bringUp } from '../fleet/bring-up.ts';
import { addNode } from './nodes.ts';

const { api, cluster } = vi.hoisted(() => {
  const host = { read: () => [], dialect: { path: String } };
  const nodes = [{ name: 'x-control-plane', role: 'control-plane', address: '10.0.0.2', host }];
  return { api: { get: vi.fn() }, cluster: { name: 'x', nodes, subnets: { services: '10.96.0.0/16' } } };
});

vi.mock('../fleet/bring-up.ts');
vi.mock('../fleet/invite.ts', () => ({ whileInviting: (...given) => given.at(-1)() }));
vi.mock('../workflows/stored-cluster.ts', () => ({
  readStoredCluster: () => ({ cluster: { kubernetesVersion: 'v1.34.3' } }),
}));
vi.mock('./hosts.ts', () => ({ addHosts: () => ({ cluster, nodes: [] }) }));
vi.mock('./remembered.ts', () => ({ recall: () => ({ settings: {}, podNetwork: 'routed' }) }));
vi.mock('./state.ts', async (original) => ({ ...(await original()), withClusterLock: (_, work) => work() }));
vi.mock('./running.ts', () => ({
  existingCluster: () => cluster,
  chosenNodes: () => cluster.nodes,
  nodeNamed: vi.fn(),
  withApi: (_host, _operation, work) => work(api),
}));

it.each([
  [{ spec: { replicas: 2 } }, []],
  [undefined, ['addon']],
])("waits for a new node's DNS only if the add-ons are there: %j", async (addOn, skipPhases) => {
  api.get.mockResolvedValue(addOn);
  await addNode('x', 'worker', { signal: new AbortController().signal, report: () => undefined });
  expect(vi.mocked(bringUp).mock.lastCall[0].documents.init).toEqual({ skipPhases });
});
