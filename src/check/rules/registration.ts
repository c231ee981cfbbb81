import { linux } from '../../platform/linux.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import { registrationsOf, socketsOf, type Text } from './support/arguments.ts';
import { describesCluster } from './support/context.ts';
import { between, oneOf, quoted, unmetIn, type Expectations } from './support/expectations.ts';
import { dnsName, taintsAt } from './support/syntax.ts';
import { isWindowsSocket } from './windows.ts';

const NODE: Expectations = {
  // The name is put in lower case first.
  'nodeRegistration.name': { ...dnsName, accepts: (text) => dnsName.accepts(text.trim().toLowerCase()) },
  'localAPIEndpoint.bindPort': between(0, 65535),
  'controlPlane.localAPIEndpoint.bindPort': between(0, 65535),
};

/** Kubernetes 1.24 dropped dockershim, and began to ask for a scheme. */
const firstWithoutDockershim = 24;

function* socketProblems({ target }: Config, at: Text): Iterable<Problem> {
  const socket = at.value ?? '';
  if (target.minor < firstWithoutDockershim) return;
  if (socket.endsWith('/dockershim.sock')) {
    const message = 'dockershim was removed in 1.24, so nothing will listen on this socket.';
    yield {
      at,
      message,
      hint: 'Use containerd or CRI-O, or for Docker unix:///var/run/cri-dockerd.sock.',
      severity: 'warning',
    };
  } else if (socket.startsWith('/')) {
    yield {
      at,
      message: 'A socket without a scheme is deprecated.',
      hint: `Write unix://${socket}.`,
      replaceWith: `unix://${socket}`,
      severity: 'warning',
    };
  } else if (!socket.startsWith('unix:/') || /^unix:\/\/[^/]/.test(socket)) {
    const message = `criSocket must be unix:// and an absolute path, not ${quoted(socket)}. The runtime will not be found.`;
    yield { at, message, hint: 'Write it with three slashes, such as unix:///var/run/containerd/containerd.sock.' };
  }
}

function* overriddenEndpoint(config: Config): Iterable<Problem> {
  const { kubelet, init, join, kind } = config;
  const at = kubelet.at('containerRuntimeEndpoint');
  const [first, joining] = [init, join].map((document) => document.value?.nodeRegistration?.criSocket);
  const socket = first || joining;
  // A kubelet's config that stands alone may be a node's own copy, and kind names the socket itself.
  if (!at.value || (!socket && (kind.node || !(describesCluster(config) || join.node)))) return;
  const [given, used] = [at.value, socket || linux.runtimeEndpoints[0]].map((url) =>
    url?.replace(/^(unix:)?\/+(var\/(?=run\/))?/, ''),
  );
  if (given === used) return;
  const runtime = socket ? quoted(socket) : 'the runtime that is found on the node, or under render containerd';
  yield {
    at,
    message: `Each node's criSocket takes the place of this, so the kubelet will use ${runtime}.`,
    hint: 'Remove it, and name the runtime in nodeRegistration.criSocket.',
    severity: first ? 'error' : 'warning',
  };
}

export const registrationRules: Rule[] = [
  {
    id: 'node-setting',
    severity: 'error',
    description: "A node's name, port, list of checks to ignore or unmount flags cannot be used.",
    *check(config) {
      const { init, join, reset, upgrade } = config;
      for (const document of [init, join]) yield* unmetIn(config, document, NODE, 'The node cannot register.');
      yield* unmetIn(
        config,
        reset,
        { 'unmountFlags.*': oneOf('MNT_FORCE', 'MNT_DETACH', 'MNT_EXPIRE', 'UMOUNT_NOFOLLOW') },
        'reset will not run.',
      );
      const lists = [
        ...registrationsOf(config).map((registration) => registration.at('ignorePreflightErrors')),
        reset.at('ignorePreflightErrors'),
        ...(['apply', 'node', 'plan'] as const).map((command) => upgrade.at(command).at('ignorePreflightErrors')),
      ];
      for (const at of lists) {
        const names = new Set(at.value?.map((name) => name.toLowerCase()));
        if (names.has('all') && names.size > 1)
          yield { at, message: '"all" cannot be listed with single checks.', hint: 'Keep either "all" or the names.' };
      }
    },
  },
  {
    id: 'cri-socket',
    severity: 'error',
    description:
      "criSocket is not a URL of the container runtime's socket, or overrides another containerRuntimeEndpoint.",
    *check(config) {
      for (const at of socketsOf(config)) if (!isWindowsSocket(config, at)) yield* socketProblems(config, at);
      yield* overriddenEndpoint(config);
    },
  },
  {
    id: 'taint',
    severity: 'error',
    description:
      'A taint is malformed or repeated, so the node cannot register, or has the old master key, which the add-ons no longer tolerate.',
    *check(config) {
      for (const registration of registrationsOf(config)) {
        yield* unmetIn(config, registration, taintsAt('taints'), 'The node cannot register.');
        const seen = new Set<string>();
        for (const taint of registration.at('taints').items()) {
          const { key, effect } = taint.value;
          const at = taint.at('key');
          if (key === '' || effect === '')
            yield {
              at,
              message: 'A taint needs a key and an effect. The node cannot register.',
              hint: 'Give it both.',
            };
          if (seen.has(`${key}:${effect}`))
            yield {
              at,
              message: 'Another taint has this key and effect. The node cannot register.',
              hint: 'Keep one of them.',
            };
          seen.add(`${key}:${effect}`);
          if (
            key !== 'node-role.kubernetes.io/master' ||
            effect === 'PreferNoSchedule' ||
            config.target.minor < 26 ||
            !config.target.named
          )
            continue;
          yield {
            at,
            message: 'CoreDNS no longer tolerates this taint, and will not run on this node.',
            hint: 'Use node-role.kubernetes.io/control-plane.',
            severity: 'warning',
          };
        }
      }
    },
  },
];
