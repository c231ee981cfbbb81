import { clusterSpecOf } from '../../config/defaults.ts';
import { nearest } from '../../config/nearest.ts';
import { lookUp } from '../../releases/catalog/catalog.ts';
import { MINOR_RELEASES } from '../../releases/table.ts';
import type { Config, Problem, Rule } from '../rule.ts';
import { commandLinesOf, flagNamed } from './support/arguments.ts';
import { verdictOn } from './support/catalog-names.ts';
import { CLUSTER_DEFAULTS, ifReleaseIsCertain } from './support/context.ts';
import { listed, quoted } from './support/expectations.ts';
import { gatesInFlags, gatesInMap, type Gate } from './support/gates.ts';

function* refusedGates(config: Config, gates: readonly Gate[], reader: string): Iterable<Problem> {
  const consequence = `${reader} will not start.`;
  const { minor } = config.target;
  for (const { name, enabled, place } of gates) {
    if (enabled === undefined) {
      yield {
        ...place,
        message: `The feature gate ${quoted(name)} is not set to true or false. ${consequence}`,
        hint: 'Write gates as Name=true,Other=false.',
      };
      continue;
    }
    const verdict = verdictOn(config, 'feature-gate', name, 'feature gate', consequence);
    const standing = lookUp('feature-gate', name, minor);
    if (verdict) {
      const { meant, ...problem } = verdict;
      yield {
        ...place,
        ...problem,
        replaceWith: place.onKey && meant?.toLowerCase() === name.toLowerCase() ? meant : undefined,
      };
    } else if (standing.locked && standing.enabled !== enabled) {
      const message = `The feature gate ${name} is locked to ${standing.enabled} in Kubernetes 1.${minor}. ${consequence}`;
      yield { ...place, message, hint: 'Remove it.', severity: ifReleaseIsCertain(config) };
    }
  }
}

export const featureGateRules: Rule[] = [
  {
    id: 'feature-gate',
    severity: 'error',
    description:
      "A component's feature gate is misspelt, removed, not yet added, or locked to the other value. The component exits at once.",
    *check(config) {
      yield* refusedGates(config, gatesInMap(config.kind.at('featureGates')), 'The control plane');
      yield* refusedGates(config, gatesInMap(config.kubelet.at('featureGates')), 'The kubelet');
      yield* refusedGates(config, gatesInMap(config.kubeProxy.at('featureGates')), 'kube-proxy');
      for (const flags of commandLinesOf(config)) {
        const component = flags[0]?.component;
        // etcd has gates of its own, and an emulated release has that release's.
        if (!component || component === 'etcd' || flagNamed(flags, 'emulated-version')) continue;
        yield* refusedGates(config, gatesInFlags(flags), component);
      }
    },
  },
  {
    id: 'cluster-feature-gate',
    severity: 'error',
    description:
      "ClusterConfiguration.featureGates holds only the bootstrapper's own few gates. Any other name there is refused, and reaches no component.",
    *check(config) {
      const { minor } = config.target;
      const own = MINOR_RELEASES[`1.${minor}`]?.featureGates;
      if (!own) return;
      const at = config.cluster.at('encryptionAlgorithm');
      if (config.cluster.value?.featureGates?.PublicKeysECDSA && at.value && at.value !== 'ECDSA-P256') {
        const used = clusterSpecOf(config.cluster.value, CLUSTER_DEFAULTS.kubernetesVersion).encryptionAlgorithm;
        const message = `This contradicts the gate PublicKeysECDSA. keelson makes ${used} keys; kubeadm goes by the gate.`;
        yield { at, message, hint: 'Remove the gate, and name the algorithm here.', severity: 'warning' };
      }
      for (const { name, enabled, place } of gatesInMap(config.cluster.at('featureGates'))) {
        const gate = Object.hasOwn(own, name) ? own[name] : undefined;
        if (gate?.locked && gate.default !== enabled) {
          const message = `${name} is locked to ${gate.default} in 1.${minor}, and the next release drops it.`;
          yield { ...place, message, hint: 'Remove it.', severity: 'warning' };
        }
        if (gate) continue;
        const releases = Object.entries(MINOR_RELEASES)
          .filter(([, release]) => Object.hasOwn(release.featureGates, name))
          .map(([release]) => release);
        const meant = nearest(name, Object.keys(own));
        const hint =
          lookUp('feature-gate', name, minor).state === 'present'
            ? "It is a component's gate: put it in that component's feature-gates argument, or in KubeletConfiguration.featureGates."
            : releases.length > 0
              ? `Remove it: only ${listed(releases, 'and')} have it.`
              : meant
                ? `Did you mean ${meant}?`
                : `Remove it. The gates here are ${listed(Object.keys(own), 'and')}.`;
        const severity = releases.length > 0 ? ifReleaseIsCertain(config) : 'error';
        yield {
          ...place,
          message: `${quoted(name)} is not one of ClusterConfiguration's gates in 1.${minor}, so it is refused.`,
          hint,
          severity,
        };
      }
    },
  },
];
