import { inspect } from 'node:util';
import { KeelsonError } from '../findings/errors.ts';
import { formatFindingsAsText } from './findings/text.ts';
import { printable } from './terminal.ts';

const systemHints: Record<string, string> = {
  EACCES: 'Run it as a user who may use that file; on a node, with sudo.',
  ENOENT: 'Check the path, or install the program.',
  ENOSPC: 'The disk is full. Free some space, and run it again.',
  EROFS: 'Make that file system writable.',
};

/** What to show for something that a command threw. */
export function failureText(error: unknown, color: boolean): string {
  if (error instanceof KeelsonError) return formatFindingsAsText(error.findings, color);
  if (error instanceof Error && 'syscall' in error) {
    const { message, code = '' } = error as NodeJS.ErrnoException;
    const hint = systemHints[code] ?? 'Mend that, and run the command again.';
    return formatFindingsAsText([{ rule: 'system', severity: 'error', message, hint }], color);
  }
  return [
    'keelson met something it did not expect:',
    printable(inspect(error)),
    'This is a bug. Please report it, with these lines and those of "keelson version".',
  ].join('\n');
}
