import type { Argument } from './types.ts';

/** The value that a program will take for a flag: the last one given. Kubernetes' programs read `_` as `-`. */
export function argumentValue(args: readonly Argument[] | undefined, name: string): string | undefined {
  const last = args?.findLast((argument) => argument.name.replaceAll('_', '-') === name);
  return last && (last.value ?? '');
}
