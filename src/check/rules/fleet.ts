import { argumentValue } from '../../config/arguments.ts';
import { DEFAULT_BIND_PORT } from '../../config/defaults.ts';
import { balancerPortOf, virtualEndpointOf } from '../../config/fleet.ts';
import { contains, familyOf, isUnspecified, parseHostPort, parseSubnet, splitSubnets } from '../../config/network.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import type { Setting } from '../setting.ts';
import { kubeletFlagsOf } from './support/arguments.ts';
import {
  absolutePath,
  address,
  between,
  matching,
  portNumber,
  quoted,
  someTime,
  unmet,
  unmetIn,
  type Expectations,
} from './support/expectations.ts';
import { dnsName, labelKey, labelValue } from './support/syntax.ts';

const REFUSED = 'The fleet is refused.';
const sshWord = matching(/^\w[\w.:@+-]*$/, 'a name without spaces or a leading "-"');
// ssh would expand or split at these.
const sshPath = matching(/^(?!.*\$\{)[^"\p{Cc}]+$/u, 'a path without quotes or "${"');

function login(at: string): Expectations {
  const settings = { user: sshWord, host: sshWord, port: portNumber, identityFile: sshPath, knownHostsFile: sshPath };
  return Object.fromEntries(Object.entries(settings).map(([name, expectation]) => [`${at}.${name}`, expectation]));
}

const FLEET: Expectations = {
  ...login('ssh'),
  ...login('hosts.*.ssh'),
  'hosts.*.address': { ...address, wants: 'an IP address (a name or an alias goes in ssh.host)' },
  'hosts.*.secondAddress': address,
  'hosts.*.name': dnsName,
  'hosts.*.labels.*': labelValue,
  'files.*.path': absolutePath,
  'files.*.mode': {
    wants: 'permissions in octal that others cannot write with, such as 0644 with its zero',
    accepts: (text) => (Number(text) & ~0o775) === 0 && (Number(text) & 0o400) !== 0,
  },
  'virtualIP.address': address,
  'virtualIP.port': portNumber,
  'virtualIP.routerID': between(1, 255),
  'install.mirror': { wants: 'an http or https URL', accepts: (text) => /^https?:/.test(text) && URL.canParse(text) },
  'rollout.concurrency': between(1, 256),
  'rollout.batchSize': between(1, 256),
  'rollout.drainTimeout': someTime,
};

function* settingProblems(config: Config): Iterable<Problem> {
  const { fleet, cluster } = config;
  yield* unmetIn(config, fleet, FLEET, REFUSED);
  const hosts = fleet.at('hosts').items();
  const files = fleet.at('files').items();
  const required = [
    ...hosts.flatMap((host) => [host.at('address'), host.at('role')]),
    ...files.flatMap((file) => [file.at('source'), file.at('path')]),
    ...fleet.at('manifests').items(),
    fleet.at('virtualIP').at('address'),
  ];
  for (const at of required.filter(({ value }) => value === ''))
    yield { at, message: `This cannot be empty. ${REFUSED}`, hint: 'Give it a value.' };
  for (const [text, at] of hosts.flatMap((host) => host.at('labels').entries())) {
    for (const problem of unmet(config, { at, label: "A label's key", text }, labelKey, REFUSED))
      yield { ...problem, onKey: true };
  }
  const install = fleet.at('install');
  if (install.value?.bundle && install.value.mirror) {
    const message = 'With a bundle nothing is downloaded, so the mirror would be ignored.';
    yield { at: install.at('mirror'), message, hint: 'Keep one of the two.' };
  }
  if (install.value && !/^v?\d+\.\d+\.\d/.test(cluster.value?.kubernetesVersion ?? '')) {
    const hint = 'Set kubernetesVersion in the ClusterConfiguration, in full, such as v1.34.3.';
    yield { at: install, message: 'The file does not say which release to install.', hint };
  }
}

function* repeated(settings: readonly Setting<string | undefined>[], what: string): Iterable<Problem> {
  const seen = new Set<string>();
  for (const at of settings) {
    if (at.value && seen.size === seen.add(at.value.toLowerCase()).size)
      yield { at, message: `The ${what} ${quoted(at.value)} is used twice. ${REFUSED}`, hint: 'Change one of them.' };
  }
}

function* hostProblems({ fleet, cluster }: Config): Iterable<Problem> {
  const hosts = fleet.at('hosts').items();
  const addresses = hosts.flatMap((host) => [host.at('address'), host.at('secondAddress')]);
  const names = hosts.map((host) => host.at('name'));
  yield* repeated([...addresses, fleet.at('virtualIP').at('address')], 'address');
  yield* repeated(names, 'name');
  const { podSubnet, serviceSubnet } = cluster.value?.networking ?? {};
  const subnets = [podSubnet, serviceSubnet].flatMap(splitSubnets).flatMap((it) => parseSubnet(it) ?? []);
  for (const at of addresses.filter(({ value }) => value && subnets.some((subnet) => contains(subnet, value))))
    yield { at, message: 'This address is inside the pod or Service subnet.', hint: 'Choose other subnets.' };
  for (const at of hosts.filter(({ value }) => value.secondAddress)) {
    if (familyOf(at.value.secondAddress ?? '') !== familyOf(at.value.address ?? '')) continue;
    const message = 'secondAddress is of the same family as address, which the kubelet refuses.';
    yield { at: at.at('secondAddress'), message, hint: 'Give one IPv4 and one IPv6 address.' };
  }
}

/** A kubelet flag that is true of only one node, in the document that several hosts take. */
function* sharedFlagProblems({ fleet, join }: Config): Iterable<Problem> {
  const hosts = fleet.value?.hosts ?? [];
  const joining = hosts.filter((host) => host !== hosts.find(({ role }) => role === 'control-plane'));
  for (const { name, text, key } of kubeletFlagsOf(join.at('nodeRegistration'))) {
    const isOneNodes = name === 'hostname-override' || (name === 'node-ip' && !isUnspecified(text));
    const takers = joining.filter((host) => argumentValue(host.kubeletExtraArgs, name) === undefined);
    if (!isOneNodes || !text || takers.length < 2) continue;
    const hint = "Remove it: each host's name and addresses are passed to its kubelet.";
    yield { at: key, message: `${takers.length} hosts would get this same ${name}.`, hint };
  }
}

/** The route to a node's pods goes by its address of their family. */
function* unroutableProblems({ fleet, cluster, init, join }: Config): Iterable<Problem> {
  const hosts = fleet.at('hosts').items();
  const isDualStack = splitSubnets(cluster.value?.networking?.podSubnet).length > 1;
  if (!isDualStack || hosts.length < 2 || fleet.value?.podNetwork === 'none') return;
  const shared = [init, join].flatMap(({ value }) => value?.nodeRegistration?.kubeletExtraArgs ?? []);
  for (const at of hosts) {
    if (at.value.secondAddress || argumentValue([...shared, ...(at.value.kubeletExtraArgs ?? [])], 'node-ip')) continue;
    const message = 'Pods have addresses of both families, and other nodes could route only one to this host.';
    yield { at: at.at('address'), message, hint: 'Give it a secondAddress, or set podNetwork: none.' };
  }
}

function* planeProblems({ fleet, cluster, init, join }: Config): Iterable<Problem> {
  const at = fleet.at('hosts');
  if (!at.value) return;
  const planes = at.value.filter(({ role }) => role === 'control-plane').length;
  const [endpoint, virtualIp] = [cluster.at('controlPlaneEndpoint'), fleet.value?.virtualIP];
  if (planes === 0) yield { at, message: 'No host is a control plane.', hint: 'Give one role: control-plane.' };
  if (planes === 2 && !cluster.value?.etcd?.external) {
    const message = 'With two control planes, the cluster stops when either does.';
    yield { at, message, hint: 'Use one or three.', severity: 'warning' };
  }
  if (planes > 1 && !endpoint.value && !virtualIp) {
    const hint = 'Set virtualIP, or controlPlaneEndpoint in the ClusterConfiguration.';
    yield { at, message: 'Several control planes need an address that they share.', hint };
  }
  if (!virtualIp?.address) return;
  const port = balancerPortOf(virtualIp);
  const bound = [init.value?.localAPIEndpoint?.bindPort, join.value?.controlPlane?.localAPIEndpoint?.bindPort];
  if (bound.some((it) => (it || DEFAULT_BIND_PORT) === port)) {
    const message = `The API server has port ${port} on the same hosts, so HAProxy cannot.`;
    yield { at: fleet.at('virtualIP').at('port'), message, hint: 'Choose another, such as 8443.' };
  }
  const given = parseHostPort(endpoint.value ?? '');
  if (given && (given.port !== port || (familyOf(given.host) && given.host !== virtualIp.address))) {
    const hint = `Leave it out, or write ${virtualEndpointOf(virtualIp)} or a name for that with the port.`;
    yield { at: endpoint, message: 'controlPlaneEndpoint does not lead to the virtual IP.', hint };
  }
}

function* supersededProblems({ fleet, init, join }: Config): Iterable<Problem> {
  if (!fleet.node) return;
  const first = fleet.value?.hosts?.find(({ role }) => role === 'control-plane');
  const [name, advertised] = [
    init.at('nodeRegistration').at('name'),
    init.at('localAPIEndpoint').at('advertiseAddress'),
  ];
  const superseded: [Setting | false, string][] = [
    [Boolean(first?.name) && name.value !== first?.name && name, "each host's name"],
    [advertised.value !== first?.address && advertised, "each host's address"],
    [join.at('nodeRegistration').at('name'), "each host's name"],
    [join.at('controlPlane').at('localAPIEndpoint').at('advertiseAddress'), "each host's address"],
    [join.at('controlPlane').at('certificateKey'), 'a key that it makes'],
    [join.at('discovery'), 'a token that it makes'],
    [init.at('patches').at('directory'), "the Fleet's patches, a folder on this machine"],
    [join.at('patches').at('directory'), "the Fleet's patches, a folder on this machine"],
    [init.at('dryRun'), '--dry-run'],
    [join.at('dryRun'), '--dry-run'],
  ];
  for (const [at, instead] of superseded) {
    if (at && at.value) yield { at, message: `In place of this, apply uses ${instead}.`, hint: 'Remove it.' };
  }
}

export const fleetRules: Rule[] = [
  {
    id: 'fleet-setting',
    severity: 'error',
    description: 'An SSH setting, address, label, file or install source of a Fleet cannot be used.',
    check: settingProblems,
  },
  {
    id: 'fleet-host',
    severity: 'error',
    description:
      "A Fleet's hosts share an address or a name, lack an address, or have one that the cluster uses for itself.",
    check: (config) => [hostProblems, sharedFlagProblems, unroutableProblems].flatMap((check) => [...check(config)]),
  },
  {
    id: 'fleet-control-planes',
    severity: 'error',
    description: 'A Fleet has no control plane, or several with no working address in common.',
    check: planeProblems,
  },
  {
    id: 'fleet-supersedes',
    severity: 'error',
    description: 'A kubeadm setting beside a Fleet would be ignored, because apply takes it from elsewhere.',
    check: supersededProblems,
  },
];
