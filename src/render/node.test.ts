import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parsePatches } from '../config/patches/parse.ts';
import { windowsFlagWords, windowsKubelet } from './kubelet/windows.ts';
import { renderNode } from './node.ts';

const cluster = { kubernetesVersion: 'v1.34.3' };
const named = (rendered, name) => rendered.files.find(({ path }) => path.endsWith(name))?.content;

function worker(os, { kubelet = {}, nodeRegistration = {}, ...more } = {}) {
  const documents = { cluster, kubelet, join: { nodeRegistration } };
  const rendered = renderNode({ documents, role: 'join', os, ...more });
  return { ...rendered, config: parse(named(rendered, 'config.yaml')), flags: named(rendered, 'kubeadm-flags.env') };
}

it('gives the drive to paths with exactly one leading slash, and only on Windows', async () => {
  const rest = fc.array(fc.string({ unit: fc.constantFrom(...'av $%"é'), minLength: 1 }), { minLength: 1 });
  const start = fc.constantFrom('/', '//', '\\\\', '\\', 'E:/', 'E:\\', '', '../');
  await fc.assert(
    fc.property(start, rest, (start, parts) => {
      const kubelet = { tlsCertFile: start + parts.join('/'), providerID: '/not/a/path' };
      const { config, adaptations } = worker('windows', { kubelet, drive: 'D:' });
      const tlsCertFile = start === '/' ? `D:\\${parts.join('\\')}` : kubelet.tlsCertFile;
      expect(config).toMatchObject({ ...kubelet, tlsCertFile });
      expect(adaptations.some((line) => line.startsWith('tlsCertFile'))).toBe(start === '/');
      expect(worker('linux', { kubelet })).toMatchObject({ config: kubelet, adaptations: [] });
    }),
    { seed: 1, numRuns: 60 },
  );
});

it('reports every field in which a Windows config differs, and changes nothing that it was given', () => {
  const kubelet = Object.freeze({
    ...{ resolvConf: '/run/resolv.conf', enforceNodeAllocatable: ['pods'], singleProcessOOMKill: false },
    ...{ systemCgroups: '/system', imageServiceEndpoint: 'unix:///run/i.sock', maxPods: 7 },
  });
  const { config, adaptations } = worker('windows', { kubelet });
  expect(config).toMatchObject({ resolvConf: '', cgroupsPerQOS: false, enforceNodeAllocatable: [], maxPods: 7 });
  const { containerRuntimeEndpoint, ...onLinux } = worker('linux', { kubelet }).config;
  const differing = Object.keys({ ...onLinux, cgroupsPerQOS: true }).filter(
    (field) => JSON.stringify(onLinux[field]) !== JSON.stringify(config[field]),
  );
  expect(adaptations.map((line) => /^\w+/.exec(line)![0]).sort()).toEqual(differing.sort());
  expect(differing).toHaveLength(8);
});

it("lets a node's patch undo an adaptation", () => {
  const patches = parsePatches([{ name: 'kubeletconfiguration.yaml', text: 'resolvConf: /k/resolv.conf' }]);
  expect(worker('windows', { patches }).config.resolvConf).toBe('C:\\k\\resolv.conf');
});

it("quotes a Windows node's flags for PowerShell, and refuses a line break", () => {
  const flagsWith = (name, value) => worker('windows', { nodeRegistration: { kubeletExtraArgs: [{ name, value }] } });
  expect(flagsWith('client-ca-file', '/var/ca.crt').flags).toContain('"--client-ca-file=C:\\var\\ca.crt ');
  expect(flagsWith('provider-id', "a $b 'c’").flags).toContain(` '--provider-id=a $b ''c’’'"\n`);
  expect(() => flagsWith('provider-id', 'a\nb')).toThrow('line break');
});

it("reads a Windows node's flags back as they were written", async () => {
  const value = fc.string({ unit: fc.constantFrom(...' \t"\'’\\$`%#;=aé') });
  await fc.assert(
    fc.property(fc.array(value), (values) => {
      const flags = values.map((it) => `--flag=${it}`);
      expect(windowsFlagWords(windowsKubelet.flagsFileText(flags))).toEqual(flags);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it("takes a worker's address for its node IP", () => {
  expect(worker('linux', { address: '192.0.2.7' }).flags).toContain('--node-ip=192.0.2.7');
});

it('leaves out a manifest with a credential, and etcd for a control plane that joins', () => {
  const apiServer = { extraEnvs: [{ name: 'HTTPS_PROXY', value: 'http://user:secret@proxy' }] };
  const documents = {
    cluster: { ...cluster, apiServer },
    join: { controlPlane: {}, nodeRegistration: { name: 'cp' } },
  };
  const { files, findings } = renderNode({ documents, role: 'join', os: 'linux', address: '192.0.2.1' });
  expect(files.map(({ path }) => path).filter((path) => path.includes('manifests'))).toEqual([
    '/etc/kubernetes/manifests/kube-controller-manager.yaml',
    '/etc/kubernetes/manifests/kube-scheduler.yaml',
  ]);
  expect(findings.map(({ rule }) => rule)).toEqual(['not-rendered', 'not-rendered']);
});

it("registers a worker with the cluster's taints as well as its own", () => {
  const taint = (key, value) => ({ key, value, effect: 'NoSchedule' });
  const kubelet = { registerWithTaints: [taint('a', 'all'), taint('b', 'all')] };
  const { flags } = worker('linux', { kubelet, nodeRegistration: { taints: [taint('b', 'own')] } });
  expect(flags).toContain('--register-with-taints=b=own:NoSchedule,a=all:NoSchedule"');
  expect(worker('linux', { kubelet }).flags).not.toContain('taints');
});

function commandOf(component, settings, patches = []) {
  const documents = { cluster: { ...cluster, ...settings }, init: { nodeRegistration: { name: 'cp1' } } };
  const rendered = renderNode({ documents, role: 'init', os: 'linux', address: '192.0.2.10', patches });
  return parse(named(rendered, `${component}.yaml`)).spec.containers[0].command;
}

it('puts no tuned flag over one from a patch, or one spelt with underscores', () => {
  const rates = (...given) => commandOf('kube-controller-manager', ...given).filter((it) => /^--kube.api/.test(it));
  const text = '- {op: add, path: /spec/containers/0/command/1, value: --kube-api-qps=50}';
  const patches = parsePatches([{ name: 'kube-controller-manager+json.yaml', text }]);
  expect(rates({}, patches)).toEqual(['--kube-api-qps=50', '--kube-api-burst=300']);
  const controllerManager = { extraArgs: [{ name: 'kube_api_qps', value: '50' }] };
  expect(rates({ controllerManager })).toEqual(['--kube_api_qps=50', '--kube-api-burst=300']);
});

it('follows a flag that is spelt with underscores, as the component does', () => {
  const apiServer = { extraArgs: [{ name: 'authorization_config', value: '/a.yaml' }] };
  const flags = commandOf('kube-apiserver', { apiServer }).filter((it) => it.startsWith('--authorization'));
  expect(flags).toEqual(['--authorization_config=/a.yaml']);
});
