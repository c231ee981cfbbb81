import type { Operation, ProgressEvent } from '../findings/progress.ts';
import type { Invocation } from './command.ts';
import { formatFindingsAsText } from './findings/text.ts';
import type { ProgressDisplay } from './live-progress.ts';
import { usageError } from './parse.ts';
import { hasColor, printable, type LogSettings, type Terminal } from './terminal.ts';
import { Timings } from './timings.ts';
import { keepYoungGenerationSmall } from './v8-flags.ts';

type Showing = Pick<Invocation, 'terminal' | 'signal'> & { readonly flags: object };

function verbosityByStep({ verbosity, stepLevels = [] }: LogSettings): (step?: string) => number {
  const levels = stepLevels.map((setting) => {
    const [, pattern, level] = /^([\w/*-]+)=(\d+)$/.exec(setting) ?? [];
    if (!pattern) throw usageError(`--vmodule takes STEP=N, such as certs/*=5, not "${setting}".`);
    return { steps: new RegExp(`^${pattern.replaceAll('*', '.*')}(/|$)`), level: Number(level) };
  });
  return (step = '') => levels.find(({ steps }) => steps.test(step))?.level ?? verbosity;
}

function plainLine(event: ProgressEvent, verbosity: number): string | undefined {
  const node = event.node ? `${event.node}: ` : '';
  if (event.type === 'step-started') return `${node}[${event.step}] ${event.title}`;
  if (event.type === 'step-progress') return `${node}[${event.step}] ${event.message}`;
  if (event.type === 'change' && verbosity >= 1) return node + event.description;
  if (event.type === 'detail' && verbosity >= event.level) return node + event.message;
  return undefined;
}

function showPlanned(terminal: Terminal, event: ProgressEvent & { type: 'change' }, toStandardOutput: boolean): void {
  const text = printable(
    [`${event.node ? `${event.node}: ` : ''}Would ${event.description}`, event.diff ?? ''].join('\n'),
  );
  if (toStandardOutput) terminal.print(text);
  else terminal.tell(text.trimEnd());
}

/**
 * Runs an operation with its progress shown: live in a terminal, plain lines in a pipe.
 * It honours the command's `--timings`, and keeps standard output clear under `--output`.
 */
export async function withProgress<T>(invocation: Showing, work: (operation: Operation) => Promise<T>): Promise<T> {
  keepYoungGenerationSmall();
  const { terminal, signal } = invocation;
  const flags = invocation.flags as { timings?: boolean; output?: string; 'dry-run'?: boolean };
  const { verbosity, stepLevels, skipHeaders } = terminal.settings;
  const verbosityOf = verbosityByStep(terminal.settings);
  const isLive =
    process.stderr.isTTY && process.env.TERM !== 'dumb' && verbosity === 0 && !stepLevels && !flags['dry-run'];
  const live: ProgressDisplay | undefined = isLive
    ? (await import('./live-progress.ts')).liveProgress(hasColor('stderr'))
    : undefined;
  const timings = new Timings();
  const tell = (text: string): void => (live ? live.above(text) : terminal.tell(text));

  function report(event: ProgressEvent): void {
    const seconds = performance.now() / 1000;
    timings.observe(event, seconds);
    live?.observe(event);
    if (event.type === 'finding') {
      const finding = { node: event.node, ...event.finding };
      if (!terminal.isNews(finding)) return;
      tell(formatFindingsAsText([finding], hasColor('stderr')));
      terminal.record(formatFindingsAsText([finding], false));
    }
    if (event.type === 'change' && event.planned)
      return showPlanned(terminal, event, (flags.output ?? 'text') === 'text');
    const line = plainLine(event, verbosityOf(event.step));
    if (line === undefined) return;
    const shown = printable(skipHeaders ? line : `${seconds.toFixed(1).padStart(5)}s ${line}`);
    terminal.record(shown);
    if (!live) terminal.tell(shown);
  }

  try {
    return await work({ signal, report });
  } finally {
    live?.end();
    if (flags.timings) terminal.tell(printable(timings.table()));
  }
}
