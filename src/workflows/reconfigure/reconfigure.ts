import type { LoadedConfig } from '../../check/load.ts';
import { kubeletVersionOf } from '../../diagnose/facts.ts';
import type { Host } from '../../hosts/host.ts';
import { readPatches } from '../node/observe.ts';
import type { RolloutRequest } from '../rollout/request.ts';
import { imageTagOf } from '../rollout/set-up.ts';
import { readStaticPod } from '../static-pod.ts';

/** The release that new settings are checked for. A worker has only its kubelet to go by. */
export async function runningVersionOf(host: Host): Promise<string | undefined> {
  return imageTagOf((await readStaticPod(host, 'kube-apiserver'))?.container?.image) ?? kubeletVersionOf(host);
}

/** The request for `rollOut`. What the config leaves out, or all of it without one, is as the cluster has stored it. */
export async function reconfigureRequest(
  host: Host,
  { documents, locate }: Pick<LoadedConfig, 'documents' | 'locate'>,
  patchDirectory?: string,
): Promise<RolloutRequest> {
  const { cluster, kubelet, kubeProxy, init, join } = documents;
  const own = patchDirectory ? { init: init && { ...init, patches: {} }, join: join && { ...join, patches: {} } } : {};
  return {
    documents: { ...documents, ...own },
    locate,
    storesConfig: Boolean(cluster ?? kubelet ?? kubeProxy),
    patches: patchDirectory ? await readPatches(host, patchDirectory) : undefined,
    dryRun: (init ?? join)?.dryRun,
  };
}
