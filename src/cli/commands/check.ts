import { hasErrors, type Finding } from '../../findings/finding.ts';
import { defineCommand } from '../command.ts';
import { formatFindings } from '../findings/formats.ts';
import { standardInput } from '../read-source.ts';
import { counted, hasColor } from '../terminal.ts';
import { checkFile, checkFlags, checkOptionsOf, type FileResult } from './config/checking.ts';
import { candidatesOf } from './config/files.ts';
import { usageError } from '../parse.ts';

function summaryOf(results: readonly FileResult[], findings: readonly Finding[], fix: boolean): string {
  if (results.length === 0) return 'Found no kubeadm or kind config to check.';
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const mended = results.reduce((sum, result) => sum + (result.mended ?? 0), 0);
  const mendable = fix ? 0 : findings.filter((finding) => finding.fix).length;
  const found =
    findings.length > 0
      ? `${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')}`
      : 'no findings';
  return [
    `Checked ${counted(results.length, 'file')}: ${found}.`,
    ...(mended > 0 ? [`Mended ${counted(mended, 'fault')}.`] : []),
    ...(mendable > 0 ? [`--fix can mend ${mendable}.`] : []),
  ].join(' ');
}

export default defineCommand({
  description:
    "It reads kubeadm's, the kubelet's, kube-proxy's and kind's documents, offline. It exits with 1 if there is an error.",
  operands: { usage: 'FILE|DIR|-...', min: 1, max: Infinity },
  flags: {
    fix: { type: 'boolean', help: 'Apply the mends that are certain. For -, print the mended text.' },
    ...checkFlags,
  },
  examples: [
    'keelson check kubeadm.yaml',
    'keelson check --kubernetes-version 1.34 -o github clusters/',
    'keelson check --fix kind.yaml',
  ],
  async run({ flags, operands, terminal }) {
    const options = checkOptionsOf(flags);
    const fix = flags.fix === true;
    const stream = fix && operands.includes(standardInput) ? 'stderr' : 'stdout';
    if (stream === 'stderr' && operands.length > 1)
      throw usageError('--fix takes - only on its own.', 'Mend the files in another run.');
    const results: FileResult[] = [];
    for (const candidate of candidatesOf(operands)) {
      const result = await checkFile(candidate, options, fix);
      if (result) results.push(result);
    }
    const findings = results.flatMap((result) => result.findings);
    const parts = [formatFindings(findings, flags.output, hasColor(stream))];
    if (flags.output === 'text') parts.push(summaryOf(results, findings, fix));
    const report = parts.filter(Boolean).join('\n\n');
    if (report) terminal[stream === 'stdout' ? 'print' : 'tell'](report);
    return Number(hasErrors(findings));
  },
});
