import { expect, it } from 'vitest';
import { documentsFor } from './describe.ts';

it("keeps the file's arguments and gates beside those of flags", () => {
  const [gates, verbose] = [(value) => ({ name: 'feature-gates', value }), (value) => ({ name: 'v', value })];
  const profiling = { name: 'profiling', value: 'false' };
  const text = JSON.stringify({
    ...{ apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' },
    apiServer: { extraArgs: [gates('WatchList=true'), profiling, verbose('1')] },
    scheduler: { extraArgs: [profiling] },
  });
  const flags = { apiServer: { extraArgs: [verbose('4'), gates('AllAlpha=false')] }, scheduler: { extraArgs: [] } };
  const { cluster } = documentsFor({ config: { name: 'kubeadm.json', text }, overrides: { cluster: flags } });
  expect(cluster.scheduler.extraArgs).toEqual([profiling]);
  expect(cluster.apiServer.extraArgs).toEqual([gates('WatchList=true,AllAlpha=false'), profiling, verbose('4')]);
});

it("ignores the file's preflight checks as well as those of flags", () => {
  const ignoring = (name) => ({ nodeRegistration: { ignorePreflightErrors: [name] } });
  const text = JSON.stringify({ apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'InitConfiguration', ...ignoring('Mem') });
  const { init } = documentsFor({ config: { name: 'kubeadm.json', text }, overrides: { init: ignoring('NumCPU') } });
  expect(init.nodeRegistration.ignorePreflightErrors).toEqual(['Mem', 'NumCPU']);
});
