import { DEFAULT_IMAGE_REPOSITORY } from '../../config/defaults.ts';
import { isDnsName, isHost } from '../../config/network.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import { absolutePath, matching, unmetIn, type Expectation, type Expectations } from './support/expectations.ts';
import { dnsName } from './support/syntax.ts';

const version = matching(
  /^(v?\d+\.\d+\.\d+([-+][\w.+-]+)?|(latest|stable)(-[1-9](\.[1-9]\d?)?)?)$/,
  'a whole version such as v1.34.3, or a label such as stable-1.34, with no ci/ or release/ before it',
);

const alternativeName: Expectation = {
  wants: 'an IP address or a lower-case DNS name, which may start with "*.", with no scheme or port',
  accepts: (text) => (text.startsWith('*.') ? isDnsName(text.slice(2)) : isHost(text)),
};

const repository: Expectation = {
  wants:
    'a registry and an optional lower-case path, with no scheme, tag or final "/", such as registry.example.com/k8s',
  accepts(text) {
    const [first = '', ...path] = text.split('/');
    const isPath = (part: string): boolean => /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/.test(part);
    const host = first.replace(/:\d+$/, '');
    return (isDnsName(host.toLowerCase()) || /^\[[\da-f:]+\]$/i.test(host) || isPath(first)) && path.every(isPath);
  },
};

const tag = matching(/^\w[\w.-]{0,127}(@sha256:[\da-f]{64})?$/, 'an image tag such as 3.5.16-0');

const CLUSTER: Expectations = {
  // These alone are put in lower case first.
  'apiServer.certSANs.*': { ...alternativeName, accepts: (text) => alternativeName.accepts(text.toLowerCase()) },
  certificatesDir: absolutePath,
  'dns.imageRepository': repository,
  'dns.imageTag': tag,
  'etcd.external.caFile': absolutePath,
  'etcd.external.certFile': absolutePath,
  'etcd.external.keyFile': absolutePath,
  'etcd.local.dataDir': absolutePath,
  'etcd.local.imageRepository': repository,
  'etcd.local.imageTag': tag,
  'etcd.local.peerCertSANs.*': alternativeName,
  'etcd.local.serverCertSANs.*': alternativeName,
  imageRepository: repository,
  kubernetesVersion: version,
  'networking.dnsDomain': dnsName,
};

const refusal = 'The config is refused.';

function* externalEtcdProblems(config: Config): Iterable<Problem> {
  const etcd = config.cluster.at('etcd');
  const at = etcd.at('external');
  if (!at.value) return;
  const { endpoints, caFile, certFile, keyFile } = at.value;
  if (etcd.at('local').node)
    yield { at: etcd.at('local'), message: 'etcd is either local or external, not both.', hint: 'Keep one of them.' };
  if (!endpoints?.length)
    yield {
      at,
      message: 'An external etcd needs endpoints. kube-apiserver will not start.',
      hint: "List its members' client URLs.",
    };
  if ((certFile || keyFile) && !(caFile && certFile && keyFile)) {
    yield {
      at,
      message: 'A client certificate for etcd needs certFile, keyFile and caFile together.',
      hint: 'Set all three.',
    };
  }
  const url =
    caFile || certFile || keyFile
      ? matching(/^https:\/\/\S+$/i, 'an https URL, since certificates are given')
      : matching(/^(https?|unixs?):\/\/\S+$/i, 'a URL such as https://10.0.0.1:2379');
  yield* unmetIn(config, at, { 'endpoints.*': url, 'httpEndpoints.*': url }, refusal);
}

export const clusterSettingRules: Rule[] = [
  {
    id: 'cluster-setting',
    severity: 'error',
    description:
      'A version, a name for a certificate, an image repository, a domain or a path is not written as it must be.',
    *check(config) {
      const { cluster, join, reset, upgrade, os } = config;
      const path = os === 'windows' ? matching(/^([a-z]:)?[\\/]/i, 'an absolute path') : absolutePath;
      yield* unmetIn(config, cluster, CLUSTER, refusal);
      yield* unmetIn(config, join, { caCertPath: [path, matching(/\.crt$/, 'a path that ends in .crt')] }, refusal);
      yield* unmetIn(config, reset, { certificatesDir: path }, refusal);
      yield* unmetIn(config, upgrade, { '*.kubernetesVersion': version }, refusal);
    },
  },
  {
    id: 'external-etcd',
    severity: 'error',
    description: 'An external etcd lacks endpoints or a part of its client certificate, or stands beside a local one.',
    check: externalEtcdProblems,
  },
  {
    id: 'image-mirror',
    severity: 'warning',
    description:
      "With another imageRepository, CoreDNS is pulled from coredns and not coredns/coredns, which a mirror that keeps upstream's paths does not have. k8s.gcr.io has no new images.",
    *check({ cluster, target }) {
      const at = cluster.at('imageRepository');
      const { dns } = cluster.value ?? {};
      if (!at.value || at.value === DEFAULT_IMAGE_REPOSITORY || !repository.accepts(at.value)) return;
      if (at.value === 'k8s.gcr.io') {
        if (target.minor > 26)
          yield { at, message: 'k8s.gcr.io was frozen before this release.', hint: 'Use registry.k8s.io.' };
      } else if (
        target.minor > 20 &&
        !dns?.imageRepository &&
        !dns?.disabled &&
        !/\/google[_-]containers$/.test(at.value)
      ) {
        // Mirrors named after google_containers are flat, as that registry was.
        yield {
          at,
          message: `CoreDNS will be pulled as ${at.value}/coredns, but a mirror of registry.k8s.io has it at coredns/coredns.`,
          hint: `Set dns.imageRepository to ${at.value}/coredns, or to ${at.value} if the mirror is flat.`,
        };
      }
    },
  },
];
