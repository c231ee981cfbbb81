import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { referenceFiles } from '../../scripts/reference-files.ts';
import { documentTypes } from '../config/document-types.ts';
import { fieldPaths } from '../config/schemas/field-paths.ts';
import { jsonSchemas } from '../config/schemas/json-schema.ts';
import { noteOn } from '../config/schemas/notes/notes.ts';
import { explain } from './explain.ts';
import { allRules } from './silence.ts';

test('generated files are current; if not, run "node scripts/generate-references.ts"', async () => {
  for (const [path, text] of Object.entries(await referenceFiles()))
    expect(readFileSync(path, 'utf8'), path).toBe(text);
});

test('the JSON Schemas tell right from wrong, version by version', () => {
  const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false });
  const [kubeadm, kind] = ['kubeadm.json', 'kind.json'].map((name) => ajv.compile(jsonSchemas()[name]));
  const cluster = (version, more) =>
    kubeadm({ apiVersion: `kubeadm.k8s.io/${version}`, kind: 'ClusterConfiguration', ...more });
  const asMap = { scheduler: { extraArgs: { v: '2' } } };
  expect([cluster('v1beta3', asMap), cluster('v1beta4', asMap), cluster('v1beta4', { clustername: 'a' })]).toEqual([
    true,
    false,
    false,
  ]);
  expect(['1h', '1y'].map((certificateValidityPeriod) => cluster('v1beta4', { certificateValidityPeriod }))).toEqual([
    true,
    false,
  ]);
  expect(
    ['worker', 'master'].map((role) =>
      kind({ apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', nodes: [{ role }] }),
    ),
  ).toEqual([true, false]);
});

test('every field has a note', () => {
  const bare = documentTypes.flatMap((type) =>
    [...type.versions.values()]
      .flatMap((shape) => fieldPaths(shape))
      .filter(({ path }) => !noteOn(type, path))
      .map(({ path }) => path),
  );
  expect(bare).toEqual([]);
});

test('no two rules share an id', () => {
  const ids = allRules().map(({ id }) => id);
  expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
});

test('explain finds a rule, and a field by the end of its path', () => {
  expect(explain('unknown-key').rules).toMatchObject([{ id: 'unknown-key', severity: 'error' }]);
  expect(explain('scheduler.extraArgs').fields.map(({ type, apiVersions }) => [type, apiVersions.length])).toEqual([
    ['a list, each value a map', 1],
    ['a map, each value text', 3],
  ]);
  expect(() => explain('podSubnt')).toThrow('no rule or field');
});
