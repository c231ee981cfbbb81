import { describe, expect, it } from 'vitest';
import { checkConfig } from '../check.ts';
import {
  apiServer,
  args,
  broken,
  byToken,
  cluster,
  controllers,
  etcd,
  init,
  join,
  kind,
  kubelet,
  proxy,
  reset,
  upgrade,
} from './support/test-documents.ts';

const key = 'ab'.repeat(32);
const volume = (mountPath, more = {}) => ({ name: 'extra', hostPath: mountPath, mountPath, ...more });
const mounting = (extraVolumes, ...flags) => cluster({ apiServer: { extraArgs: args(...flags), extraVolumes } });
const audit = ['audit-policy-file=/etc/audit/policy.yaml', 'audit-log-path=/etc/audit/log'];
const joining = (fields) => join({ discovery: { bootstrapToken: { ...byToken, ...fields } } });
const runtimeAt = (containerRuntimeEndpoint) => kubelet({ containerRuntimeEndpoint });
const registering = (nodeRegistration) => join({ nodeRegistration });

describe('fields and volumes', () => {
  it.each([
    ['', [cluster(apiServer('secure-port=8443')), init({ localAPIEndpoint: { bindPort: 8443 } })]],
    ['flag-fights-field?', cluster(controllers('cluster-cidr=10.244.0.0/16'))],
    ['flag-fights-field?', registering({ name: 'a', kubeletExtraArgs: args('hostname-override=b') })],
    ['', cluster(etcd('listen-metrics-urls=http://192.0.2.1:2381'))],
    ['', mounting([volume('/etc/audit/')], ...audit)],
    ['file-not-mounted', mounting([volume('/etc/audit', { readOnly: true })], ...audit)],
    ['file-not-mounted file-not-mounted?', mounting([volume('/etc/aud')], ...audit)],
    ['file-not-mounted?', [cluster(apiServer('token-auth-file=/etc/t.csv')), init({ patches: { directory: '/p' } })]],
    ['file-not-mounted', cluster(apiServer('token-auth-file=/etc/kubernetes/pki/../t.csv'))],
    [
      'file-not-mounted',
      mounting([volume('/srv', { name: 'k8s-certs' })], 'token-auth-file=/etc/kubernetes/pki/t.csv'),
    ],
    ['file-not-mounted', cluster({ scheduler: { extraArgs: args('config=/etc/kubernetes/scheduling.yaml') } })],
    ['file-not-mounted', cluster(etcd('wal-dir=/srv/wal'))],
    ['extra-volume', mounting([volume('/a'), volume('/b')])],
    ['extra-volume extra-volume', mounting([volume('/a', { name: 'My_Volume', pathType: 'file' })])],
    ['cluster-setting', cluster({ kubernetesVersion: '1.34' })],
    ['cluster-setting', cluster({ kubernetesVersion: 'release/v1.34.3' })],
    ['cluster-setting', cluster({ kubernetesVersion: 'ci/latest-1.34' })],
    ['', cluster({ kubernetesVersion: 'stable-1.34', apiServer: { certSANs: ['*.Example.test', '::1'] } })],
    ['cluster-setting', cluster({ apiServer: { certSANs: ['api.example.test:6443'] } })],
    ['cluster-setting', cluster({ imageRepository: 'https://mirror.example.test' })],
    [
      'cluster-setting cluster-setting',
      cluster({ certificatesDir: 'pki', networking: { dnsDomain: 'Cluster.Local' } }),
    ],
    ['external-etcd', cluster({ etcd: { external: { endpoints: ['http://192.0.2.1:2379'], caFile: '/ca.crt' } } })],
    ['external-etcd', cluster({ etcd: { local: {}, external: { endpoints: ['http://192.0.2.1:2379'] } } })],
    ['cluster-setting', cluster({ apiServer: { certSANs: ['192.0.2.300'] } })],
    ['control-plane-endpoint', cluster({ controlPlaneEndpoint: '192.0.2:6443' })],
    ['lifetime', cluster({ certificateValidityPeriod: '0s' })],
    ['file-not-mounted', cluster(apiServer('encryption-provider-config=keys.yaml'))],
    ['cri-socket', [init({ nodeRegistration: { criSocket: 'unix:///run/a.sock' } }), runtimeAt('unix:///run/b.sock')]],
    ['', [init({ nodeRegistration: { criSocket: 'unix:///var/run/a.sock' } }), runtimeAt('/run/a.sock')]],
    ['kind-setting', kind({ nodes: [{ extraPortMappings: [{ hostPort: 80 }] }] })],
    ['kind-setting?', kind({ nodes: [{ extraMounts: [{ hostPath: '~/src', containerPath: '/src' }] }] })],
    ['kind-setting', kind({ name: 'My_Cluster' })],
    ['cri-socket?', [cluster(), runtimeAt('unix:///run/b.sock')]],
    ['cri-socket?', [cluster(), registering({ criSocket: 'unix:///run/a.sock' }), runtimeAt('unix:///run/b.sock')]],
    ['', [cluster(), runtimeAt('unix:///run/containerd/containerd.sock')]],
    ['', runtimeAt('unix:///run/b.sock')],
    ['node-setting-cluster-wide?', [cluster(), proxy({ hostnameOverride: 'a' })]],
    ['', proxy({ hostnameOverride: 'a' })],
    ['cluster-feature-gate?', cluster({ featureGates: { PublicKeysECDSA: true }, encryptionAlgorithm: 'RSA-4096' })],
    ['', cluster({ featureGates: { PublicKeysECDSA: true }, encryptionAlgorithm: 'ECDSA-P256' })],
    ['containerd-patch?', kind({ containerdConfigPatches: ['[plugins.cri.registry]\n'] })],
  ])('%#: %s', (expected, documents) => expect(broken(documents)).toBe(expected));

  it("gives a file's path in the pod to a flag that names its path on the node", () => {
    const text = JSON.stringify(mounting([volume('/in', { hostPath: '/out/' })], 'token-auth-file=/out/a/t.csv'));
    expect(checkConfig({ name: 'f', text }).findings[0].hint).toContain('it is /in/a/t.csv.');
  });
});

describe('joining', () => {
  it.each([
    [
      '',
      [
        cluster({ controlPlaneEndpoint: '192.0.2.1:6443' }),
        init({ certificateKey: key, bootstrapTokens: [{ token: byToken.token }] }),
      ],
    ],
    [
      'certificate-key-mismatch?',
      [
        cluster({ controlPlaneEndpoint: 'a.test' }),
        init({ certificateKey: key }),
        join({ controlPlane: { certificateKey: 'cd'.repeat(32) } }),
      ],
    ],
    [
      'leader-election-off?',
      [
        cluster({ controlPlaneEndpoint: 'a.test', ...controllers('leader-elect=false') }),
        init({ certificateKey: key }),
      ],
    ],
    ['control-plane-count', kind({ nodes: [{ role: 'worker' }] })],
    ['credential-format', joining({ caCertHashes: [key] })],
    ['credential-format', joining({ apiServerEndpoint: 'api.example.test' })],
    ['credential-format', init({ bootstrapTokens: [{ usages: ['signing'] }] })],
    ['credential-format', init({ bootstrapTokens: [{ ttl: '1h', expires: '2040-01-01T00:00:00Z' }] })],
    ['credential-format', join({ discovery: { file: { kubeConfigPath: 'http://example.test/config' } } })],
    ['discovery', joining({ caCertHashes: [] })],
    ['ca-not-verified?', joining({ caCertHashes: [], unsafeSkipCAVerification: true })],
    ['token-never-expires?', init({ bootstrapTokens: [{ ttl: '0s' }] })],
    ['lifetime', cluster({ certificateValidityPeriod: '-1h' })],
    ['certificate-lifetime?', cluster({ certificateValidityPeriod: '12m' })],
    ['', registering({ name: 'Worker-1' })],
    ['node-setting', registering({ name: 'worker_1' })],
    ['node-setting', reset({ ignorePreflightErrors: ['all', 'Swap'] })],
    ['cri-socket', registering({ criSocket: 'unix://run/containerd/containerd.sock' })],
    ['taint', registering({ taints: [{ key: 'a', effect: 'noschedule' }] })],
    ['', init({ skipPhases: ['addon/kube-proxy', 'certs/all'] })],
    ['unknown-phase', init({ skipPhases: ['kube-proxy'] })],
    ['unknown-phase', upgrade({ node: { skipPhases: ['bootstrap-token'] } })],
  ])('%#: %s', (expected, documents) => expect(broken(documents)).toBe(expected));

  it('keeps a mistyped token out of its message', () => {
    const text = JSON.stringify(joining({ token: 'abcdef.0123456789abcde' }));
    const [{ message, hint }] = checkConfig({ name: 'join.yaml', text }).findings;
    expect(message + hint).not.toContain('0123456789');
  });
});

describe('Windows', () => {
  const criSocket = 'npipe:////./pipe/containerd-containerd';
  const windows = (...flags) => registering({ criSocket, kubeletExtraArgs: args(...flags) });

  it.each([
    [
      '',
      {
        ...windows('windows-priorityclass=HIGH_PRIORITY_CLASS', 'cgroups-per-qos=false', 'resolv-conf='),
        caCertPath: 'C:\\k\\ca.crt',
      },
    ],
    ['', registering({ criSocket: 'npipe://./pipe/containerd-containerd' })],
    [
      '',
      [
        cluster(),
        init({ nodeRegistration: { criSocket: 'unix:///run/a.sock' } }),
        kubelet({ cgroupRoot: '/' }),
        windows(),
      ],
    ],
    ['windows-pipe?', registering({ criSocket: '\\\\.\\pipe\\containerd-containerd' })],
    ['windows-pipe', registering({ criSocket: `unix://${criSocket}` })],
    ['windows-control-plane', { ...windows(), controlPlane: {} }],
    ['windows-linux-setting?', windows('resolv-conf=/run/systemd/resolve/resolv.conf')],
  ])('%#: %s', (expected, documents) => expect(broken(documents)).toBe(expected));

  it('refuses a Unix socket on a node that is said to run Windows', () => {
    expect(broken(registering({ criSocket: 'unix:///run/a.sock' }), { os: 'windows' })).toBe('windows-pipe');
  });
});
