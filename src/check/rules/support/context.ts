import { clusterSpecOf } from '../../../config/defaults.ts';
import { supportedMinors } from '../../../releases/release.ts';
import type { Severity } from '../../../findings/finding.ts';
import type { Config } from '../../rule.ts';

/** What a ClusterConfiguration has where it says nothing. */
export const CLUSTER_DEFAULTS = clusterSpecOf(undefined, `${supportedMinors[0]}.0`);

/** The file says how the cluster is made, so what it leaves out has its default. A join file says nothing of that. */
export function describesCluster({ cluster, init, kind }: Config): boolean {
  return Boolean(cluster.node ?? init.node ?? kind.node);
}

/** A fault that a patch could put right is only a warning in a file that has patches, since they are not seen here. */
export function unlessPatched({ init, join }: Config): Severity {
  return init.at('patches').at('directory').value || join.at('patches').at('directory').value ? 'warning' : 'error';
}

/** The severity of something that other releases accept. */
export function ifReleaseIsCertain({ target }: Config): Severity {
  return target.named ? 'error' : 'warning';
}

/** A kind file is checked node by node; what concerns the whole file is looked at with its first node. */
export function isFirstKindPass({ kind, kindNode }: Config): boolean {
  return kind.node !== undefined && (!kindNode.node || kindNode.value === kind.at('nodes').value?.[0]);
}

/** For what many rules ask of one file: it is worked out once. */
export function perConfig<T extends object>(compute: (config: Config) => T): (config: Config) => T {
  const known = new WeakMap<Config, T>();
  return (config) => known.getOrInsertComputed(config, compute);
}
