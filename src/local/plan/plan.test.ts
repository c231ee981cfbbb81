import { parse } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { filledCniManifest } from '../add-ons.ts';
import { blueprintOf, plainNode } from './blueprint.ts';
import { patchedContainerdConfig } from './containerd.ts';
import { rehearse, rehearseAdded, shownConfig } from './rehearsal.ts';

const kubernetesVersion = 'v1.34.3';

function planOf(cluster: object, settings = {}) {
  const text = JSON.stringify({ apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', ...cluster }, null, 1);
  const request = { asKind: true, settings: { config: { name: 'kind.yaml', text }, ...settings } };
  const blueprint = blueprintOf(request, kubernetesVersion);
  return { blueprint, ...rehearse(blueprint, { driver: 'docker', image: { flavour: 'kind', kubernetesVersion } }) };
}
const merges = (...patches: object[]) => ({ kubeadmConfigPatches: patches.map((it) => JSON.stringify(it)) });
const operations = (target: object, ...patch: object[]) => ({
  kubeadmConfigPatchesJSON6902: [{ kind: 'ClusterConfiguration', ...target, patch: JSON.stringify(patch) }],
});
const [plane, worker] = [{ role: 'control-plane' }, { role: 'worker' }];
const verbose = [{ name: 'v', value: '3' }];

describe("kind's config", () => {
  it('names nodes as kind does, and puts several control planes behind one endpoint', () => {
    const { plans, blueprint } = planOf({ name: 'x', nodes: [worker, plane, worker, {}] });
    expect(plans.map(({ member }) => member.name)).toEqual([
      'x-control-plane',
      'x-worker',
      'x-worker2',
      'x-control-plane2',
    ]);
    expect(plans[0].documents.cluster?.controlPlaneEndpoint).toBe('10.213.128.6:6443');
    expect(blueprint.warnings.filter(({ rule }) => rule.includes('patch'))).toEqual([]);
  });

  it.each([undefined, 'v1beta2', 'v1beta3', 'v1beta4'])('applies both shapes of argument under %s', (version) => {
    const apiVersion = version && `kubeadm.k8s.io/${version}`;
    const target = version ? { group: 'kubeadm.k8s.io', version } : {};
    for (const patches of [
      merges({ apiVersion, kind: 'ClusterConfiguration', scheduler: { extraArgs: { v: '3' } } }),
      merges({ apiVersion, kind: 'ClusterConfiguration', scheduler: { extraArgs: verbose } }),
      operations(target, { op: 'add', path: '/scheduler/extraArgs/v', value: '3' }),
      operations(target, { op: 'add', path: '/scheduler/extraArgs/-', value: verbose[0] }),
    ]) {
      const { plans, blueprint } = planOf(patches);
      expect([plans[0].documents.cluster?.scheduler?.extraArgs, blueprint.warnings]).toEqual([verbose, []]);
    }
  });

  it('refuses a name that no host name can hold, before anything is asked of the machine', () => {
    expect(() => blueprintOf({ name: 'A_b', settings: {} })).toThrow('cannot name a cluster');
  });

  it('has no warning for an ignored Swap check, since its kubelets allow swap', () => {
    const overrides = { init: { nodeRegistration: { ignorePreflightErrors: ['Swap'] } } };
    expect(planOf({}, { overrides }).blueprint.warnings).toEqual([]);
  });

  it('lets a machine with one CPU or little memory through, on every node', () => {
    const [founder, joiner] = planOf({ nodes: [plane, plane] }).plans;
    for (const document of [founder.documents.init, joiner.documents.join])
      expect(document?.nodeRegistration?.ignorePreflightErrors).toEqual(['NumCPU', 'Mem']);
  });

  it("adds a patch's lists to those of the fields, and the node's patch comes last", () => {
    const labelled = (value: string) =>
      merges({ kind: 'InitConfiguration', nodeRegistration: { kubeletExtraArgs: { 'node-labels': value } } });
    const { plans } = planOf({ ...labelled('c=0'), nodes: [{ labels: { a: '1', b: '1' }, ...labelled('b=2,c=2') }] });
    expect(plans[0].documents.init?.nodeRegistration?.kubeletExtraArgs).toContainEqual({
      name: 'node-labels',
      value: 'a=1,b=2,c=2',
    });
  });

  it("keeps a node's kubelet patch to that node, the first too", () => {
    const pods = (maxPods: number) => merges({ kind: 'KubeletConfiguration', maxPods });
    const { plans } = planOf({ ...pods(50), nodes: [pods(60), { ...worker, ...pods(70) }, worker] });
    expect(plans[0].documents.kubelet?.maxPods).toBe(50);
    const own = plans.map(({ member }) => member.patches?.map(({ source }) => parseYaml(source.text)));
    expect(own).toEqual([[{ maxPods: 60 }], [{ maxPods: 70 }], []]);
  });

  it('orders the addresses by the first Service subnet, and tells of a subnet that a patch sets', () => {
    const networking = {
      ipFamily: 'dual',
      podSubnet: 'fd00:1::/56,10.1.0.0/16',
      serviceSubnet: 'fd00:2::/112,10.2.0.0/16',
    };
    expect(planOf({ networking }).plans[0].member).toMatchObject({ address: 'fd6b::2', secondAddress: '10.213.128.2' });
    const patched = merges({ kind: 'ClusterConfiguration', networking: { serviceSubnet: '10.9.0.0/16' } });
    expect(planOf(patched).subnets).toEqual({ pods: undefined, services: '10.9.0.0/16' });
  });

  it('tells of a subnet that is asked for, though it is the usual one', () => {
    const networking = { podSubnet: '10.244.0.0/16' };
    for (const { subnets } of [planOf({ networking }), planOf({}, { overrides: { cluster: { networking } } })])
      expect(subnets).toEqual({ pods: '10.244.0.0/16', services: undefined });
  });

  it("takes an external etcd in place of the image's", () => {
    const etcd = { external: { endpoints: ['http://192.0.2.1:2379'] } };
    const { blueprint } = planOf(merges({ kind: 'ClusterConfiguration', etcd }));
    const image = { flavour: 'keelson', kubernetesVersion, etcdImageTag: '3.5.16-0' } as const;
    expect(rehearse(blueprint, { driver: 'docker', image }).plans[0].documents.cluster.etcd).toEqual(etcd);
  });

  it('refuses flags for a kube-proxy that is off', () => {
    const overrides = { kubeProxy: { mode: 'nftables' } };
    const skipped = merges({ kind: 'InitConfiguration', skipPhases: ['addon'] });
    for (const cluster of [{ networking: { kubeProxyMode: 'none' } }, skipped])
      expect(() => planOf(cluster, { overrides })).toThrow('kube-proxy is turned off');
    expect(planOf({}, { overrides }).plans[0].documents.kubeProxy.mode).toBe('nftables');
  });

  it('hides secrets in the config that it shows', () => {
    const token = 'abcdef.0123456789abcdef';
    const shown = shownConfig(planOf(merges({ kind: 'InitConfiguration', bootstrapTokens: [{ token }] })).plans[0]);
    expect([shown.includes('bootstrapTokens'), shown.includes(token)]).toEqual([true, false]);
  });

  const join = (nodeRegistration: object) => ({ kind: 'JoinConfiguration', nodeRegistration });
  it.each([
    [operations({}, { op: 'remove', path: '/apiServer/extraVolumes' }), /cannot remove/],
    [merges({ apiVersion: 'kubeadm.k8s.io/v9', kind: 'ClusterConfiguration' }), /tied to/],
    [merges({ kind: 'InitConfiguration', localAPIEndpoint: { bindPort: 7443 } }), /keelson sets localAPIEndpoint/],
    [{ nodes: [merges(join({ taints: [] }), { kind: 'InitConfiguration' })] }, /runs init, not join/],
    [{ ...merges(join({ name: 'same' })), nodes: [plane, worker, worker] }, /register as same/],
    [merges({ kind: 'InitConfiguration', dryRun: true }), /dryRun would still boot/],
    [{ nodes: [worker] }, /control.plane/],
  ])('refuses %j', (cluster, message) => expect(() => planOf(cluster)).toThrow(message));

  it('checks what flags set like the rest', () => {
    const overrides = { cluster: { apiServer: { extraArgs: [{ name: 'insecure-port', value: '0' }] } } };
    expect(() => planOf({}, { overrides })).toThrow(/insecure-port/);
    expect(() => planOf({}, { featureGates: { NoSuchGate: true } })).toThrow(/NoSuchGate/);
  });
});

describe('flags over a file', () => {
  const gates = (...values: string[]) => ({ extraArgs: values.map((value) => ({ name: 'feature-gates', value })) });
  const gated = (...values: string[]) => merges({ kind: 'ClusterConfiguration', apiServer: gates(...values) });
  const argumentsOf = (cluster, settings?) => planOf(cluster, settings).plans[0].documents.cluster.apiServer.extraArgs;

  it("add their gates to the file's, and win a clash", () => {
    const file = gated('WatchList=true,ImageVolume=false');
    const overrides = { cluster: { apiServer: gates('ImageVolume=true') } };
    for (const settings of [{ overrides }, { featureGates: { ImageVolume: true } }]) {
      const [{ value }, ...others] = argumentsOf(file, settings);
      expect([value.split(',').sort(), others]).toEqual([['ImageVolume=true', 'WatchList=true'], []]);
    }
    const kubelet = merges({ kind: 'KubeletConfiguration', featureGates: { ImageVolume: false } });
    const [{ documents }] = planOf(kubelet, { featureGates: { ImageVolume: true } }).plans;
    expect(documents.kubelet.featureGates).toEqual({ ImageVolume: true });
  });

  it("do not bring a field's gate back with a repeated argument", () => {
    const file = { featureGates: { ImageVolume: true }, ...gated('ImageVolume=false', 'WatchList=true') };
    expect(argumentsOf(file)).toEqual(gates('ImageVolume=false', 'WatchList=true').extraArgs);
  });

  it.each([
    ['Port-80', 'Port-81', ['NumCPU', 'Mem', 'Port-80', 'Port-81']],
    ['all', 'Port-81', ['all']],
    ['Port-80', 'all', ['all']],
  ])('ignore the check %s of the file and %s of a flag', (inFile, inFlag, expected) => {
    const ignoring = (name) => ({ nodeRegistration: { ignorePreflightErrors: [name] } });
    const file = merges({ kind: 'InitConfiguration', ...ignoring(inFile) });
    const [{ documents }] = planOf(file, { overrides: { init: ignoring(inFlag) } }).plans;
    expect(documents.init.nodeRegistration.ignorePreflightErrors).toEqual(expected);
  });
});

describe("containerd's config", () => {
  const base = 'version = 2\n[a]\nratio = 1.0\ncount = 1\ngone = true\n';
  const patched = (cluster: object) => patchedContainerdConfig(base, planOf(cluster).blueprint.kindTree);

  it('takes both kinds of patch, and keeps whole numbers apart from floats', () => {
    const text = patched({
      containerdConfigPatches: ['[a."b.c"]\nlist = ["x"]'],
      containerdConfigPatchesJSON6902: [
        '[{"op": "remove", "path": "/a/gone"}, {"op": "add", "path": "/a/more", "value": 5}]',
      ],
    });
    expect(parse(text, { integersAsBigInt: true })).toEqual({
      version: 2n,
      a: { ratio: 1, count: 1n, more: 5n, 'b.c': { list: ['x'] } },
    });
  });

  it('refuses a patch for another version', () => {
    expect(() => patched({ containerdConfigPatches: ['version = 3'] })).toThrow(/for version 3/);
  });
});

it("fills in the image's CNI manifest", () => {
  const template = `# would you kindly template this file
---
kind: DaemonSet
spec: {template: {spec: {containers: [{env: [{name: POD_SUBNET, value: "{{ .PodSubnet }}"}]}]}}}`;
  const [{ spec }] = JSON.parse(filledCniManifest(template, '10.1.0.0/16', '10.0.0.2:6443')).items;
  expect(spec.template.spec.containers[0].env.map(({ value }) => value)).toEqual(['10.1.0.0/16', '10.0.0.2:6443']);
});

it("refuses to add a node under another's name", () => {
  const naming = merges({ kind: 'JoinConfiguration', nodeRegistration: { name: 'edge' } });
  const { blueprint } = planOf({ nodes: [plane, worker], ...naming });
  const subnets = { pods: '10.244.0.0/16', services: '10.96.0.0/16' };
  const site = { driver: 'docker', image: { flavour: 'kind', kubernetesVersion }, subnets, nodes: [], apiHost: '::1' };
  const adding = (taken) => () => rehearseAdded(blueprint, plainNode('kind-worker2', 'worker', {}), site, taken);
  expect(adding(['kind-control-plane', 'edge'])).toThrow('kind-worker2 register as edge');
  expect(adding(['kind-control-plane'])).not.toThrow();
});
