import * as fc from 'fast-check';
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { checkConfig } from '../src/check/check.ts';
import { apiServerMutations, kubeletMutations, kubeProxyMutations } from './differential/mutations.ts';
import { realPrograms, type RealPrograms, type Settings } from './differential/real-programs.ts';
import { describeOnClusters } from './support/guard.ts';
import { isFullMatrix, newestMinor, runnableMinors } from './support/matrix.ts';
import { programsOf } from './support/programs.ts';

const seed = 1;
const sampleSize = 30;
const mostAtOnce = 20;

const DOCUMENTS = {
  kubelet: (settings: Settings) => [
    {},
    { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', ...settings },
  ],
  'kube-proxy': (settings: Settings) => [
    {},
    { apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration', ...settings },
  ],
  'kube-apiserver': (flags: Settings) => [
    { apiServer: { extraArgs: Object.entries(flags).map(([name, value]) => ({ name, value })) } },
  ],
};

type Component = keyof typeof DOCUMENTS;

/** Faults that the program itself lets pass at start-up: it ignores the setting, or fails later. */
const UNNOTICED = ['key-not-in-release', 'cgroup-driver', 'cluster-dns', 'port-clash'];

function errorsOn(component: Component, settings: Settings, kubernetesVersion: string) {
  const [cluster, ...rest] = DOCUMENTS[component](settings);
  const documents = [
    { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration', kubernetesVersion, ...cluster },
    ...rest,
  ];
  const text = documents.map((document) => JSON.stringify(document)).join('\n---\n');
  return checkConfig({ name: 'mutated.yaml', text }).findings.filter(({ severity }) => severity === 'error');
}

describeOnClusters('check against the real programs', () => {
  describe.each(isFullMatrix ? runnableMinors : [newestMinor])('%s', (minor) => {
    let real: RealPrograms;
    let version: string;
    const limit = pLimit(3);

    beforeAll(async () => {
      const programs = await programsOf(minor);
      [real, version] = [realPrograms(programs), programs.version];
    });
    afterAll(() => real?.close());

    /** Mutations that pass alone are tried together, which is quicker and tries their combinations too. */
    async function disagreements(component: Component, mutations: Settings[]): Promise<string[]> {
      const settings = Object.assign({}, ...mutations);
      const [error] = errorsOn(component, settings, version);
      const refusal = error && mutations.length > 1 ? 'apart' : await limit(() => real[component](settings));
      if (!refusal && !error) return [];
      if (mutations.length > 1) {
        const halves = [mutations.slice(0, mutations.length >> 1), mutations.slice(mutations.length >> 1)];
        const found = (await Promise.all(halves.map((half) => disagreements(component, half)))).flat();
        if (found.length > 0 || error) return found;
      }
      if (refusal && error) return [];
      return [
        `${JSON.stringify(settings)}: ${refusal ? `only ${component} refuses: ${refusal}` : `only keelson refuses: ${error.message}`}`,
      ];
    }

    const pools: [Component, Settings[]][] = [
      ['kubelet', kubeletMutations()],
      ['kube-proxy', kubeProxyMutations()],
      ['kube-apiserver', apiServerMutations(Number(minor.split('.')[1]))],
    ];

    it.each(pools)('agrees with %s on what it refuses', async (component, pool) => {
      expect(await real[component]({})).toBeUndefined();
      const comparable = pool.filter(
        (settings) => !errorsOn(component, settings, version).some(({ rule }) => UNNOTICED.includes(rule)),
      );
      const size = isFullMatrix ? comparable.length : sampleSize;
      const [mutations] = await fc.sample(fc.shuffledSubarray(comparable, { minLength: size, maxLength: size }), {
        seed,
        numRuns: 1,
      });

      const refused = mutations.filter((settings) => errorsOn(component, settings, version).length > 0);
      const batches: Settings[][] = [];
      for (const settings of mutations.filter((mutation) => !refused.includes(mutation))) {
        const fits = (batch: Settings[]) =>
          batch.length < mostAtOnce && batch.every((other) => Object.keys(other).every((key) => !(key in settings)));
        const batch = batches.find(fits);
        if (batch) batch.push(settings);
        else batches.push([settings]);
      }
      expect(Math.min(refused.length, batches.length)).toBeGreaterThan(0);

      const runs = [...refused.map((settings) => [settings]), ...batches];
      expect((await Promise.all(runs.map((run) => disagreements(component, run)))).flat()).toEqual([]);
    });
  });
});
