import { expect, it } from 'vitest';
import { failure } from '../../findings/errors.ts';
import { appliedManifests, applyManifests, parseManifests } from './manifests.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };

function manifestsOf(...values) {
  const objects = values.map((value, n) => ({
    ...{ apiVersion: 'v1', kind: 'ConfigMap' },
    ...{ metadata: { name: `c${n}` }, data: { value } },
  }));
  return parseManifests([{ name: 'all.yaml', text: objects.map((it) => JSON.stringify(it)).join('\n---\n') }]);
}

it('does not take the earlier manifests for applied once others have been applied in part', async () => {
  const objects = new Map([['/api/v1', { resources: [{ kind: 'ConfigMap', name: 'configmaps', namespaced: true }] }]]);
  const api = {
    get: async (path) => objects.get(path),
    async patch(path, object) {
      if (object.data.value === 'refused') throw failure('test', 'Refused.');
      objects.set(path.split('?')[0], object);
    },
  };
  const earlier = manifestsOf('old', 'old');
  await applyManifests(api, earlier, operation);
  expect(await appliedManifests(api)).toBe(earlier.digest);
  await expect(applyManifests(api, manifestsOf('new', 'refused'), operation)).rejects.toThrow('c1 was not applied');
  expect(objects.get('/api/v1/namespaces/default/configmaps/c0').data.value).toBe('new');
  expect(await appliedManifests(api)).toBe('');
});
