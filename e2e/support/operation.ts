import type { Operation } from '../../src/findings/progress.ts';

/** For library calls that nobody watches or interrupts. */
export const quietly: Operation = { signal: new AbortController().signal, report: () => undefined };
