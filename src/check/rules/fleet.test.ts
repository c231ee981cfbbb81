import { expect, test } from 'vitest';
import { broken, cluster, init, join, kubelet, reset } from './support/test-documents.ts';

const plane = (last = 11, more = {}) => ({ address: `198.51.100.${last}`, role: 'control-plane', ...more });
const worker = (more = {}) => ({ address: '198.51.100.21', role: 'worker', ...more });
const fleet = (more = {}) => ({ apiVersion: 'keelson/v1', kind: 'Fleet', hosts: [plane()], ...more });
const withWorker = (more) => fleet({ hosts: [plane(), worker(more)] });
const three = [plane(11), plane(12), plane(13)];
const virtualIP = { address: '198.51.100.10' };
const twoWorkers = (more) => fleet({ hosts: [plane(), worker(more), worker({ address: '198.51.100.22' })] });
const flag = (name, value) => ({ kubeletExtraArgs: [{ name, value }] });
const joining = (nodeRegistration) => join({ discovery: undefined, nodeRegistration });
const dualStack = cluster({
  networking: { podSubnet: '10.244.0.0/16,fd00:10:244::/56', serviceSubnet: '10.96.0.0/16,fd00:10:96::/112' },
});
const secondOf = (last) => ({ secondAddress: `2001:db8::${last}` });

test.each([
  ['fleet-host', [twoWorkers(), joining(flag('node-ip', '198.51.100.21'))]],
  ['fleet-host', [twoWorkers(), joining(flag('hostname-override', 'w'))]],
  ['', [twoWorkers(flag('node-ip', '198.51.100.21')), joining(flag('node-ip', '198.51.100.22'))]],
  ['', [twoWorkers(), joining(flag('node-ip', '0.0.0.0'))]],
  ['fleet-host', [withWorker(secondOf(2)), dualStack]],
  ['', [fleet({ hosts: [plane(11, secondOf(1)), worker(secondOf(2))] }), dualStack]],
  ['', [{ ...withWorker(), podNetwork: 'none' }, dualStack]],
  ['', [fleet(), cluster(), kubelet(), join({ discovery: undefined })]],
  ['', withWorker({ name: 'w1', labels: { 'node-role.kubernetes.io/worker': '' }, kubelet: { maxPods: 50 } })],
  ['', [fleet({ hosts: three, virtualIP }), cluster({ controlPlaneEndpoint: 'api.example.test:8443' })]],
  ['', [fleet(), init({ localAPIEndpoint: { advertiseAddress: '198.51.100.11' } })]],
  ['', fleet({ files: [{ source: 'a', path: '/a', mode: 0o644 }] })],
  ['fleet-setting', fleet({ files: [{ source: 'a', path: '/a', mode: 644 }] })],
  ['fleet-setting', withWorker({ address: 'w1.example.test' })],
  ['fleet-setting', withWorker({ address: '' })],
  ['fleet-setting', withWorker({ ssh: { host: '-oProxyCommand=x' } })],
  ['fleet-setting', withWorker({ labels: { 'a b': 'c' } })],
  ['fleet-setting', fleet({ install: {} })],
  ['fleet-host', withWorker({ address: '198.51.100.11' })],
  ['fleet-host', [fleet(), cluster({ networking: { podSubnet: '198.51.0.0/16' } })]],
  ['fleet-control-planes', fleet({ hosts: [worker()] })],
  ['fleet-control-planes', fleet({ hosts: three })],
  ['fleet-control-planes', fleet({ hosts: three, virtualIP: { ...virtualIP, port: 6443 } })],
  ['fleet-control-planes', [fleet({ virtualIP }), cluster({ controlPlaneEndpoint: '198.51.100.10' })]],
  ['fleet-supersedes', [fleet(), join()]],
  ['document-no-effect', [fleet(), reset()]],
  ['taint', withWorker({ taints: [{ key: 'a', effect: 'Never' }] })],
  ['unknown-key', withWorker({ kubelet: { maxPod: 50 } })],
])('%j is what fleet %# breaks', (rules, documents) => {
  expect(broken(documents)).toBe(rules);
});

test("a host's kubelet settings are judged as the cluster's are", () => {
  const settings = { imageGCHighThresholdPercent: 150 };
  expect(broken(withWorker({ kubelet: settings }))).toBe(broken([fleet(), kubelet(settings)]));
  expect(broken(withWorker({ kubelet: settings }))).not.toBe('');
});
