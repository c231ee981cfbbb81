import type { V1Node } from '@kubernetes/client-node';
import { CONTROL_PLANE_ROLE, DEFAULT_BIND_PORT } from '../../config/defaults.ts';
import { probe } from '../../diagnose/probe.ts';
import { failure } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { mustRun } from '../../hosts/run.ts';
import type { FileArtifact } from '../../render/artifact.ts';
import { BALANCER_SERVICES, balancerFiles } from '../../render/virtual-ip.ts';
import { Changes } from '../../workflows/changes.ts';
import { isPlane, onMembers } from '../member.ts';
import { addressesOf } from '../pod-network.ts';
import { linkOf } from './host-checks.ts';
import { apiEndpointOf } from './node-documents.ts';
import type { ApplyRun, Site } from './run.ts';

export const isPlaneNode = ({ metadata }: V1Node): boolean => CONTROL_PLANE_ROLE in (metadata?.labels ?? {});

/** A control plane that has left the file stays a peer until it is pruned, or it would claim the address too. */
export function balancerFilesOf(run: ApplyRun, site: Site, unlisted: readonly V1Node[]): FileArtifact[] {
  const { virtualIP: virtualIp } = run.file.fleet;
  if (!virtualIp || !isPlane(site)) return [];
  const others = unlisted.filter(isPlaneNode).flatMap((node) => addressesOf(node).slice(0, 1));
  const listed = run.sites.filter(isPlane).map((it) => apiEndpointOf(run, it));
  // The file no longer gives their port. Where the fleet has moved it, the default may be HAProxy's own.
  const bindPort = listed[0]?.bindPort ?? DEFAULT_BIND_PORT;
  const planes = [...listed, ...others.map((advertiseAddress) => ({ advertiseAddress, bindPort }))];
  return balancerFiles({ virtualIp, planes, address: site.address, device: linkOf(site)?.device ?? '' });
}

async function startServices(host: Host, { signal }: Operation): Promise<void> {
  await mustRun(host, ['systemctl', 'enable', ...BALANCER_SERVICES], { signal });
  for (const service of BALANCER_SERVICES) {
    if ((await host.run(['systemctl', 'reload-or-restart', service], { signal })).code === 0) continue;
    const { log } = await probe(
      host,
      { log: `journalctl -u ${service} -o cat -n 12; systemctl stop ${service}` },
      signal,
    );
    throw failure('virtual-ip', `${service} did not start.`, 'Mend the cause above, and run this again.', {
      evidence: log.split('\n'),
    });
  }
}

/** Those that run it learn of new peers before these start. */
export async function setUpBalancers(run: ApplyRun, unlisted: readonly V1Node[], outer: Operation): Promise<void> {
  const planes = run.file.fleet.virtualIP ? run.sites.filter(isPlane) : [];
  for (const isActive of [true, false]) {
    const some = planes.filter(({ seen }) => seen.balancer.isActive === isActive);
    await onMembers(some, run.pace, outer, async (site, host, operation) => {
      const written = await new Changes(host, operation.report).files(balancerFilesOf(run, site, unlisted));
      const step = { step: 'virtual-ip', title: 'Set up keepalived and HAProxy' };
      if (written.length > 0 || !isActive) await asStep(operation.report, step, () => startServices(host, operation));
    });
  }
}
