import { DEFAULT_BIND_PORT, DEFAULT_ETCD_DATA_DIR } from '../../config/defaults.ts';
import { isAddress, isLoopback, isUnspecified } from '../../config/network.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import {
  flagsOf,
  isExpandedLater,
  kubeletFlagsOf,
  registrationsOf,
  STATIC_PODS,
  type Flag,
} from './support/arguments.ts';
import { describesCluster } from './support/context.ts';
import { networkOf } from './support/networks.ts';

/** The field that a flag stands in for, that field's value, and what does not learn of the flag, if anything. */
type Rival = readonly [field: string, value: string | number | undefined, unaware?: string];

function rivalOf(config: Config, { component, name }: Flag): Rival | undefined {
  const [cluster, endpoint] = [config.cluster.value, config.init.value?.localAPIEndpoint];
  switch (`${component} ${name}`) {
    case 'kube-apiserver secure-port':
      return ['localAPIEndpoint.bindPort', endpoint?.bindPort || DEFAULT_BIND_PORT, 'the kubeconfigs'];
    case 'kube-apiserver advertise-address':
      return [
        'localAPIEndpoint.advertiseAddress',
        endpoint?.advertiseAddress,
        'the certificates and the health probes',
      ];
    case 'kube-apiserver service-cluster-ip-range':
    case 'kube-controller-manager service-cluster-ip-range':
      return [
        'networking.serviceSubnet',
        networkOf(config, 'serviceSubnet').text,
        "the API server's certificate and the DNS address",
      ];
    case 'kube-apiserver etcd-servers':
      return (
        cluster?.etcd?.external && [
          'etcd.external.endpoints',
          cluster.etcd.external.endpoints?.join(),
          'the checks and upgrades',
        ]
      );
    case 'kube-controller-manager cluster-cidr':
      return ['networking.podSubnet', networkOf(config, 'podSubnet').text, 'kube-proxy and the pod network'];
    case 'etcd data-dir':
      return ['etcd.local.dataDir', cluster?.etcd?.local?.dataDir || DEFAULT_ETCD_DATA_DIR, "etcd's volume and reset"];
    default:
      return undefined;
  }
}

function* fight({ name, text, key }: Flag, [field, value, unaware]: Rival): Iterable<Problem> {
  if (text === String(value)) return;
  yield {
    at: key,
    message: unaware
      ? `${name} overrides ${field} for this component alone; ${unaware} still follow ${field}.`
      : `${name} overrides ${field}, which then has no effect.`,
    hint: `Set ${field}, and remove the flag.`,
  };
}

const PER_NODE = /^(advertise-address|bind-address|(listen|advertise|initial-advertise)-[a-z-]+-urls)$/;

function namesOneNode({ name, text }: Flag): boolean {
  const hosts = name.endsWith('-urls')
    ? [...text.matchAll(/\/\/\[?([\da-f:.]+?)\]?:\d+(?:,|$)/gi)].map(([, host = '']) => host)
    : [text];
  return hosts.some((host) => isAddress(host) && !isUnspecified(host) && !isLoopback(host));
}

export const flagConflictRules: Rule[] = [
  {
    id: 'flag-fights-field',
    severity: 'warning',
    description:
      'A flag overrides something that has a field of its own. Either the field has no effect, or one component follows the flag while the rest of the cluster follows the field.',
    *check(config) {
      for (const flag of STATIC_PODS.flatMap((pod) => flagsOf(config, pod))) {
        const rival = !isExpandedLater(flag) && rivalOf(config, flag);
        if (rival) yield* fight(flag, rival);
      }
      for (const registration of registrationsOf(config)) {
        const { name, criSocket, taints } = registration.value ?? {};
        const rivals = new Map<string, Rival | '' | 0 | undefined>([
          ['hostname-override', name && ['nodeRegistration.name', name]],
          [
            'container-runtime-endpoint',
            criSocket && ['nodeRegistration.criSocket', criSocket.replace(/^\//, 'unix:///'), 'image pulls and reset'],
          ],
          [
            'register-with-taints',
            taints?.length && ['nodeRegistration.taints', undefined, 'later changes to the node'],
          ],
        ]);
        for (const flag of kubeletFlagsOf(registration)) {
          const rival = rivals.get(flag.name);
          if (rival) yield* fight(flag, rival);
        }
      }
    },
  },
  {
    id: 'node-setting-cluster-wide',
    severity: 'warning',
    description:
      "ClusterConfiguration, KubeletConfiguration and KubeProxyConfiguration go to every node. One node's address or name in them breaks the others.",
    *check(config) {
      const shared = config.cluster.value?.controlPlaneEndpoint
        ? STATIC_PODS.flatMap((pod) => flagsOf(config, pod))
        : [];
      for (const flag of shared) {
        const isOwn = PER_NODE.test(flag.name)
          ? namesOneNode(flag)
          : flag.component === 'etcd' && flag.name === 'name' && !isExpandedLater(flag);
        if (!isOwn) continue;
        const message = `Every control plane gets this ${flag.name}, but it fits only one of them, so ${flag.component} will fail on the next.`;
        yield {
          at: flag.value,
          message,
          hint: 'Set it for each node with patches (patches.directory), or listen on 0.0.0.0.',
        };
      }
      const name = config.kubeProxy.at('hostnameOverride');
      if (name.value && describesCluster(config)) {
        yield {
          at: name,
          message: "kube-proxy is given each node's own name by a flag, so this one is ignored.",
          hint: 'Remove it, and name the node in nodeRegistration.name.',
        };
      }
      if (!config.cluster.node) return;
      for (const at of [config.kubelet.at('address'), config.kubeProxy.at('bindAddress')]) {
        if (!at.value || !isAddress(at.value) || isUnspecified(at.value) || isLoopback(at.value)) continue;
        yield {
          at,
          message: 'Every node gets this address, but only one of them has it.',
          hint: 'Leave it out, or set it for each node with patches.',
        };
      }
    },
  },
];
