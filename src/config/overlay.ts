import { isArgumentsKey } from './convert.ts';
import { mergedList } from './kind/patches.ts';
import { childOf, merged, nodeOf, textOf, type Node } from './tree.ts';

// How flags are laid over a file, and a file over generated documents.

/** Arguments whose values are lists of `key=value`. */
const pairLists = ['feature-gates', 'runtime-config', 'node-labels'];
export const checksKey = 'ignorePreflightErrors';

export const partOf = (argument: Node, key: 'name' | 'value'): string => textOf(childOf(argument, key)) ?? '';

/** Those of `items` that are lists of pairs add to their namesakes in `below`, and win a clash. */
export function withPairsOf(below: readonly Node[], items: readonly Node[]): Node[] {
  return items.map((item) => {
    const name = partOf(item, 'name');
    const valuesIn = (list: readonly Node[]): Node[] => list.filter((it) => partOf(it, 'name') === name);
    // A component adds up a repeated one, so only the first takes them in.
    if (!pairLists.includes(name) || valuesIn(items)[0] !== item) return item;
    const earlier = valuesIn(below).map((it) => partOf(it, 'value'));
    if (!earlier.some(Boolean)) return item;
    const pairs = [...earlier, partOf(item, 'value')].join(',').split(',').filter(Boolean);
    const byKey = new Map(pairs.map((pair) => [pair.split('=')[0]?.trim(), pair]));
    return nodeOf({ name, value: [...byKey.values()].join(',') }, item.path);
  });
}

/** The preflight checks of both lists. `all` must stand alone. */
export function withChecksOf(below: readonly Node[], items: readonly Node[]): Node[] {
  const checks = [...new Map([...below, ...items].map((it) => [textOf(it), it])).values()];
  const all = checks.find((it) => textOf(it)?.toLowerCase() === 'all');
  return all ? [all] : checks;
}

/** A flag names one token, argument, gate, label, SAN or check, so the others stay. Any other list is replaced. */
export function mergedOver(base: Node | undefined, overlay: Node): Node {
  return merged(base, overlay, (name, below, above) => {
    if (name === 'bootstrapTokens')
      return [...above.map((token, index) => merged(below[index], token)), ...below.slice(above.length)];
    if (name === checksKey) return withChecksOf(below, above);
    return mergedList(name, below, isArgumentsKey(name) ? withPairsOf(below, above) : above);
  });
}
