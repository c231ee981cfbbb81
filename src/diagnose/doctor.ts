import { withCri } from '../clients/cri.ts';
import { refuseErrors } from '../findings/errors.ts';
import type { Finding } from '../findings/finding.ts';
import type { Host } from '../hosts/host.ts';
import type { NodeOs } from '../platform/dialect.ts';
import { privilegeFaults } from './advice.ts';
import { error, runChecks, type Check } from './check.ts';
import { fullDisks, nodeFolderNeeds } from './disk.ts';
import { certificates } from './doctor/certificates.ts';
import { clusterHealth } from './doctor/cluster.ts';
import { etcdHealth } from './doctor/etcd.ts';
import { flagIn, readInstallation, type Installation } from './doctor/installation.ts';
import { examine } from './examine.ts';
import { asEvidence } from './explain.ts';
import { observeNode } from './facts.ts';

export interface Diagnosis {
  readonly node: string;
  /** Absent when the node could not be reached. */
  readonly installation?: Installation;
  /** Causes come before their consequences. */
  readonly findings: readonly Finding[];
}

/** etcd's next write-ahead log. */
const etcdNeedsMiB = 64;

async function* components(node: Installation, signal: AbortSignal): AsyncIterable<Finding> {
  yield* await examine(node, [...node.manifests.keys(), 'kube-proxy', 'coredns'], signal);
}

async function* disks({ host, manifests }: Installation, signal: AbortSignal): AsyncIterable<Finding> {
  const etcdFolder = flagIn(manifests.get('etcd'), 'data-dir');
  yield* await fullDisks(host, { ...(etcdFolder && { [etcdFolder]: etcdNeedsMiB }), ...nodeFolderNeeds }, signal);
}

async function* podNetwork({ host, criSocket, facts }: Installation, signal: AbortSignal): AsyncIterable<Finding> {
  // A runtime that does not answer has a finding of its own.
  const status = await withCri(host, criSocket, signal, (cri) => cri.status()).catch(() => undefined);
  for (const { message } of status?.conditions.filter((it) => it.type === 'NetworkReady' && !it.met) ?? []) {
    const hint = 'Install a network add-on; it puts its config in /etc/cni/net.d.';
    yield error('cni-missing', 'The node has no pod network, so it is not Ready and CoreDNS cannot start.', hint, {
      evidence: asEvidence([message]),
    });
  }
  if (!facts.forwarding.ipv4 && !facts.forwarding.ipv6) {
    yield error(
      'forwarding-off',
      "The node does not pass on its pods' traffic.",
      'Run "sysctl -w net.ipv4.ip_forward=1".',
    );
  }
}

const checks: Record<NodeOs, readonly Check<Installation>[]> = {
  linux: [disks, certificates, components, podNetwork, etcdHealth, clusterHealth],
  // Only its pods reach Services; a Windows node itself does not.
  windows: [certificates, components, podNetwork, (node, signal) => clusterHealth(node, signal, false)],
};

/** Examines a node, whichever tool set it up, and changes nothing. */
export async function diagnoseNode(host: Host, signal: AbortSignal): Promise<Diagnosis> {
  const facts = await observeNode(host, signal);
  refuseErrors(privilegeFaults(host, facts, "Reading a node's logs and keys"));
  const installation = await readInstallation(host, facts);
  const found = { node: installation.nodeName, installation };
  if (installation.kubeletYaml !== undefined)
    return { ...found, findings: await runChecks(checks[host.dialect.os], installation, signal) };
  const hint = 'Run "keelson init" or "keelson join" here. For a local cluster, pass --name.';
  const runtime = (await examine(installation, [], signal)).filter(
    ({ rule }) => rule === 'CRI' && facts.kubeletService?.load === 'loaded',
  );
  return { ...found, findings: [error('not-a-node', 'This machine is not part of a cluster.', hint), ...runtime] };
}
