import { dispatch } from './dispatch.ts';
import { root } from './root.ts';
import { hasColor } from './terminal.ts';

const interruptedExitCode = 130;
let interruption: AbortController | undefined;

/** The first signal lets the command clean up; the second ends it. */
function interrupts(): AbortSignal {
  if (interruption) return interruption.signal;
  const controller = (interruption = new AbortController());
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort());
  // One hang-up may arrive twice: from the shell, and from the kernel.
  process.on('SIGHUP', () => controller.abort());
  return controller.signal;
}

async function main(): Promise<number> {
  try {
    return await dispatch(root, process.argv.slice(2), interrupts);
  } catch (error) {
    if (interruption?.signal.aborted) {
      process.stderr.write('Interrupted.\n');
      return interruptedExitCode;
    }
    const { failureText } = await import('./failure-text.ts');
    process.stderr.write(`${failureText(error, hasColor('stderr'))}\n`);
    return 1;
  }
}

// A reader such as `head` may leave early, and a terminal may hang up; the work or its clean-up must still finish.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

void main().then((code) => (process.exitCode = code));
