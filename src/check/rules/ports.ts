import { DEFAULT_BIND_PORT } from '../../config/defaults.ts';
import { PORTS } from '../../config/endpoints.ts';
import { familyOf, isUnspecified, parseHostPort } from '../../config/network.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import type { Setting } from '../setting.ts';
import { apiEndpointsOf } from './addresses.ts';
import { portRangeOf } from './flags.ts';
import { flagNamed, flagsOf, integerOf } from './support/arguments.ts';
import { describesCluster, isFirstKindPass } from './support/context.ts';

interface Listener {
  readonly who: string;
  readonly port: number | undefined;
  /** Absent where the port is a default. */
  readonly at?: Setting;
}

function listenersOf(config: Config): Listener[] {
  const { cluster, kubelet, kubeProxy } = config;
  const field = (who: string, at: Setting<number | undefined>, port?: number): Listener =>
    at.value ? { who, port: at.value, at } : { who, port };
  const proxy = (name: 'metricsBindAddress' | 'healthzBindAddress', port: number): Listener => {
    const given = parseHostPort(kubeProxy.at(name).value ?? '')?.port;
    return { who: `kube-proxy's ${name}`, port: given ?? port, at: given ? kubeProxy.at(name) : undefined };
  };
  const secure = (who: 'kube-controller-manager' | 'kube-scheduler', port: number): Listener => {
    const flag = flagNamed(flagsOf(config, who), 'secure-port');
    return { who, port: flag ? integerOf(flag.text) : port, at: flag?.value };
  };
  const hasUsualEtcd =
    !cluster.value?.etcd?.external && !flagsOf(config, 'etcd').some(({ name }) => name.startsWith('listen-'));
  const [endpoint = config.init.at('localAPIEndpoint')] = apiEndpointsOf(config);
  return [
    ...(hasUsualEtcd
      ? [PORTS.etcdClient, PORTS.etcdPeer, PORTS.etcdMetrics].map((port) => ({ who: 'etcd', port }))
      : []),
    field('the API server', endpoint.at('bindPort'), DEFAULT_BIND_PORT),
    secure('kube-controller-manager', PORTS.controllerManager),
    secure('kube-scheduler', PORTS.scheduler),
    field('the kubelet', kubelet.at('port'), PORTS.kubelet),
    field("the kubelet's health check", kubelet.at('healthzPort'), kubelet.value?.healthzPort ?? PORTS.kubeletHealth),
    field("the kubelet's read-only port", kubelet.at('readOnlyPort')),
    ...(cluster.value?.proxy?.disabled ? [] : [proxy('metricsBindAddress', 10249), proxy('healthzBindAddress', 10256)]),
  ];
}

function* clashesOnNode(config: Config): Iterable<Problem> {
  const taken = new Map<number, Listener>();
  for (const listener of listenersOf(config)) {
    if (!listener.port) continue;
    const other = taken.get(listener.port);
    const at = other && (listener.at ?? other.at);
    if (at)
      yield {
        at,
        message: `Both ${other.who} and ${listener.who} would listen on port ${listener.port}, and one will fail.`,
        hint: 'Choose another port.',
      };
    taken.set(listener.port, listener);
  }
  const range = flagNamed(flagsOf(config, 'kube-apiserver'), 'service-node-port-range');
  const [low = Infinity, high = 0] = portRangeOf(range?.text ?? '') ?? [];
  const covered = [...taken].findLast(([port, { who }]) => low <= port && port <= high && who.startsWith('the '));
  if (range && covered) {
    const message = `This range holds port ${covered[0]} of ${covered[1].who}, which a NodePort Service could take over.`;
    yield { at: range.value, message, hint: "Keep the range clear of the nodes' own ports.", severity: 'warning' };
  }
}

function* clashesOnHost({ kind }: Config): Iterable<Problem> {
  const networking = kind.at('networking');
  const isIPv6 = networking.value?.ipFamily === 'ipv6';
  const published = [
    {
      at: networking.at('apiServerPort'),
      owner: -1,
      protocol: 'TCP',
      address: networking.value?.apiServerAddress || (isIPv6 ? '::1' : '127.0.0.1'),
    },
    ...kind
      .at('nodes')
      .items()
      .flatMap((node, owner) =>
        node
          .at('extraPortMappings')
          .items()
          .map((mapping) => ({
            at: mapping.at('hostPort'),
            owner,
            protocol: (mapping.value.protocol || 'TCP').toUpperCase(),
            address: mapping.value.listenAddress || (isIPv6 ? '::' : '0.0.0.0'),
          })),
      ),
  ];
  const bound = new Map<string, Map<string, string>>();
  for (const { at, owner, protocol, address } of published) {
    if (!at.value || at.value < 0) continue;
    // Docker binds the two families apart, but within one node kind takes :: and 0.0.0.0 for the same address.
    for (const scope of [`IPv${familyOf(address)}`, `node ${owner}`]) {
      const key = `${at.value}/${protocol} ${scope}`;
      const owners = bound.getOrInsert(key, new Map());
      const host = isUnspecified(address) ? '*' : address;
      const other = host === '*' ? owners.values().next().value : (owners.get(host) ?? owners.get('*'));
      owners.set(host, owner < 0 ? 'apiServerPort' : `nodes[${owner}]`);
      if (!other) continue;
      const message = `Host port ${at.value}/${protocol} is already published by ${other}, so this node cannot start.`;
      yield { at, message, hint: 'Give each mapping its own hostPort or listenAddress.' };
      break;
    }
  }
}

export const portRules: Rule[] = [
  {
    id: 'port-clash',
    severity: 'error',
    description:
      "Two things would listen on one port: two components on a node, or two of kind's port mappings on the host.",
    *check(config) {
      if (describesCluster(config)) yield* clashesOnNode(config);
      if (isFirstKindPass(config)) yield* clashesOnHost(config);
    },
  },
];
