import { layoutOf } from '../platform/layout.ts';
import { linux } from '../platform/linux.ts';
import { releaseOf } from '../releases/release.ts';
import { failure } from '../findings/errors.ts';
import { parseDuration } from './duration.ts';
import type { ClusterSpec } from './spec.ts';
import type { ClusterConfiguration, Taint, Timeouts } from './types.ts';
import { withDefaults } from './values.ts';

export const DEFAULT_BIND_PORT = 6443;
export const DEFAULT_IMAGE_REPOSITORY = 'registry.k8s.io';
export const DEFAULT_ETCD_DATA_DIR = '/var/lib/etcd';
export const CONTROL_PLANE_ROLE = 'node-role.kubernetes.io/control-plane';
export const CONTROL_PLANE_TAINT: Taint = { key: CONTROL_PLANE_ROLE, effect: 'NoSchedule' };

const DEFAULT_TIMEOUTS: Required<Timeouts> = {
  controlPlaneComponentHealthCheck: '4m',
  kubeletHealthCheck: '4m',
  kubernetesAPICall: '1m',
  etcdAPICall: '2m',
  tlsBootstrap: '5m',
  discovery: '5m',
  upgradeManifests: '5m',
};

/** Fills in kubeadm's defaults, and keeps fields that we do not know. `kubernetesVersion` replaces the config's own. */
export function clusterSpecOf(cluster: ClusterConfiguration | undefined, kubernetesVersion: string): ClusterSpec {
  const filled = withDefaults(cluster, {
    apiServer: {},
    controllerManager: {},
    scheduler: {},
    dns: {},
    proxy: {},
    etcd: cluster?.etcd?.external ? {} : { local: { dataDir: DEFAULT_ETCD_DATA_DIR } },
    networking: { serviceSubnet: '10.96.0.0/12', dnsDomain: 'cluster.local' },
    clusterName: 'kubernetes',
    imageRepository: DEFAULT_IMAGE_REPOSITORY,
    certificatesDir: layoutOf(linux).defaultCertificatesDir,
    encryptionAlgorithm: 'RSA-2048',
    certificateValidityPeriod: '8760h0m0s',
    caCertificateValidityPeriod: '87600h0m0s',
  }) as ClusterSpec;
  // kubeadm prints and stores the default beside the gate, and goes by the gate.
  const isGated = filled.featureGates?.PublicKeysECDSA && filled.encryptionAlgorithm === 'RSA-2048';
  return {
    ...filled,
    ...(isGated && { encryptionAlgorithm: 'ECDSA-P256' }),
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'ClusterConfiguration',
    kubernetesVersion: releaseOf(kubernetesVersion).version,
  };
}

export type TimeoutsMs = Readonly<Record<keyof Timeouts, number>>;

/** Every time limit, in milliseconds. */
export function timeoutsOf(timeouts: Timeouts | undefined): TimeoutsMs {
  const entries = Object.entries(withDefaults(timeouts, DEFAULT_TIMEOUTS)).map(([name, text]) => {
    const milliseconds = parseDuration(String(text));
    if (milliseconds !== undefined) return [name, milliseconds];
    throw failure('duration', `timeouts.${name} "${String(text)}" is not a duration.`, 'Write one such as 90s or 4m.');
  });
  return Object.fromEntries(entries) as TimeoutsMs;
}
