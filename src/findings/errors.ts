import { hasErrors, type Finding } from './finding.ts';

/** A failure whose cause is known. Anything else that is thrown is a bug in keelson. */
export class KeelsonError extends Error {
  override readonly name: string = 'KeelsonError';
  readonly findings: readonly Finding[];

  constructor(findings: readonly Finding[], options?: ErrorOptions) {
    const errors = findings.filter((finding) => finding.severity === 'error');
    super(errors.map((finding) => finding.message).join('\n'), options);
    this.findings = findings;
  }
}

/** A failure with a single cause. */
export function failure(rule: string, message: string, hint?: string, more: Partial<Finding> = {}): KeelsonError {
  return new KeelsonError([{ rule, severity: 'error', message, hint, ...more }]);
}

/** Throws every finding, if any of them is an error. */
export function refuseErrors(findings: readonly Finding[]): void {
  if (hasErrors(findings)) throw new KeelsonError(findings);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
