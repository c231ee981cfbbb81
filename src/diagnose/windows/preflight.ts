import type { Finding } from '../../findings/finding.ts';
import { findProgram } from '../../hosts/windows/programs.ts';
import { serviceSettings, type ServiceSettings } from '../../hosts/windows/services.ts';
import { nodeKubeletOf } from '../../render/kubelet/files.ts';
import { error, warning, type Check } from '../check.ts';
import type { PreflightInput } from '../preflight/input.ts';
import { kubeletVersion } from '../preflight/kubelet.ts';
import { files, portsOf } from '../preflight/leftovers.ts';
import { addresses, proxies } from '../preflight/network.ts';
import { runtime } from '../preflight/runtime.ts';
import { privilegeFaults } from '../advice.ts';

const rule = 'Service-Kubelet';

function* elevation({ host, facts }: PreflightInput): Iterable<Finding> {
  yield* privilegeFaults(host, facts, 'Joining a node');
}

/** A script may pass on `kubeadm-flags.env`; a service that starts the kubelet itself cannot. */
function* ignoredFlags({ host, cluster, node }: PreflightInput, { command }: ServiceSettings): Iterable<Finding> {
  if (!command.includes('--windows-service')) return;
  const input = { cluster, node, config: {}, patches: [], systemdResolved: false, registerTaints: true };
  const lacks = (flag: string): boolean => !command.replaceAll('"', '').includes(flag.replaceAll('"', ''));
  // The runtime chooses the pause image, and the kubelet's default pipe is containerd's.
  const harmless = ['--pod-infra-container-image=', `--container-runtime-endpoint=${host.dialect.runtimeEndpoints[0]}`];
  const { flags } = nodeKubeletOf({ ...input, dialect: host.dialect });
  const missing = flags.filter((flag) => lacks(flag) && !harmless.some((it) => flag.startsWith(it)));
  if (missing.length === 0) return;
  yield error(
    rule,
    `The kubelet service has a fixed command line, so it would ignore ${missing.join(' ')}.`,
    'Add those to it, or run "sc.exe delete kubelet" and keelson will register its own.',
  );
}

async function* kubeletService(input: PreflightInput): AsyncIterable<Finding> {
  const service = await serviceSettings(input.host, 'kubelet');
  if (service?.startup === 'disabled' || service?.startup === 'manual') {
    const hint = 'Run "sc.exe config kubelet start= auto".';
    yield service.startup === 'disabled'
      ? error(rule, 'The kubelet service is disabled, so it cannot start.', hint)
      : warning(rule, 'The kubelet service will not start after a reboot.', hint);
  }
  if (service && !service.isOwn) yield* ignoredFlags(input, service);
  else if (!(await findProgram(input.host, 'kube-log-runner'))) {
    const message = "There is no kube-log-runner.exe on the PATH, so the kubelet's log will be lost.";
    yield warning('KubeletLog', message, "It comes with Kubernetes' node programs: put it beside kubelet.exe.");
  }
}

function* ports(input: PreflightInput): Iterable<Finding> {
  if (input.resuming) return;
  const hint = '"netstat -ano" names its process. Stop that, or move one of the two to another port.';
  for (const { port, owner } of portsOf(input).filter((it) => input.facts.listeningPorts.includes(it.port)))
    yield error(`Port-${port}`, `${owner} needs port ${port}, which is in use.`, hint);
}

export const windowsChecks: readonly Check<PreflightInput>[] = [
  elevation,
  kubeletVersion,
  kubeletService,
  runtime,
  files,
  ports,
  addresses,
  proxies,
];
