import { timeoutsOf } from '../../config/defaults.ts';
import { contains, parseSubnet } from '../../config/network.ts';
import { observeNode } from '../../diagnose/facts.ts';
import { KeelsonError } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { layoutOf } from '../../platform/layout.ts';
import { linux } from '../../platform/linux.ts';
import { clusterKubeletConfigOf } from '../../render/kubelet/config.ts';
import { CNI_CONFIG } from '../../render/pod-network.ts';
import { balancerHeading } from '../../render/virtual-ip.ts';
import { Changes } from '../../workflows/changes.ts';
import { endpointOf, nodeSpecOf } from '../../workflows/node/observe.ts';
import { judge } from '../../workflows/judge.ts';
import { checkNode } from '../../workflows/node/preflight.ts';
import { renderEverything } from '../../workflows/node/trial-render.ts';
import { isSelected } from '../../workflows/steps.ts';
import { isPlane } from '../member.ts';
import { sharesCa } from './find-cluster.ts';
import { MENDED_BY_INSTALLING } from './install.ts';
import { apiEndpointOf, nodeDocumentsOf } from './node-documents.ts';
import { hostFault, type ApplyRun, type Site } from './run.ts';
import type { Link } from './survey.ts';

type Fault = [key: string, message: string, hint: string];

export function linkOf({ seen, address }: Site): Link | undefined {
  return seen.links.find((link) => link.address === address.toLowerCase());
}

function isOnLink(site: Site, address: string): boolean {
  const subnet = parseSubnet(`${site.address}/${linkOf(site)?.prefixLength}`);
  return subnet !== undefined && contains(subnet, address);
}

function* identityFaults({ running }: ApplyRun, site: Site): Iterable<Fault> {
  const { seen, name } = site;
  if (!linkOf(site)) {
    const hint = 'Write one of its own. If ssh must use another, such as a public one, put that in ssh.host.';
    yield ['address', `No interface of the host has ${site.address}.`, hint];
  }
  if (seen.state !== 'member') return;
  const rejoin = 'Take it out of the file and apply with --prune, then put it back.';
  if (running && seen.ca && !sharesCa(seen.ca, String(running.access.tls.ca)))
    yield ['address', 'It is in another cluster.', 'Take it out of the file, or reset it.'];
  else if (isPlane(site) !== (seen.apiServer !== undefined)) yield ['role', "A node's role cannot change.", rejoin];
  else if (name !== seen.nodeName) yield ['name', `It is the node ${seen.nodeName}, which cannot be renamed.`, rejoin];
  else if (running && !running.nodes.has(name))
    yield ['address', `The cluster has no node ${name}.`, 'Restart its kubelet, or reset the host.'];
}

function* networkFaults({ isRouted, sites: [first] }: ApplyRun, site: Site): Iterable<Fault> {
  const { cniConfigs, state, programs, files } = site.seen;
  const isOurs = files.has(CNI_CONFIG);
  if (!isRouted) {
    if (isOurs && state === 'member')
      yield [
        'address',
        'Its pods are on the routed network, which a running node cannot leave.',
        'Keep podNetwork: routed.',
      ];
    return;
  }
  const hint = 'Set podNetwork: none, and bring a CNI plugin.';
  // The runtime takes the first by name.
  const other = cniConfigs.find((name) => (state === 'member' && !isOurs) || name < linux.baseName(CNI_CONFIG));
  if (other)
    yield [
      'address',
      `It has another pod network, in /etc/cni/net.d/${other}.`,
      'Set podNetwork: none, or remove that.',
    ];
  if (first && first !== site && linkOf(site) && !isOnLink(site, first.address))
    yield ['address', `It is not on one link with ${first.name}, as the routed pod network needs.`, hint];
  if (!programs.includes('iptables'))
    yield ['address', 'It has no iptables, which the routed pod network needs.', 'Install it.'];
}

function* balancerFaults({ file }: ApplyRun, site: Site): Iterable<Fault> {
  const { virtualIP } = file.fleet;
  const { programs, balancer, state } = site.seen;
  if (!virtualIP || !isPlane(site)) return;
  const missing = ['keepalived', 'haproxy'].filter((name) => !programs.includes(name)).join(' and ');
  if (missing) yield ['role', `The virtual IP needs ${missing} here.`, "Install the distribution's packages."];
  if (linkOf(site) && !isOnLink(site, virtualIP.address))
    yield [
      'address',
      `The virtual IP ${virtualIP.address} is not on this link.`,
      'Choose a free address in its subnet.',
    ];
  if (state === 'member' && balancer.heading && balancer.heading !== balancerHeading(virtualIP))
    yield [
      'role',
      'The virtual IP and its port cannot change, since every node dials them.',
      'Put the earlier ones back.',
    ];
}

/** What the survey alone shows to be wrong. */
export function faultOf(run: ApplyRun, site: Site, namesake: Site | undefined): KeelsonError | undefined {
  const faults = [...identityFaults(run, site), ...networkFaults(run, site), ...balancerFaults(run, site)];
  if (namesake !== site)
    faults.push(['address', `${namesake?.address} is named ${site.name} too.`, 'Give one of them another name.']);
  const findings = faults.flatMap((fault) => hostFault(run.file, site, ...fault).findings);
  return findings.length > 0 ? new KeelsonError(findings) : undefined;
}

/** The checks of `init` or `join`, made before any host is changed and as if this one had its files. */
export async function preflightSite(run: ApplyRun, site: Site, real: Host, operation: Operation): Promise<void> {
  const { cluster, documents, running, installer } = run;
  const { init, join } = nodeDocumentsOf(run, site);
  const changes = new Changes(real, operation.report, true);
  const { host } = changes;
  const [facts] = await Promise.all([observeNode(host, operation.signal), host.write(site.files)]);
  const patches = site.patches ?? [];
  const shared = (!documents.kubelet && running?.stored.kubelet) || clusterKubeletConfigOf(cluster, documents.kubelet);
  const rehearsal = {
    ...{ changes, host, facts, cluster, patches, layout: layoutOf(linux), locate: run.file.locate },
    ...(isPlane(site) && { endpoint: endpointOf(facts, apiEndpointOf(run, site)) }),
    node: nodeSpecOf(host, facts, (init ?? join)?.nodeRegistration),
    kubeletConfig: shared,
    timeouts: timeoutsOf(undefined),
    selection: {},
    resuming: site.seen.state === 'unfinished',
    evidence: { since: new Date() },
  };
  await renderEverything(rehearsal);
  if (!isSelected('preflight', { skip: (init ?? join)?.skipPhases })) return;
  const role = !isPlane(site) ? 'join-worker' : site.isFirst && !running ? 'init' : 'join-control-plane';
  const findings = await checkNode(rehearsal, role, operation);
  const lasting = findings.filter(({ rule }) => !installer || !MENDED_BY_INSTALLING.test(rule));
  judge(lasting, operation);
}
