import { minorOf } from '../version.ts';
import etcd from './generated/etcd.json' with { type: 'json' };
import kubernetes from './generated/kubernetes.json' with { type: 'json' };

export type Component =
  'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler' | 'kubelet' | 'kube-proxy' | 'etcd';

/** A component stands for its flags. */
export type Table = Component | 'feature-gate' | 'admission-plugin';

const FLAG_TYPES = {
  a: 'address',
  b: 'boolean',
  d: 'duration',
  f: 'number',
  g: 'gates',
  i: 'integer',
  j: 'int32',
  m: 'pairs',
  p: 'port-range',
  s: 'text',
  u: 'unsigned',
} as const;

export type FlagType = (typeof FLAG_TYPES)[keyof typeof FLAG_TYPES];

/** What the catalog can say of a name in one release. */
export interface Standing {
  /**
   * `unknown` is in no release. A release that has no catalog of its own can also leave a name `unproven`, where only
   * one neighbour has it, or `unlisted`, where no release has it.
   */
  readonly state: 'present' | 'removed' | 'not-yet' | 'unknown' | 'unproven' | 'unlisted';
  /** For `removed` and `not-yet`: when it went or came, such as `in 1.25` or `between 1.26 and 1.29`. */
  readonly when?: string;
  readonly type?: FlagType;
  /** A gate's default, where the catalog has it. */
  readonly enabled?: boolean;
  /** The gate cannot be set to anything but `enabled`. */
  readonly locked?: boolean;
}

/** Each name has a letter for each version: `-` if absent, a flag's type, or a gate's default (upper case if locked). */
interface Catalog {
  readonly versions: readonly string[];
  readonly minors: readonly number[];
  readonly tables: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

const CATALOGS = {
  etcd: { ...etcd, minors: etcd.versions.map(minorOf) },
  kubernetes: { ...kubernetes, minors: kubernetes.versions.map(minorOf) },
};

export const newestCataloguedMinor = minorOf(kubernetes.versions.at(-1));

function catalogOf(table: Table): Catalog {
  return CATALOGS[table === 'etcd' ? table : 'kubernetes'];
}

/** When something changed that first shows at `index`. */
function changeAt(versions: readonly string[], index: number): string {
  const [major] = (versions[index] ?? '').split('.');
  const [earliest, latest] = [minorOf(versions[index - 1] ?? '') + 1, minorOf(versions[index] ?? '')];
  return earliest === latest ? `in ${major}.${latest}` : `between ${major}.${earliest} and ${major}.${latest}`;
}

function traitsOf(table: Table, before: string, after: string): Omit<Standing, 'state'> {
  const agreed = before === '-' ? after : after === '-' || after === before ? before : undefined;
  if (table !== 'feature-gate') return { type: FLAG_TYPES[agreed as keyof typeof FLAG_TYPES] };
  // A gate that is locked stays so until it goes.
  if (before === 'T' || before === 'F') return { enabled: before === 'T', locked: true };
  const known = before.toLowerCase() === after.toLowerCase() && /[tf]/.test(before);
  return { enabled: known ? before === 't' : undefined };
}

/** `minor` is the 34 of Kubernetes 1.34, or for etcd's flags the 5 of etcd 3.5. */
export function lookUp(table: Table, name: string, minor: number): Standing {
  const { versions, minors, tables } = catalogOf(table);
  const names = tables[table] ?? {};
  const history = Object.hasOwn(names, name) ? (names[name] ?? '') : '';
  const below = minors.findLastIndex((read) => read <= minor);
  const above = minors.findIndex((read) => read >= minor);
  if (!history) return { state: below === above ? 'unknown' : 'unlisted' };

  const [before = '-', after = '-'] = [history[below], history[above]];
  if (before !== '-' || after !== '-') {
    return { state: before !== '-' && after !== '-' ? 'present' : 'unproven', ...traitsOf(table, before, after) };
  }
  const lastSeen = history.slice(0, below + 1).replace(/-+$/, '').length - 1;
  const comesLater = above >= 0 && /[^-]/.test(history.slice(above));
  if (lastSeen < 0) return { state: 'not-yet', when: changeAt(versions, history.search(/[^-]/)) };
  return comesLater && below !== above
    ? { state: 'unproven' }
    : { state: 'removed', when: changeAt(versions, lastSeen + 1) };
}

/** The names that a release has, or may have. */
export function namesIn(table: Table, minor: number): string[] {
  const names = Object.keys(catalogOf(table).tables[table] ?? {});
  return names.filter((name) => ['present', 'unproven'].includes(lookUp(table, name, minor).state));
}

/** The exact version whose programs were read for this minor, such as `1.34.3`. */
export function cataloguedVersion(table: Table, minor: number): string | undefined {
  return catalogOf(table).versions.find((version) => minorOf(version) === minor);
}
