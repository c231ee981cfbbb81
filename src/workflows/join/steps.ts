import { KubeClient } from '../../clients/kubernetes.ts';
import { readApiAccess } from '../../clients/api-access.ts';
import { CONTROL_PLANE_COMPONENTS } from '../../config/images.ts';
import { failure } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import { caPins, pinnedCertificates } from '../../pki/certificate.ts';
import { certificatesOf } from '../../pki/certificates.ts';
import { joinPhases } from '../../releases/phases.ts';
import { nodeKubeletOf } from '../../render/kubelet/files.ts';
import { KUBECONFIGS } from '../../render/node-kubeconfigs.ts';
import { waitForApiServer } from '../node/api-server.ts';
import { ensureCertificate, ensureNodeKubeconfig, pkiPath } from '../node/credentials.ts';
import { kubeletInputOf, startKubelet } from '../node/kubelet.ts';
import { clearLeftovers } from '../node/leftovers.ts';
import { pullControlPlaneImages } from '../node/preflight.ts';
import { writeRecord } from '../node/record.ts';
import { annotateCriSocket, markControlPlane, waitForRegistration } from '../node/registration.ts';
import { writeComponent } from '../node/static-pods.ts';
import { waitForKubelet, waitForPods } from '../node/waits.ts';
import { isSelected, type Step, type Workflow } from '../steps.ts';
import { checkJoin } from './checks.ts';
import { addLearner, checkEtcd, isEtcdInPlace, promoteLearner } from './etcd-member.ts';
import type { ControlPlaneJoinRun, JoinRun } from './run.ts';
import { downloadSharedFiles, requireSharedFiles } from './shared-files.ts';
import { bootstrapKubelet } from './tls-bootstrap.ts';

const isReal = (run: JoinRun): boolean => !run.changes.dryRun;
const hasOwnEtcd = (run: JoinRun): boolean => !run.cluster.etcd.external;

/** Unless it is told otherwise, the kubelet needs the CA in the cluster's `certificatesDir`, wherever `caCertPath` is. */
async function writeClusterCa(run: JoinRun): Promise<void> {
  const { host, changes, caCertPath, discovered } = run;
  const callers = nodeKubeletOf(kubeletInputOf(run)).config.authentication?.x509?.clientCAFile;
  const usual = pkiPath(run, 'ca.crt');
  const paths = [...new Set([caCertPath, ...(callers && host.dialect.path(callers) === usual ? [usual] : [])])];
  const found = await host.read(paths);
  // One that is there may be a bundle with more in it.
  const other = paths.find(
    (_, index) => found[index] && !pinnedCertificates(String(found[index]), caPins(discovered.ca)).length,
  );
  if (other)
    throw failure(
      'another-cluster',
      `${other} is not this cluster's CA.`,
      'Remove it, if this node has left that cluster.',
    );
  const missing = paths.filter((_, index) => !found[index]);
  await changes.files(missing.map((path) => ({ path, content: discovered.ca, mode: 0o644, secret: true })));
}

async function confirmRegistration(run: JoinRun, operation: Operation): Promise<void> {
  const own = await readApiAccess(run.host, run.layout.kubeconfig('kubelet'));
  const api = new KubeClient(
    run.host,
    { ...run.discovered.access, tls: own.tls, token: undefined },
    operation,
    run.timeouts.kubernetesAPICall,
  );
  try {
    await waitForRegistration(run, api, operation);
    await annotateCriSocket(run, () => Promise.resolve(api), operation);
  } finally {
    api.close();
  }
  await waitForKubelet(run, operation);
}

const preflight: Step<JoinRun> = { name: 'preflight', title: 'Check this node', run: checkJoin };

function kubeletSteps<Run extends JoinRun>(
  after: string,
  beforeStart: (run: Run) => string[] = () => [],
  beforeRegistration: readonly string[] = [],
): Step<Run>[] {
  return [
    { name: 'kubelet-start/ca', title: "Write the cluster's CA", needs: [after], run: writeClusterCa },
    {
      name: 'kubelet-start/certificate',
      title: "Get the kubelet's certificate",
      needs: ['kubelet-start/ca'],
      run: bootstrapKubelet,
    },
    { name: 'kubelet-start', needs: (run) => ['kubelet-start/certificate', ...beforeStart(run)], run: startKubelet },
    {
      name: 'kubelet-wait-bootstrap',
      needs: ['kubelet-start', ...beforeRegistration],
      when: isReal,
      run: confirmRegistration,
    },
  ];
}

function recordStep(after: string): Step<JoinRun> {
  return {
    name: 'record',
    title: 'Record the settings',
    needs: [after],
    run: (run) => writeRecord(run.host, run.record),
  };
}

export const workerJoinWorkflow: Workflow<JoinRun> = {
  phases: joinPhases,
  steps: [preflight, recordStep('preflight'), ...kubeletSteps('record')],
};

async function makeCertificates(run: ControlPlaneJoinRun, forEtcd: boolean): Promise<void> {
  const kinds = certificatesOf(run.cluster).filter((it) => it.authority && it.baseName.startsWith('etcd/') === forEtcd);
  await Promise.all(kinds.map((kind) => ensureCertificate(run, kind)));
}

async function makeKubeconfigs(run: ControlPlaneJoinRun, names: readonly string[]): Promise<void> {
  const kinds = KUBECONFIGS.filter(({ phase }) => names.includes(phase));
  await Promise.all(kinds.map((kind) => ensureNodeKubeconfig(run, kind)));
}

const prepare = 'control-plane-prepare';
/** Releases differ on which of the two names this phase has, so both run it and either skips it. */
const etcdPhases = ['etcd-join', 'control-plane-join/etcd'];

function joinsEtcd(run: JoinRun): boolean {
  return hasOwnEtcd(run) && etcdPhases.every((phase) => isSelected(phase, { skip: run.selection.skip }));
}

export const controlPlaneJoinWorkflow: Workflow<ControlPlaneJoinRun> = {
  phases: joinPhases,
  steps: [
    preflight,
    { name: 'preflight/images', title: 'Pull missing images', needs: ['preflight'], run: pullControlPlaneImages },
    recordStep('preflight/images'),
    { name: `${prepare}/download-certs`, needs: ['record'], run: downloadSharedFiles },
    {
      name: `${prepare}/certs/shared`,
      title: 'Check the shared certificates',
      needs: [`${prepare}/download-certs`],
      run: requireSharedFiles,
    },
    {
      name: `${prepare}/certs/etcd`,
      title: "Make etcd's certificates",
      needs: [`${prepare}/certs/shared`],
      run: (run) => makeCertificates(run, true),
    },
    { name: `${prepare}/certs`, needs: [`${prepare}/certs/shared`], run: (run) => makeCertificates(run, false) },
    {
      name: `${prepare}/kubeconfig/admin`,
      title: 'Write admin.conf',
      needs: [`${prepare}/certs/shared`],
      run: (run) => makeKubeconfigs(run, ['admin']),
    },
    {
      name: `${prepare}/kubeconfig`,
      // Their keys are made while etcd starts, and so do not slow the kubelet.
      needs: (run) => [`${prepare}/kubeconfig/admin`, ...(run.hasOtherStaticPods ? [] : ['etcd-join'])],
      run: (run) => makeKubeconfigs(run, ['controller-manager', 'scheduler']),
    },
    {
      name: 'check-etcd',
      needs: [`${prepare}/certs/etcd`, `${prepare}/kubeconfig/admin`],
      when: (run) => hasOwnEtcd(run) && isReal(run),
      run: checkEtcd,
    },
    {
      name: 'leftovers',
      title: "Remove the earlier run's pods",
      needs: ['check-etcd'],
      when: (run) => run.resuming && isReal(run) && isSelected('kubelet-start', run.selection),
      async run(run, operation) {
        const components = isSelected(`${prepare}/control-plane`, run.selection) ? CONTROL_PLANE_COMPONENTS : [];
        const etcd = joinsEtcd(run) && !(await isEtcdInPlace(run, operation)) ? ['etcd'] : [];
        await clearLeftovers(run, [...components, ...etcd], operation);
      },
    },
    ...kubeletSteps<ControlPlaneJoinRun>(
      `${prepare}/certs/shared`,
      (run) => [
        ...(run.hasOtherStaticPods ? ['certs', 'certs/etcd', 'kubeconfig'].map((it) => `${prepare}/${it}`) : []),
        ...(run.resuming ? ['leftovers'] : []),
      ],
      ['wait-control-plane/apiserver'],
    ),
    {
      name: 'etcd-join/learner',
      title: 'Add this node to etcd as a learner',
      partOf: etcdPhases,
      needs: ['check-etcd', 'kubelet-start'],
      when: joinsEtcd,
      run: addLearner,
    },
    {
      name: 'etcd-join',
      partOf: etcdPhases,
      needs: ['etcd-join/learner'],
      when: (run) => joinsEtcd(run) && isReal(run),
      run: promoteLearner,
    },
    {
      name: `${prepare}/control-plane/beside-etcd`,
      title: "Start the API server beside etcd's new member",
      needs: ['etcd-join/learner', `${prepare}/certs`],
      when: (run) => run.catchesUpAtOnce && joinsEtcd(run),
      run: (run) => writeComponent(run, 'kube-apiserver'),
    },
    // An API server that meets a learner is refused, and backs off.
    {
      name: `${prepare}/control-plane`,
      needs: ['etcd-join', `${prepare}/control-plane/beside-etcd`],
      run: (run) => writeComponent(run, 'kube-apiserver'),
    },
    {
      name: 'wait-control-plane/serving',
      title: 'Wait for the API server to serve',
      needs: [`${prepare}/control-plane`, `${prepare}/kubeconfig/admin`],
      when: isReal,
      run: (run, operation) => waitForApiServer(run, operation, 'serving'),
    },
    // The API server sleeps for a second after it begins to serve, so these two start without slowing it.
    {
      name: `${prepare}/control-plane/controllers`,
      title: 'Write the controller manager and the scheduler',
      needs: ['wait-control-plane/serving', `${prepare}/kubeconfig`],
      run: (run) =>
        Promise.all([writeComponent(run, 'kube-controller-manager'), writeComponent(run, 'kube-scheduler')]),
    },
    {
      name: 'wait-control-plane/apiserver',
      title: 'Wait for the API server',
      needs: ['wait-control-plane/serving'],
      when: isReal,
      run: waitForApiServer,
    },
    {
      name: 'wait-control-plane/controllers',
      title: 'Wait for the controller manager and the scheduler',
      needs: ['wait-control-plane/apiserver', `${prepare}/control-plane/controllers`],
      when: isReal,
      run: (run, operation) => waitForPods(run, ['kube-controller-manager', 'kube-scheduler'], operation),
    },
    {
      name: 'control-plane-join/mark-control-plane',
      needs: ['wait-control-plane/apiserver'],
      run: (run, operation) => markControlPlane(run, run.api, operation),
    },
  ],
};
