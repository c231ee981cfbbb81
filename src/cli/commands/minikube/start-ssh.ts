import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Documents } from '../../../config/types.ts';
import { KeelsonError } from '../../../findings/errors.ts';
import { pairsText } from '../../../local/plan/generated.ts';
import type { ClusterSettings } from '../../../local/plan/request.ts';
import { fleetPathOf } from '../../../local/ssh/profile.ts';
import type { Flags, Invocation } from '../../command.ts';
import { usageError } from '../../parse.ts';
import { withProgress } from '../../progress.ts';
import { printable } from '../../terminal.ts';
import type { makingFlags } from '../local/making.ts';
import { extraConfigIn } from '../local/values.ts';

export const sshFlags = {
  'ssh-ip-address': { type: 'string', value: 'ADDRESS', help: "For --driver ssh: the machine's address or DNS name." },
  'ssh-user': {
    type: 'string',
    value: 'USER',
    help: "root, or one with sudo and no password. Default: your ssh config's.",
  },
  'ssh-key': { type: 'string', value: 'FILE', help: "The private key. Default: your ssh config's and agent's." },
  'ssh-port': { type: 'integer', value: 'PORT', help: "Default: your ssh config's, or 22." },
} as const satisfies Flags;

type Starting = Invocation<typeof sshFlags & typeof makingFlags> & {
  readonly flags: { readonly 'extra-config'?: readonly string[] };
};

export function refuseSshFlags({ flags }: Starting): void {
  const given = Object.keys(sshFlags).find((name) => flags[name as keyof typeof sshFlags] !== undefined);
  if (given) throw usageError(`--${given} is for the ssh driver.`, 'Add --driver ssh.');
}

function refuseLocalSettings({ nodes = 1, highlyAvailable: ha, mounts, ...settings }: ClusterSettings): void {
  if (nodes !== 1 || ha)
    throw usageError('The ssh driver makes one node.', 'For more, list them in a Fleet file and run "keelson apply".');
  const { driver, cpus, memoryBytes: memory, ports, isolated, image } = settings;
  if (driver) throw usageError('That cluster exists, with --driver ssh.', 'Choose another --name.');
  const [given] =
    Object.entries({ cpus, memory, ports, isolated, image, 'mount-string': mounts }).find(([, it]) => it) ?? [];
  if (given)
    throw usageError(`--${given} does not go with the ssh driver, whose node is the whole machine.`, 'Leave it out.');
}

function overridesIn({ flags }: Starting, { featureGates, overrides }: ClusterSettings): Documents | undefined {
  if (!featureGates) return overrides;
  const gates = ['apiserver', 'controller-manager', 'scheduler'].map(
    (it) => `${it}.feature-gates=${pairsText(featureGates)}`,
  );
  const documents = extraConfigIn([...gates, ...(flags['extra-config'] ?? [])]);
  return { ...documents, kubelet: { featureGates }, kubeProxy: { ...documents.kubeProxy, featureGates } };
}

export async function startBySsh(
  invocation: Starting,
  name: string,
  given: ClusterSettings,
  defaultVersion: string | undefined,
): Promise<void> {
  const { flags, terminal } = invocation;
  refuseLocalSettings(given);
  const key = flags['ssh-key'];
  const settings = {
    ...{ host: flags['ssh-ip-address'], user: flags['ssh-user'], port: flags['ssh-port'] },
    // A shell leaves the tilde in --ssh-key=~/key.
    identityFile: key && (key.startsWith('~/') ? join(homedir(), key.slice(2)) : resolve(key)),
    ...{ kubernetesVersion: given.kubernetesVersion, config: given.config, overrides: overridesIn(invocation, given) },
  };
  const { startOverSsh } = await import('../../../local/ssh/start.ts');
  const { changes, failures, kubernetesVersion, context, kubeconfig } = await withProgress(invocation, (operation) =>
    startOverSsh({ name, settings, defaultVersion, kubeconfig: flags.kubeconfig, dryRun: flags['dry-run'] }, operation),
  );
  if (failures.length > 0) throw new KeelsonError(failures);
  const lines = kubeconfig
    ? [
        `The cluster ${name} is ready: Kubernetes ${kubernetesVersion}.`,
        `Its context, ${context}, is the current one in ${kubeconfig}.`,
        `To change it, edit ${fleetPathOf(name)} and start it again.`,
      ]
    : [...changes.map(({ description }) => `Would ${description}.`), 'Nothing was changed.'];
  terminal.print(printable(lines.join('\n')));
}
