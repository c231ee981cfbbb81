import { refuseErrors } from '../findings/errors.ts';
import type { Finding } from '../findings/finding.ts';
import type { Operation } from '../findings/progress.ts';

/** Stops on errors, with everything that was found; otherwise shows the warnings. */
export function judge(findings: readonly Finding[], { report }: Pick<Operation, 'report'>): void {
  refuseErrors(findings);
  for (const finding of findings) report({ type: 'finding', finding });
}
