import { EtcdClient, type EtcdMember, type EtcdStatus } from '../../clients/etcd.ts';
import { messageOf } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import { error, warning } from '../check.ts';
import { flagIn, type Installation } from './installation.ts';

const removal = '"keelson etcd remove" takes out one that is gone for good.';

function ailmentOf(who: string, { leader, errors = [] }: EtcdStatus): Finding[] {
  if (leader !== undefined && errors.length === 0) return [];
  const hint = 'Without a leader, start the members that are down. For NOSPACE, defragment and disarm the alarm.';
  return [error('etcd-member', `${who} is not healthy.`, hint, { evidence: errors })];
}

async function examine(etcd: EtcdClient, member: EtcdMember): Promise<{ answered: boolean; findings: Finding[] }> {
  const [url] = member.clientURLs ?? [];
  const who = `etcd member ${member.name ?? member.peerURLs.join()} (${BigInt(member.ID).toString(16)})`;
  if (url === undefined) {
    const hint = `Finish that node's join. ${removal}`;
    return { answered: false, findings: [warning('etcd-member', `${who} was added, but has not started.`, hint)] };
  }
  try {
    return { answered: true, findings: ailmentOf(who, await etcd.status(url)) };
  } catch (cause) {
    const hint = `Run "keelson doctor" on its node. ${removal}`;
    const down = error('etcd-member', `${who} is down.`, hint, { evidence: [messageOf(cause)] });
    return { answered: false, findings: [down] };
  }
}

/** Asks etcd as this node's API server does, so stacked and external etcd are alike. */
export async function* etcdHealth({ host, manifests }: Installation, signal: AbortSignal): AsyncIterable<Finding> {
  const manifest = manifests.get('kube-apiserver');
  const servers = flagIn(manifest, 'etcd-servers')?.split(',');
  if (!servers) return;
  const [ca, cert, key] = await Promise.all(
    ['etcd-cafile', 'etcd-certfile', 'etcd-keyfile'].map(async (flag) => {
      const path = flagIn(manifest, flag);
      return path === undefined ? undefined : (await host.read([host.dialect.path(path)]))[0];
    }),
  );
  const etcd = new EtcdClient(host, servers, { ca, cert, key }, signal);
  try {
    const members = await etcd.members();
    const examined = await Promise.all(members.map((member) => examine(etcd, member)));
    if (manifests.has('etcd') || examined.some((it) => it.answered)) yield* examined.flatMap((it) => it.findings);
    // An external one gave the list, so they are only out of reach at their own addresses, as behind a load balancer.
    else yield* ailmentOf("The API server's etcd", await etcd.anyStatus());
  } catch (cause) {
    const hint = 'Check that etcd runs, on this node and on a majority of its members.';
    yield error('etcd-down', "The API server's etcd does not answer.", hint, { evidence: [messageOf(cause)] });
  } finally {
    etcd.close();
  }
}
