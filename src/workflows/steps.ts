import { failure } from '../findings/errors.ts';
import { asStep, type Operation, type Report } from '../findings/progress.ts';

export interface Step<Context> {
  /** A phase's name, or a phase's name and a further part for a step that users do not address. */
  readonly name: string;
  /** For a step that is not itself a phase. */
  readonly title?: string;
  /** The phases that a step outside them all serves. It runs when any of them does. */
  readonly partOf?: readonly string[];
  /** Steps, or phases that are no step themselves. One that is not in this run is not waited for, though what it needs still is. */
  readonly needs?: readonly string[] | ((context: Context) => readonly string[]);
  readonly when?: (context: Context) => boolean;
  readonly run: (context: Context, operation: Operation) => Promise<unknown>;
}

export interface Workflow<Context> {
  readonly phases: Readonly<Record<string, string>>;
  readonly steps: readonly Step<Context>[];
}

export interface Selection {
  /** One phase, with the phases below it. */
  readonly only?: string;
  readonly skip?: readonly string[];
}

function isWithin(name: string, phase: string): boolean {
  return name === phase || name.startsWith(`${phase}/`);
}

export function isSelected(name: string, { only, skip = [] }: Selection): boolean {
  return (only === undefined || isWithin(name, only)) && !skip.some((phase) => isWithin(name, phase));
}

export function checkSelection(phases: Workflow<never>['phases'], { only, skip = [] }: Selection): void {
  const unknown = [only ?? [], skip].flat().find((name) => !Object.hasOwn(phases, name));
  if (unknown === undefined) return;
  throw failure(
    'unknown-phase',
    `There is no phase "${unknown}".`,
    `The phases are: ${Object.keys(phases).join(', ')}.`,
  );
}

export function extended<Context>(workflow: Workflow<Context>, more: readonly Step<Context>[] = []): Workflow<Context> {
  return { ...workflow, steps: [...workflow.steps, ...more] };
}

/** Runs `tasks` together. The first failure stops the others, and is thrown once they have all ended. */
export async function together<T>(
  operation: Operation,
  tasks: (operation: Operation) => readonly Promise<T>[],
): Promise<T[]> {
  const failed = new AbortController();
  const signal = AbortSignal.any([operation.signal, failed.signal]);
  const running = tasks({ ...operation, signal });
  await Promise.all(running.map((task) => task.catch((error: unknown) => failed.abort(error))));
  if (failed.signal.aborted) signal.throwIfAborted();
  return Promise.all(running);
}

/** Runs each selected step as soon as what it needs is done. */
export async function runSteps<Context>(
  { phases, steps }: Workflow<Context>,
  context: Context,
  selection: Selection,
  outer: Operation,
): Promise<void> {
  const isChosen = ({ name, partOf }: Step<Context>): boolean =>
    partOf
      ? Object.keys(phases).some((other) => partOf.some((it) => isWithin(other, it)) && isSelected(other, selection))
      : isSelected(name, selection);

  await together(outer, (operation) => {
    // Each resolves to the steps that really ran last on the way to it, which is what `--timings` follows.
    const started = new Map<Step<Context>, Promise<string[]>>();

    async function run(step: Step<Context>): Promise<string[]> {
      const needs = typeof step.needs === 'function' ? step.needs(context) : step.needs;
      const needed = (needs ?? []).flatMap((phase) => {
        const exact = steps.filter((other) => other.name === phase);
        const found = exact.length > 0 ? exact : steps.filter((other) => isWithin(other.name, phase));
        if (found.length === 0) throw new Error(`${step.name} needs ${phase}, which is no step`);
        return found;
      });
      const after = [...new Set((await Promise.all(needed.map(start))).flat())];
      operation.signal.throwIfAborted();
      if (!isChosen(step) || step.when?.(context) === false) return after;
      const title = step.title ?? phases[step.name] ?? step.name;
      const report: Report = (event) => operation.report({ step: step.name, ...event });
      await asStep(report, { step: step.name, title, after }, () => step.run(context, { ...operation, report }));
      return [step.name];
    }

    function start(step: Step<Context>): Promise<string[]> {
      return started.getOrInsertComputed(step, run);
    }

    return steps.map(start);
  });
}
