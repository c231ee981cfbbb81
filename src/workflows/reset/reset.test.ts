import { expect, test, vi } from 'vitest';
import { linux } from '../../platform/linux.ts';
import { resetNode } from './reset.ts';

vi.mock('./pods.ts');
vi.mock('./firewall.ts');

const manifest = (folder) => `spec:
  containers:
    - command: [--kubelet-client-key=${folder}/apiserver-kubelet-client.key]
      volumeMounts: [{name: certs, mountPath: ${folder}}]
  volumes: [{name: certs, hostPath: {path: ${folder}}}]`;

test.each([
  ['/srv/pki', undefined, [expect.stringContaining('/srv/pki')]],
  ['/srv/pki', '/srv/pki/', []],
  ['/etc/kubernetes/pki', undefined, []],
])('tells if the keys in %s outlast a reset of %s', async (folder, certificatesDir, expected) => {
  const host = {
    dialect: linux,
    read: async (paths) =>
      paths.map((it) => (it.endsWith('apiserver.yaml') ? Buffer.from(manifest(folder)) : undefined)),
    stat: async (paths) => paths.map(() => undefined),
    list: async () => [],
  };
  const warnings = [];
  const report = ({ finding }) => finding && warnings.push(finding.message);
  const config = { dryRun: true, certificatesDir, criSocket: linux.runtimeEndpoints[0] };
  await resetNode(host, { config, phase: 'cleanup-node' }, { signal: new AbortController().signal, report });
  expect(warnings).toEqual(expected);
});
