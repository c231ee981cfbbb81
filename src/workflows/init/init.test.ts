import { expect, test, vi } from 'vitest';
import { linux } from '../../platform/linux.ts';
import { init } from './init.ts';

const cluster = vi.hoisted(() => ({ isUp: true, created: [] }));

vi.mock('../../diagnose/facts.ts', async (original) => ({
  ...(await original()),
  kubeletVersionOf: async () => 'v1.34.3',
  observeNode: async () => {
    return { isRoot: true, hostname: 'host', criSockets: [], environment: {}, defaultAddress: { ipv4: '192.0.2.1' } };
  },
}));
vi.mock('../../clients/api-access.ts', () => ({ readApiAccess: async () => ({}) }));
vi.mock('../../clients/kubernetes.ts', async (original) => {
  const ClusterConfiguration = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
imageRepository: images.test`;
  class KubeClient {
    send = async () => ({ status: cluster.isUp ? 200 : 503 });
    get = async (path) => (path.endsWith('/kubeadm-config') ? { data: { ClusterConfiguration } } : undefined);
    create = async (_, object) => cluster.created.push(object);
    close = () => undefined;
  }
  return { ...(await original()), KubeClient };
});

const source = { name: 'kubeproxydaemonset.yaml', text: 'spec: {minReadySeconds: 7}' };
const settings = {
  node: { name: 'cp', criSocket: linux.runtimeEndpoints[0], taints: [], kubeletExtraArgs: [] },
  endpoint: { advertiseAddress: '192.0.2.9', bindPort: 7443 },
  patches: [{ source, target: 'kubeproxydaemonset', type: 'strategic' }],
};
const record = Buffer.from(JSON.stringify({ formatVersion: 1, role: 'init', finished: true, settings }));

async function proxyPhase(given, isUp = true) {
  Object.assign(cluster, { isUp, created: [] });
  const host = {
    dialect: linux,
    read: async (paths) => paths.map((it) => (it.endsWith('/keelson.json') ? record : undefined)),
    list: async () => [],
    lock: async () => async () => undefined,
  };
  const diffs = [];
  const operation = { signal: new AbortController().signal, report: ({ diff }) => diffs.push(diff) };
  const { node } = await init(
    host,
    { only: 'addon/kube-proxy', overStoredConfig: true, documents: { init: given } },
    operation,
  );
  return { node, made: JSON.stringify(cluster.created), shown: diffs.join('') };
}

test("a phase with no config keeps the node's name, address, port and patches", async () => {
  const { node, made } = await proxyPhase({});
  expect(node).toBe('cp');
  expect(made).toContain('https://192.0.2.9:7443');
  expect(made).toContain('"minReadySeconds":7');
  expect((await proxyPhase({ localAPIEndpoint: { bindPort: 8443 } })).made).toContain('https://192.0.2.9:8443');
});

test('its dry run shows what it would do, and needs no cluster', async () => {
  const { made, shown } = await proxyPhase({ dryRun: true });
  expect([made, shown]).toEqual(['[]', expect.stringContaining('images.test/kube-proxy')]);
  expect((await proxyPhase({ dryRun: true }, false)).shown).toContain('kube-proxy:v1.34.3');
});
