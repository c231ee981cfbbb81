import { joinHostPort } from '../../../config/network.ts';
import { busyboxImage } from '../../../images/pod-images.ts';
import { isInstalled } from '../../../images/tools.ts';
import type { ClusterPlan } from '../../../local/dry-run.ts';
import { kubeconfigFiles } from '../../../local/kubeconfig/file.ts';
import { defaultClusterName } from '../../../local/names.ts';
import type { ClusterRequest } from '../../../local/plan/request.ts';
import { startCluster, type Started } from '../../../local/start.ts';
import { driverNames } from '../../../local/state.ts';
import { linux } from '../../../platform/linux.ts';
import type { Flags, Invocation } from '../../command.ts';
import { contextFileFlag, timingsFlag } from '../../flags.ts';
import { withProgress } from '../../progress.ts';
import { counted, printable } from '../../terminal.ts';
import { tuneForWaiting } from '../../v8-flags.ts';

/** What `start` and `create cluster` share. */
export const makingFlags = {
  driver: {
    type: 'string',
    short: 'd',
    value: 'DRIVER',
    help: `What the nodes are: ${driverNames.join(', ')}. Default: an engine that runs, or else namespace.`,
  },
  image: { type: 'string', value: 'IMAGE', help: "Every node's image: a kindest/node image, or one of keelson's." },
  ...contextFileFlag,
  isolated: { type: 'boolean', help: "Let nothing out of the cluster, and leave the machine's firewall alone." },
  retain: { type: 'boolean', help: 'If it fails, keep the nodes for a look.' },
  'dry-run': { type: 'boolean', help: "Check everything, show each node's config, and make nothing." },
  ...timingsFlag,
} as const satisfies Flags;

function nextSteps({ cluster: { name, nodes, kubernetesVersion }, context, kubeconfig, outcome }: Started): string {
  const naming = name === defaultClusterName ? '' : ` --name ${name}`;
  const hasKubectl = ['kubectl', 'kubectl.exe'].some(isInstalled);
  const isFound = !hasKubectl || kubeconfigFiles().target === kubeconfig;
  const state = { created: 'ready', restarted: 'running again', running: 'already running' }[outcome];
  const image = nodes[0]?.image.name.startsWith('keelson.local/') ? busyboxImage : 'busybox';
  return [
    `The cluster ${name} is ${state}: Kubernetes ${kubernetesVersion}, ${counted(nodes.length, 'node')}.`,
    `Its context, ${context}, is the current one in ${kubeconfig}.`,
    '',
    'Run a pod:',
    ...(isFound ? [] : [`  export KUBECONFIG=${linux.commandLine([kubeconfig])}`]),
    `  ${hasKubectl ? 'kubectl' : `keelson kubectl${naming} --`} run hello --rm -i --restart=Never --image=${image} -- echo hello`,
    'Remove the cluster:',
    `  keelson delete${naming}`,
  ].join('\n');
}

function planText({ name, context, kubernetesVersion, nodes, containerd }: ClusterPlan): string {
  const sections = nodes.map(({ mounts = [], ports = [], ...node }) => [
    `---\n# Node ${node.name}, a ${node.role}${node.image ? `, from ${node.image}` : ''}`,
    ...mounts.map((it) => `# Mounts ${it.hostPath} at ${it.containerPath}${it.readOnly ? ', read-only' : ''}`),
    ...ports.map(({ listenAddress = '0.0.0.0', hostPort = 0, containerPort, protocol = 'TCP' }) => {
      const where = hostPort > 0 ? joinHostPort(listenAddress, hostPort) : `a free port of ${listenAddress}`;
      return `# Publishes ${containerPort}/${protocol} on ${where}`;
    }),
    node.config.trimEnd(),
  ]);
  return [
    `# Would make the cluster ${name}: Kubernetes ${kubernetesVersion}, ${counted(nodes.length, 'node')}, context ${context}.`,
    '# Addresses and image tags are settled when it is made.',
    ...(containerd ? ["# Merged into containerd's config:", containerd.trimEnd().replace(/^/gm, '#   ')] : []),
    ...sections.flat(),
  ].join('\n');
}

export async function makeCluster(invocation: Invocation<typeof makingFlags>, request: ClusterRequest): Promise<void> {
  tuneForWaiting();
  const { kubeconfig, retain, 'dry-run': dryRun } = invocation.flags;
  const text = await withProgress(invocation, async (operation) =>
    dryRun
      ? planText((await import('../../../local/dry-run.ts')).planCluster(request, operation))
      : nextSteps(await startCluster({ ...request, kubeconfig, retain }, operation)),
  );
  invocation.terminal.print(printable(text));
}
