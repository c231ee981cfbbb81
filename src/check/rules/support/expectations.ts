import { formatDuration, parseDuration } from '../../../config/duration.ts';
import { nearest } from '../../../config/nearest.ts';
import { isAddress, parseSubnet } from '../../../config/network.ts';
import type { ScalarValue } from '../../../config/tree.ts';
import { oldestSupportedMinor } from '../../../releases/release.ts';
import type { Config, Problem } from '../../rule.ts';
import type { Setting } from '../../setting.ts';
import { ifReleaseIsCertain } from './context.ts';

/** What one value must be like. Numbers are tested as they are spelt, so flags and fields share these. */
export interface Expectation {
  /** Completes "must be". */
  readonly wants: string;
  accepts(text: string): boolean;
  readonly choices?: readonly string[];
  /** The first and last minor release that insist on it. */
  readonly since?: number;
  readonly until?: number;
  /** The value stays out of the message. */
  readonly secret?: boolean;
}

/** By dotted path, in which `*` stands for each item of a list or value of a map. */
export type Expectations = Readonly<Record<string, Expectation | readonly Expectation[]>>;

export function listed(words: readonly string[], conjunction = 'or'): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}` : words.join('');
}

export function quoted(text: ScalarValue | undefined): string {
  const whole = String(text ?? '');
  return JSON.stringify(whole.length > 100 ? `${whole.slice(0, 100)}…` : whole);
}

export function oneOf(...choices: string[]): Expectation {
  return { wants: listed(choices), choices, accepts: (text) => choices.includes(text) };
}

export function matching(pattern: RegExp, wants: string): Expectation {
  return { wants, accepts: (text) => pattern.test(text) };
}

function bounded(
  least: number,
  most: number,
  read: (text: string) => number | undefined,
  show: (bound: number) => string,
): Expectation {
  return {
    wants: most === Infinity ? `at least ${show(least)}` : `from ${show(least)} to ${show(most)}`,
    accepts(text) {
      // What is no number at all has been reported as the wrong type.
      const amount = read(text) ?? NaN;
      return !(amount < least || amount > most);
    },
  };
}

export function between(least: number, most = Infinity): Expectation {
  return bounded(least, most, Number, String);
}

/** The bounds are milliseconds. */
export function lasting(least: number, most = Infinity): Expectation {
  return bounded(least, most, parseDuration, formatDuration);
}

export function since(minor: number, expectation: Expectation): Expectation {
  return { ...expectation, since: minor };
}

export function until(minor: number, expectation: Expectation): Expectation {
  return { ...expectation, until: minor };
}

export const notNegative = between(0);
export const portNumber = between(1, 65535);
export const someTime: Expectation = { ...lasting(1e-6), wants: 'longer than 0s' };
export const address: Expectation = { wants: 'an IP address', accepts: isAddress };
export const subnet: Expectation = {
  wants: 'a subnet such as 10.0.0.0/16',
  accepts: (text) => parseSubnet(text) !== undefined,
};
export const absolutePath = matching(/^\//, 'an absolute path');

export interface Subject {
  readonly at: Setting;
  readonly label: string;
  readonly text: string;
  /** Set where the text is only a part of the setting. */
  readonly within?: Problem['within'];
}

/** `consequence` is a sentence. */
export function* unmet(
  config: Config,
  subject: Subject,
  expectations: Expectations[string],
  consequence: string,
): Iterable<Problem> {
  const { at, label, text, within } = subject;
  for (const expectation of [expectations].flat()) {
    const { wants, choices = [], since, until, secret } = expectation;
    const { minor } = config.target;
    if (minor < (since ?? 0) || minor > (until ?? Infinity) || expectation.accepts(text)) continue;
    const meant = nearest(text, choices);
    const isWholeValue = !within && at.value === text;
    yield {
      at,
      within,
      message: `${label} must be ${wants}${secret ? '' : `, not ${quoted(text)}`}. ${consequence}`,
      hint: meant ? `Did you mean ${meant}?` : 'Correct the value.',
      replaceWith: isWholeValue && meant?.toLowerCase() === text.toLowerCase() ? meant : undefined,
      // Every release that keelson runs insists on what the oldest does.
      severity: (since ?? 0) > oldestSupportedMinor || until !== undefined ? ifReleaseIsCertain(config) : undefined,
    };
    return;
  }
}

export function settingsAt(root: Setting, path: string): Setting[] {
  type Map = Setting<Record<string, unknown> | undefined>;
  const step = (parent: Setting, name: string): Setting[] => {
    if (name !== '*') return [(parent as Map).at(name)];
    return [...(parent as Setting<unknown[]>).items(), ...(parent as Map).entries().map(([, value]) => value)];
  };
  return path
    .split('.')
    .reduce((found, name) => found.flatMap((parent) => step(parent, name)).filter(({ node }) => node), [root]);
}

type Rows = Map<string, [string, Expectations[string]][]>;
const indexes = new WeakMap<Expectations, Rows>();

/** By the first step of their paths, since a file sets few of the fields that a table has. */
function rowsOf(table: Expectations): Rows {
  return indexes.getOrInsertComputed(table, () =>
    Map.groupBy(Object.entries(table), ([path]) => path.replace(/\..*/, '')),
  );
}

/** Go reads an empty field as one that is not set, so only the items of lists and maps can be wrongly empty. */
export function* unmetIn(config: Config, root: Setting, table: Expectations, consequence: string): Iterable<Problem> {
  if (root.node?.type !== 'map') return;
  const rows = rowsOf(table);
  for (const [path, expectations] of [...root.node.entries, ['*']].flatMap(([name]) => rows.get(name) ?? [])) {
    for (const at of settingsAt(root, path)) {
      const { node } = at;
      if (node?.type !== 'scalar' || node.value === null || (node.value === '' && !path.endsWith('*'))) continue;
      const label = path.endsWith('.*') ? `Each entry of ${path.slice(0, -2)}` : path;
      yield* unmet(
        config,
        { at, label: label.replaceAll('.*', '[]'), text: String(node.value) },
        expectations,
        consequence,
      );
    }
  }
}
