import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { initWorkflow } from './init/steps.ts';
import { controlPlaneJoinWorkflow, workerJoinWorkflow } from './join/steps.ts';
import { checkSelection, runSteps } from './steps.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };

async function order(steps, selection = {}, context = {}) {
  const log = [];
  const logged = steps.map((step) => ({
    ...step,
    when: () => !step.skipped,
    async run() {
      log.push(`+${step.name}`);
      await sleep(0);
      log.push(`-${step.name}`);
    },
  }));
  await runSteps(
    { phases: { ...initWorkflow.phases, ...workerJoinWorkflow.phases }, steps: logged },
    context,
    selection,
    operation,
  );
  return log;
}

const ran = (log) => log.filter((it) => it.startsWith('-')).map((it) => it.slice(1));

describe('runSteps', () => {
  it('starts a step only after all that it needs, also through steps that are left out', async () => {
    const graphs = fc.array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), skipped: fc.boolean() }), {
      maxLength: 10,
    });
    const property = fc.property(graphs, async (graph) => {
      const steps = graph.map(({ needs, skipped }, at) => ({
        name: `${at}`,
        skipped,
        needs: at ? needs.map((it) => `${it % at}`) : [],
      }));
      const log = await order(steps.toReversed());
      const ancestors = (step) => step.needs.flatMap((name) => [steps[name], ...ancestors(steps[name])]);
      expect(ran(log).sort()).toEqual(steps.filter((it) => !it.skipped).map((it) => it.name));
      for (const step of steps.filter((it) => !it.skipped)) {
        for (const earlier of ancestors(step).filter((it) => !it.skipped)) {
          expect(log.indexOf(`-${earlier.name}`)).toBeLessThan(log.indexOf(`+${step.name}`));
        }
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('runs independent steps together', async () => {
    expect(await order([{ name: 'a' }, { name: 'b' }])).toEqual(['+a', '+b', '-a', '-b']);
  });

  it('stops the others at the first failure, waits for them, and throws that failure', async () => {
    const log = [];
    const steps = [
      {
        name: 'slow',
        run: (_, { signal }) => sleep(60_000, undefined, { signal }).finally(() => log.push('slow ended')),
      },
      { name: 'bad', run: () => Promise.reject(new Error('the cause')) },
      { name: 'later', needs: ['bad'], run: async () => log.push('later ran') },
    ];
    await expect(runSteps({ phases: {}, steps }, {}, {}, operation)).rejects.toThrow('the cause');
    expect(log).toEqual(['slow ended']);
  });

  it('names a phase that does not exist', () => {
    expect(() => checkSelection(initWorkflow.phases, { skip: ['addon/kubeproxy'] })).toThrow('"addon/kubeproxy"');
  });
});

describe('the workflows', () => {
  it.each([
    ['init', initWorkflow, ['show-join-command']],
    ['join', controlPlaneJoinWorkflow, []],
  ])('%s has a step for each phase', async (_, { phases, steps }, shownByTheCaller) => {
    const idle = [];
    for (const only of Object.keys(phases)) if ((await order(steps, { only })).length === 0) idle.push(only);
    expect(idle).toEqual(shownByTheCaller);
  });

  it.each([initWorkflow, workerJoinWorkflow, controlPlaneJoinWorkflow])(
    'change nothing before preflight ends',
    async ({ steps }) => {
      const log = await order(steps);
      expect(log.slice(0, log.indexOf('-record')).filter((it) => !/^.(preflight|record)/.test(it))).toEqual([]);
      expect(ran(log)).toHaveLength(steps.length);
    },
  );

  it.each([initWorkflow, controlPlaneJoinWorkflow])(
    'write every credential before pods of others can start',
    async ({ steps }) => {
      const log = await order(steps, {}, { hasOtherStaticPods: true });
      expect(log.slice(log.indexOf('+kubelet-start')).filter((it) => /(^.|\/)(certs|kubeconfig)/.test(it))).toEqual([]);
    },
  );

  it('end when keys are deferred', async () => {
    const log = await order(initWorkflow.steps, {}, { defersKeys: true });
    expect(log.indexOf('+kubeconfig/admin')).toBeGreaterThan(log.indexOf('-wait-control-plane/serving'));
    expect(ran(log)).toHaveLength(initWorkflow.steps.length);
  });

  it('write static pods without a wait when only they are asked for', async () => {
    expect(ran(await order(initWorkflow.steps, { only: 'control-plane' })).sort()).toEqual([
      'control-plane/apiserver',
      'control-plane/controller-manager',
      'control-plane/scheduler',
    ]);
  });
});
