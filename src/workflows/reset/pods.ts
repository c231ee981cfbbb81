import pLimit from 'p-limit';
import { withCri, type CriClient, type Sandbox } from '../../clients/cri.ts';
import { serviceOf } from '../../diagnose/services.ts';
import { messageOf } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import { controlService } from '../../hosts/run.ts';
import type { Changes } from '../changes.ts';
import { warn } from '../warn.ts';

const podsAtOnce = 8;

/** Resolves to whether it was running. One that cannot be stopped would mount volumes again, so that is a failure. */
export async function stopKubelet(changes: Changes, { signal }: Operation): Promise<boolean> {
  const { host } = changes;
  const service = await serviceOf(host, 'kubelet', signal);
  if (!service || service.state === 'inactive') return false;
  await changes.act('stop the kubelet', () => controlService(host, 'stop', 'kubelet'));
  return true;
}

/** Reset is for broken nodes too, so a runtime that is down or a network plugin that fails is only a warning. */
export async function removePods(
  changes: Changes,
  criSocket: string,
  operation: Operation,
  isWanted: (sandbox: Sandbox) => boolean = () => true,
): Promise<void> {
  const complain = (what: string) => (error: unknown) => {
    operation.signal.throwIfAborted();
    warn(
      operation,
      'CRI',
      `${what} could not be removed: ${messageOf(error)}`,
      'Mend or restart the runtime, then run this again.',
    );
  };
  const remove = (cri: CriClient, { id, namespace, name }: Sandbox): Promise<unknown> =>
    changes
      .act(`remove the pod ${namespace}/${name}`, () => cri.removeSandbox(id))
      .catch(complain(`The pod ${namespace}/${name}`));
  await withCri(changes.host, criSocket, operation.signal, async (cri) => {
    const sandboxes = (await cri.listSandboxes()).filter(isWanted);
    const limit = pLimit(podsAtOnce);
    // Taking a pod off the network may need the plugin's own pod, and the API server.
    for (const isSystem of [false, true]) {
      const batch = sandboxes.filter((it) => (it.namespace === 'kube-system') === isSystem);
      await Promise.all(batch.map((it) => limit(remove, cri, it)));
    }
  }).catch(complain("This node's pods"));
}
