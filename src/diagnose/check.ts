import type { Finding } from '../findings/finding.ts';

export type Check<Input> = (input: Input, signal: AbortSignal) => Iterable<Finding> | AsyncIterable<Finding>;

export function error(rule: string, message: string, hint: string, more?: Partial<Finding>): Finding {
  return { rule, severity: 'error', message, hint, ...more };
}

export function warning(rule: string, message: string, hint: string, more?: Partial<Finding>): Finding {
  return { rule, severity: 'warning', message, hint, ...more };
}

/** Runs checks side by side. Their findings come in the order of the list. */
export async function runChecks<Input>(
  checks: readonly Check<Input>[],
  input: Input,
  signal: AbortSignal,
): Promise<Finding[]> {
  const results = await Promise.all(checks.map((check) => Array.fromAsync(check(input, signal))));
  // A check that was cut short may have taken that for a fault.
  signal.throwIfAborted();
  return results.flat();
}
