import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { httpsUrl } from '../../config/endpoints.ts';
import { failure } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import { applyFleet, type Applied } from '../../fleet/apply/apply.ts';
import { survey } from '../../fleet/apply/survey.ts';
import type { Host } from '../../hosts/host.ts';
import { makeDirectory, removeTrees, writeAtomically } from '../../hosts/local-files.ts';
import { matchesVersion } from '../../releases/version.ts';
import { parseKubeconfig } from '../../render/kubeconfig.ts';
import { addContext, checkContext } from '../kubeconfig/context.ts';
import { kubeconfigFiles } from '../kubeconfig/file.ts';
import { contextNameOf } from '../names.ts';
import { loadCluster, withClusterLock } from '../state.ts';
import { describeMachine, documentsFor, type SshSettings } from './describe.ts';
import { wake } from './lifecycle.ts';
import { isMarked, machineIn, withMachine, type Machine } from './machine.ts';
import { fleetPathOf, isOverSsh, loadProfile, saveProfile, sshDirectory, type SshProfile } from './profile.ts';

export interface SshRequest {
  readonly name: string;
  /** An existing cluster must agree with these. */
  readonly settings: SshSettings;
  /** For a new cluster whose settings name no release. */
  readonly defaultVersion?: string;
  readonly kubeconfig?: string;
  readonly dryRun?: boolean;
}

export interface SshStarted extends Pick<Applied, 'changes' | 'failures' | 'kubernetesVersion' | 'context'> {
  /** Absent after a dry run. */
  readonly kubeconfig?: string;
}

interface Prepared {
  readonly profile: SshProfile;
  readonly machine: Machine;
  /** The text of a fleet file that is still to be saved. */
  readonly fleet?: string;
}

const flagNames: Record<keyof SshSettings, string> = {
  ...{ host: '--ssh-ip-address', user: '--ssh-user', port: '--ssh-port', identityFile: '--ssh-key' },
  ...{ kubernetesVersion: '--kubernetes-version', config: '--config', overrides: '--extra-config or --feature-gates' },
};

const plain = (settings: SshSettings): SshProfile['settings'] =>
  JSON.parse(JSON.stringify(settings)) as SshProfile['settings'];

/** `delete` resets the machine, so a cluster that this profile did not make is never taken over. */
async function surveyIfFree(
  host: Host,
  at: string,
  profile: SshProfile,
  signal: AbortSignal,
): ReturnType<typeof survey> {
  const [seen, isOurs] = await Promise.all([survey(host, [], signal), isMarked(host, profile)]);
  if (seen.state === 'bare' || isOurs) return seen;
  const hint = 'Manage that cluster with "keelson apply", or run "keelson reset" there, which discards it.';
  throw failure('cluster-exists', `${at} is already a node of another cluster.`, hint);
}

async function prepareNew(
  { name, settings: given, defaultVersion }: SshRequest,
  operation: Operation,
): Promise<Prepared> {
  const settings = documentsFor(given).cluster?.kubernetesVersion
    ? given
    : { ...given, kubernetesVersion: defaultVersion };
  const { host: at, user, port, identityFile } = settings;
  if (!at) throw failure('usage', 'The ssh driver needs a machine.', 'Name it with --ssh-ip-address.');
  if (identityFile && !existsSync(identityFile))
    throw failure('usage', `There is no key ${identityFile}.`, 'Check --ssh-key.');
  const [target, documents] = [{ host: at, user, port, identityFile }, documentsFor(settings)];
  const profile: SshProfile = {
    formatVersion: 1,
    name,
    id: randomBytes(8).toString('hex'),
    settings: plain(settings),
    kubeconfigs: [],
  };
  const fleet = await withMachine(target, async (host) => {
    const seen = await surveyIfFree(host, at, profile, operation.signal);
    return describeMachine({ host, seen }, target, documents, operation.signal);
  });
  await makeDirectory(sshDirectory(name), 0o700);
  await writeAtomically({ path: join(sshDirectory(name), 'id'), content: profile.id, mode: 0o600 });
  return { profile, fleet, machine: machineIn(name, Buffer.from(fleet), operation) };
}

/** The setting in which an existing cluster is not what was asked for. */
export function differingSetting(profile: SshProfile, asked: SshSettings): keyof SshSettings | undefined {
  const { config, kubernetesVersion, ...others } = asked;
  const made = profile.settings as SshSettings;
  if (config && config.text !== made.config?.text) return 'config';
  const releases = [profile.kubernetesVersion, made.kubernetesVersion];
  if (kubernetesVersion && !releases.some((it) => matchesVersion(it, kubernetesVersion))) return 'kubernetesVersion';
  const [key] =
    Object.entries(plain(others)).find(([it, value]) => !isDeepStrictEqual(value, profile.settings[it])) ?? [];
  return key as keyof SshSettings | undefined;
}

async function prepareExisting({ name, settings, dryRun }: SshRequest, operation: Operation): Promise<Prepared> {
  const profile = await loadProfile(name);
  const key = differingSetting(profile, settings);
  if (key) {
    const hint = `Leave the flag out and edit ${fleetPathOf(name)}, or run "keelson delete --name ${name}" first, which discards its data.`;
    throw failure('cluster-exists', `The cluster ${name} exists, with another ${flagNames[key]}.`, hint);
  }
  const machine = machineIn(name, await readFile(fleetPathOf(name)), operation);
  await withMachine(machine.target, async (host) => {
    const seen = await surveyIfFree(host, machine.target.host, profile, operation.signal);
    if (seen.state === 'member' && !dryRun) await wake(profile, machine, { host, name: seen.nodeName }, operation);
  });
  return { profile, machine };
}

async function start(request: SshRequest, operation: Operation): Promise<SshStarted> {
  const { name, dryRun } = request;
  const [context, files] = [contextNameOf(name), kubeconfigFiles(request.kubeconfig)];
  await checkContext(files, context);
  const { profile, machine, fleet } = await (isOverSsh(name) ? prepareExisting : prepareNew)(request, operation);
  const kept = { ...profile, kubeconfigs: [...new Set([...profile.kubeconfigs, files.target])] };
  // Saved once the checks have passed and before the machine is changed, so that `delete` finds what a failure leaves.
  const review = dryRun ? undefined : () => saveProfile(kept, fleet);
  const { adminKubeconfig, ...applied } = await applyFleet(machine.file, { dryRun, review }, operation);
  if (!adminKubeconfig) return { ...applied, context };
  const access = parseKubeconfig(adminKubeconfig, 'admin.conf');
  const own = httpsUrl(machine.target.host, Number(new URL(access.server).port || 443));
  const server = machine.file.documents.cluster?.controlPlaneEndpoint ? access.server : own;
  await addContext(files.target, { name: context, clusterId: profile.id, access: { ...access, server } });
  await saveProfile({ ...kept, kubernetesVersion: applied.kubernetesVersion });
  return { ...applied, context, kubeconfig: files.target };
}

/** Makes a one-node cluster of a machine that runs sshd, or brings back the one that was made. */
export function startOverSsh(request: SshRequest, operation: Operation): Promise<SshStarted> {
  const { name } = request;
  return withClusterLock(name, async () => {
    const local = await loadCluster(name);
    if (local)
      throw failure(
        'cluster-exists',
        `The cluster ${name} exists, with --driver ${local.driver}.`,
        'Choose another --name.',
      );
    return start(request, operation).finally(() => (isOverSsh(name) ? undefined : removeTrees([sshDirectory(name)])));
  });
}
