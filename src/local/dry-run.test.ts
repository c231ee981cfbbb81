import { expect, it } from 'vitest';
import { planCluster } from './dry-run.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };

function settingsFor(inFile, more) {
  const cluster = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration', kubernetesVersion: inFile };
  return { config: { name: 'kubeadm.json', text: JSON.stringify(cluster) }, ...more };
}

it('refuses a label for another release than the image has', () => {
  const settings = settingsFor('stable-1.33', { image: 'kindest/node:v1.34.3' });
  expect(() => planCluster({ settings }, operation)).toThrow('"stable-1.33" is not the release of the image, v1.34.3');
});

it.each([
  // The file, the flag and the stored default; then the node's release, and the control plane's.
  ['v1.33.4', undefined, undefined, 'v1.33.2', 'v1.33.4'],
  ['v1.33.4', undefined, '1.32', 'v1.33.2', 'v1.33.4'],
  ['v1.33.4', '1.33', undefined, 'v1.33.2', 'v1.33.4'],
  ['v1.33.4', '1.32', undefined, 'v1.32.3', 'v1.32.3'],
  ['stable-1.33', undefined, undefined, 'v1.33.2', 'v1.33.2'],
  ['stable', undefined, undefined, 'v1.34.3', 'v1.34.3'],
  [undefined, undefined, '1.32', 'v1.32.3', 'v1.32.3'],
])('takes the release from %s in the file, %s in a flag and %s by default', (inFile, flag, stored, node, plane) => {
  const settings = settingsFor(inFile, { kubernetesVersion: flag });
  const plan = planCluster({ settings, defaults: { kubernetesVersion: stored } }, operation);
  expect(plan.kubernetesVersion).toBe(node);
  expect(plan.nodes[0].config).toContain(`kubernetesVersion: ${plane}\n`);
});

it('refuses a flag for another release than the image has', () => {
  const settings = { image: 'kindest/node:v1.34.3', kubernetesVersion: '1.32' };
  expect(() => planCluster({ settings }, operation)).toThrow('holds Kubernetes v1.34.3, not 1.32');
});

it.each([
  ['flag', 'file', 'flag'],
  [undefined, 'file', 'file'],
  [undefined, undefined, 'stored'],
])('takes the name from %s in a flag and %s in the file, before the default', (name, inFile, expected) => {
  const text = JSON.stringify({ apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', name: inFile });
  const request = { name, defaultName: 'stored', settings: { config: { name: 'kind.json', text } } };
  expect(planCluster(request, operation).name).toBe(expected);
});

it("plans the kubelet's cgroupRoot that the image would get", () => {
  const configOn = (image, config?) => planCluster({ settings: { image, config } }, operation).nodes[0].config;
  expect(configOn('kindest/node:v1.34.3')).toContain('cgroupRoot: /kubelet\n');
  expect(configOn('keelson.local/node:v1.34.3')).not.toContain('cgroupRoot');
  const patch = JSON.stringify([{ op: 'remove', path: '/cgroupRoot' }]);
  const kubeadmConfigPatchesJSON6902 = [{ kind: 'KubeletConfiguration', patch }];
  const text = JSON.stringify({ apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', kubeadmConfigPatchesJSON6902 });
  expect(configOn('kindest/node:v1.34.3', { name: 'kind.json', text })).not.toContain('cgroupRoot');
});
