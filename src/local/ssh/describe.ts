import { loadConfig } from '../../check/load.ts';
import { familyOf } from '../../config/network.ts';
import type { Documents } from '../../config/types.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import { kubeletVersionOf, observeNode } from '../../diagnose/facts.ts';
import { failure } from '../../findings/errors.ts';
import type { Source } from '../../findings/finding.ts';
import type { Survey } from '../../fleet/apply/survey.ts';
import type { Host } from '../../hosts/host.ts';
import type { SshTarget } from '../../hosts/ssh.ts';
import { bareVersion } from '../../images/programs.ts';
import { fullVersionOf } from '../../images/published.ts';
import { endpointOf } from '../../workflows/node/observe.ts';
import { matchesVersion } from '../../releases/version.ts';
import { MARK_PATH } from './machine.ts';

/** What shapes a cluster of the ssh driver. It is plain JSON. */
export interface SshSettings extends Partial<Pick<SshTarget, 'host' | 'user' | 'port' | 'identityFile'>> {
  readonly kubernetesVersion?: string;
  /** The documents that `init` reads. */
  readonly config?: Source;
  readonly overrides?: Documents;
}

/** Checks the settings, so that no login is needed to hear of a mistake. */
export function documentsFor({ config, overrides, kubernetesVersion }: SshSettings): Documents {
  const given = kubernetesVersion && bareVersion(kubernetesVersion);
  const { init, cluster, kubelet, kubeProxy } = loadConfig(config, { reader: 'init', overrides }).documents;
  const header = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' };
  return { init, cluster: { ...header, ...cluster, ...(given && { kubernetesVersion: given }) }, kubelet, kubeProxy };
}

/** The installed kubelet's, if that will do. */
async function releaseFor(host: Host, asked = ''): Promise<{ version: string; isInstalled: boolean }> {
  const wanted = /\d+\.\d+(\.\d+)?/.exec(asked)?.[0];
  const installed = (await kubeletVersionOf(host))?.replace(/\+.*/, '');
  if (installed && (!wanted || matchesVersion(installed, wanted))) return { version: installed, isInstalled: true };
  const full = fullVersionOf(wanted);
  if (full) return { version: `v${full}`, isInstalled: false };
  throw failure('kubernetes-version', `No release of ${wanted} is known.`, `Write it in full, such as ${wanted}.0.`);
}

/** The fleet file of a machine that is in no cluster yet. */
export async function describeMachine(
  { host, seen }: { readonly host: Host; readonly seen: Survey },
  { host: reached, ...login }: SshTarget,
  { init, cluster, kubelet, kubeProxy }: Documents,
  signal: AbortSignal,
): Promise<string> {
  const [facts, release] = await Promise.all([observeNode(host, signal), releaseFor(host, cluster?.kubernetesVersion)]);
  // A name, a cloud's public address and a forwarded port on loopback are none of the node's.
  const isOwn = familyOf(reached) && seen.links.some(({ device, address }) => address === reached && device !== 'lo');
  const address = init?.localAPIEndpoint?.advertiseAddress || (isOwn ? reached : endpointOf(facts).advertiseAddress);
  const certSANs = [...new Set([...(cluster?.apiServer?.certSANs ?? []), reached])];
  const hasRuntime = Boolean(init?.nodeRegistration?.criSocket) || facts.criSockets.length > 0;
  const fleet = {
    ...{ apiVersion: 'keelson/v1', kind: 'Fleet', ssh: login },
    install: release.isInstalled && hasRuntime ? undefined : {},
    files: [{ source: 'id', path: MARK_PATH }],
    hosts: [{ address, role: 'control-plane', ssh: { host: reached } }],
  };
  const filled = { ...cluster, kubernetesVersion: release.version, apiServer: { ...cluster?.apiServer, certSANs } };
  return [fleet, init, filled, kubelet, kubeProxy].flatMap((it) => (it ? toYaml(it) : [])).join('---\n');
}
