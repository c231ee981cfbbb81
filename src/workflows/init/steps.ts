import { controlPlaneEndpointOf, localApiUrlOf } from '../../config/endpoints.ts';
import { CERTIFICATES } from '../../pki/certificates.ts';
import { CLUSTER_PHASES, initPhases } from '../../releases/phases.ts';
import { parseKubeconfig } from '../../render/kubeconfig.ts';
import { KUBECONFIGS } from '../../render/node-kubeconfigs.ts';
import { clusterAdminsBinding } from '../../render/objects/access.ts';
import { kubeadmConfigObjects, kubeletConfigObjects } from '../../render/objects/stored-config.ts';
import { waitForApiServer } from '../node/api-server.ts';
import {
  ensureCertificate,
  ensureNodeKubeconfig,
  ensureSigningKeys,
  hasCertificate,
  URGENT_KEYS,
} from '../node/credentials.ts';
import { installKubeletCertificate, restartKubelet, startKubelet } from '../node/kubelet.ts';
import { clearLeftovers } from '../node/leftovers.ts';
import { judge } from '../judge.ts';
import { checkNode, pullControlPlaneImages } from '../node/preflight.ts';
import { writeRecord } from '../node/record.ts';
import { annotateCriSocket, markControlPlane } from '../node/registration.ts';
import { writeComponent, writeEtcd } from '../node/static-pods.ts';
import { waitForKubelet, waitForPods } from '../node/waits.ts';
import { isSelected, type Step, type Workflow } from '../steps.ts';
import { giveKubeProxyHeadStart, installAddon } from './addons.ts';
import { joinDetailsOf, upload, uploadBootstrapTokens, uploadCertificates } from './cluster-objects.ts';
import { reconcileEarlierRun } from './resume.ts';
import type { InitRun } from './run.ts';
import { waitForSharedEndpoint } from './shared-endpoint.ts';

const isReal = (run: InitRun): boolean => !run.changes.dryRun;

/** Done before the kubelet's first start, this saves it a certificate request and a restart. */
async function enableRotation(run: InitRun): Promise<void> {
  const path = run.layout.kubeconfig('kubelet');
  const text = (await run.host.read([path]))[0]?.toString();
  if (!text || run.kubeletConfig.rotateCertificates === false) return;
  const { cert, key } = parseKubeconfig(text, path);
  if (!cert || !key) return;
  await installKubeletCertificate(run, text, { cert, key });
  if (run.facts.kubeletService?.state === 'active' && !isSelected('kubelet-start', run.selection))
    await restartKubelet(run);
}

const phaseOfPod = {
  etcd: 'etcd/local',
  'kube-apiserver': 'control-plane/apiserver',
  'kube-controller-manager': 'control-plane/controller-manager',
  'kube-scheduler': 'control-plane/scheduler',
};

const checks: Step<InitRun>[] = [
  {
    name: 'preflight',
    title: 'Check this node',
    run: async (run, operation) => judge(await checkNode(run, 'init', operation), operation),
  },
  { name: 'preflight/images', title: 'Pull missing images', needs: ['preflight'], run: pullControlPlaneImages },
  {
    name: 'record',
    title: 'Record the settings',
    needs: ['preflight/images'],
    run: (run) => writeRecord(run.host, run.record),
  },
  {
    name: 'leftovers',
    title: "Remove the earlier run's pods",
    needs: ['record'],
    when: (run) => run.resuming && isSelected('kubelet-start', run.selection),
    run(run, operation) {
      const written = Object.entries(phaseOfPod).filter(([, phase]) => isSelected(phase, run.selection));
      const ours = written.map(([pod]) => pod).filter((pod) => pod !== 'etcd' || run.cluster.etcd.local);
      return clearLeftovers(run, ours, operation);
    },
  },
];

/** The API server sleeps for a second after it begins to serve, and keys that it does not need are made then. */
function afterwards(needed: string, key: string): Step<InitRun>['needs'] {
  return (run) => (run.defersKeys && !URGENT_KEYS.includes(key) ? [needed, 'wait-control-plane/serving'] : [needed]);
}

const credentials: Step<InitRun>[] = [
  ...CERTIFICATES.map((kind): Step<InitRun> => ({
    name: `certs/${kind.phase}`,
    needs: afterwards(kind.authority ? `certs/${kind.authority.replace('/', '-')}` : 'leftovers', kind.baseName),
    when: (run) => hasCertificate(run, kind),
    run: (run) => ensureCertificate(run, kind),
  })),
  { name: 'certs/sa', needs: ['leftovers'], run: ensureSigningKeys },
  ...KUBECONFIGS.map((kind): Step<InitRun> => ({
    name: `kubeconfig/${kind.phase}`,
    needs: afterwards('certs/ca', `${kind.phase}.conf`),
    run: (run) => ensureNodeKubeconfig(run, kind, run.kubeconfigDir),
  })),
  { name: 'kubelet-finalize/enable-client-cert-rotation', needs: ['kubeconfig/kubelet'], run: enableRotation },
];

const apiServerFiles = ['apiserver', 'apiserver-kubelet-client', 'apiserver-etcd-client', 'front-proxy-client', 'sa'];

const controlPlane: Step<InitRun>[] = [
  {
    name: 'kubelet-start',
    needs: (run) => ['kubelet-finalize', ...(run.hasOtherStaticPods ? ['certs', 'kubeconfig'] : [])],
    run: startKubelet,
  },
  {
    name: 'etcd/local',
    needs: ['certs/etcd-server', 'certs/etcd-peer'],
    when: (run) => !run.cluster.etcd.external,
    run: (run) => writeEtcd(run),
  },
  {
    name: 'control-plane/apiserver',
    needs: ['etcd', ...apiServerFiles.map((it) => `certs/${it}`)],
    run: (run) => writeComponent(run, 'kube-apiserver'),
  },
  {
    name: 'wait-control-plane/serving',
    title: 'Wait for etcd and the API server',
    needs: (run) => [
      'kubelet-start',
      'control-plane/apiserver',
      run.defersKeys ? 'kubeconfig/super-admin' : 'kubeconfig',
    ],
    when: isReal,
    run: (run, operation) => waitForApiServer(run, operation, 'serving'),
  },
  {
    name: 'wait-control-plane/bootstrap',
    title: 'Wait for the API server to start on its own objects',
    needs: ['wait-control-plane/serving'],
    when: isReal,
    run: (run, operation) => waitForApiServer(run, operation, 'bootstrapping'),
  },
  {
    name: 'wait-control-plane/apiserver',
    title: 'Wait for the API server to be ready',
    needs: ['wait-control-plane/bootstrap'],
    when: isReal,
    run: waitForApiServer,
  },
  // Started any sooner, these two are refused for want of RBAC rules, and back off for seconds.
  {
    name: 'control-plane/controller-manager',
    needs: ['wait-control-plane/bootstrap', 'kubeconfig/controller-manager'],
    run: (run) => writeComponent(run, 'kube-controller-manager'),
  },
  {
    name: 'control-plane/scheduler',
    needs: ['wait-control-plane/bootstrap', 'kubeconfig/scheduler'],
    run: (run) => writeComponent(run, 'kube-scheduler'),
  },
  {
    name: 'wait-control-plane/controllers',
    title: 'Wait for the controller manager and the scheduler',
    needs: ['control-plane'],
    when: isReal,
    run: async (run, operation) => {
      await waitForPods(run, ['kube-controller-manager', 'kube-scheduler'], operation);
      await waitForKubelet(run, operation);
    },
  },
  {
    name: 'wait-control-plane/earlier-run',
    title: 'Check what the earlier run stored',
    needs: ['wait-control-plane/apiserver', 'certs'],
    when: (run) => isReal(run) && run.resuming,
    run: reconcileEarlierRun,
  },
  {
    name: 'wait-control-plane/endpoint',
    title: 'Wait for controlPlaneEndpoint to lead here',
    needs: ['admin-rights'],
    when: (run) => isReal(run) && controlPlaneEndpointOf(run.cluster, run.endpoint) !== localApiUrlOf(run.endpoint),
    run: waitForSharedEndpoint,
  },
];

const clusterObjects: Step<InitRun>[] = [
  {
    name: 'admin-rights',
    title: 'Give admin.conf its rights',
    needs: ['wait-control-plane/apiserver', 'wait-control-plane/earlier-run', 'kubeconfig'],
    partOf: CLUSTER_PHASES,
    run: (run) => upload(run, [clusterAdminsBinding()]),
  },
  {
    name: 'upload-config/kubeadm',
    needs: ['admin-rights'],
    run: (run) => upload(run, kubeadmConfigObjects(run.cluster)),
  },
  {
    name: 'upload-config/kubelet',
    needs: ['admin-rights'],
    run: (run) => upload(run, kubeletConfigObjects(run.cluster, run.givenKubelet)),
  },
  {
    name: 'upload-config/kubelet/socket',
    title: "Note this node's CRI socket",
    needs: ['admin-rights'],
    run: (run, operation) => annotateCriSocket(run, run.api, operation),
  },
  {
    name: 'upload-certs',
    needs: ['admin-rights', 'certs'],
    when: (run) => run.certificateKey !== undefined,
    run: (run) => uploadCertificates(run, run.certificateKey ?? ''),
  },
  {
    name: 'mark-control-plane',
    needs: ['admin-rights'],
    run: (run, operation) => markControlPlane(run, run.api, operation),
  },
  {
    name: 'bootstrap-token',
    needs: ['upload-config/kubeadm', 'upload-config/kubelet', 'upload-certs'],
    run: uploadBootstrapTokens,
  },
  {
    name: 'addon/kube-proxy',
    needs: ['admin-rights'],
    when: (run) => !run.cluster.proxy.disabled,
    run: (run) => installAddon(run, 'kube-proxy'),
  },
  {
    name: 'head-start',
    title: 'Let kube-proxy start before CoreDNS',
    needs: ['addon/kube-proxy', 'wait-control-plane/controllers', 'mark-control-plane'],
    when: (run) =>
      isReal(run) &&
      !run.cluster.proxy.disabled &&
      ['addon/kube-proxy', 'addon/coredns', 'wait-control-plane'].every((it) => isSelected(it, run.selection)),
    run: giveKubeProxyHeadStart,
  },
  {
    name: 'addon/coredns',
    needs: ['head-start'],
    when: (run) => !run.cluster.dns.disabled,
    run: (run) => installAddon(run, 'coredns'),
  },
  {
    name: 'joinable',
    title: 'Invite the other nodes',
    // The first node to register is given the first pod range.
    needs: ['bootstrap-token', 'wait-control-plane/endpoint', 'mark-control-plane'],
    when: (run) => run.onJoinable !== undefined,
    run: async (run) => run.onJoinable?.(await joinDetailsOf(run)),
  },
];

export const initWorkflow: Workflow<InitRun> = {
  phases: initPhases,
  steps: [...checks, ...credentials, ...controlPlane, ...clusterObjects],
};
