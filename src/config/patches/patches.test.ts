import * as fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, it } from 'vitest';
import { applyPatches } from './apply.ts';
import { parsePatches } from './parse.ts';

const settings = { seed: 1, numRuns: 150 };
const podWith = (env = [{ name: 'A', value: '1' }]) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'etcd' },
  spec: { containers: [{ name: 'etcd', image: 'etcd:1', command: ['etcd', '--a'], env }] },
});
const kubelet = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', fromTheFuture: 1 };
const envPatch = (env) => ({ spec: { containers: [{ name: 'etcd', env }] } });

function patched(name, patch, object = name.startsWith('kubelet') ? kubelet : podWith()) {
  const patches = parsePatches([{ name, text: typeof patch === 'string' ? patch : JSON.stringify(patch) }]);
  return applyPatches(patches[0].target, object, patches);
}

function refusalOf(name, text) {
  try {
    patched(name, text);
  } catch (error) {
    const [{ place, message, hint }] = error.findings;
    return `${place.source.name}:${place.line} ${message} ${hint}`;
  }
  return 'applied';
}

describe('file names', () => {
  const parsed = (...names) => parsePatches(names.map((name) => ({ name: `/patches/${name}`, text: '' })));

  it('gives each its target and type, in the order of the names', () => {
    const patches = parsed('kube-apiserver2+json.json', 'etcd.yaml', 'kube-apiserver10.v1+merge.yaml');
    expect(patches.map(({ target, type }) => `${target} ${type}`)).toEqual([
      'etcd strategic',
      'kube-apiserver merge',
      'kube-apiserver json',
    ]);
  });

  it('leaves alone what is plainly not a patch', () => {
    expect(parsed('README.md', 'etcd.yaml.bak', 'etcd.yaml~', '.etcd.yaml', '..data', 'LICENSE')).toEqual([]);
  });

  it.each([
    ['etcd.yml', 'end in .yaml or .json'],
    ['etcd', 'end in .yaml or .json'],
    ['apiserver.yaml', 'start with a target'],
    ['etcd+6902.yaml', 'name a type'],
  ])('refuses %s', (name, message) => expect(() => parsed(name)).toThrow(message));
});

describe('refusals', () => {
  const inEtcd = (line) => `spec:\n  containers:\n  - name: etcd\n    ${line}\n`;

  it.each([
    ['etcd.yaml', inEtcd('resource: {}'), /:4 spec.containers\[0\].resource is not a field.*Did you mean resources/],
    ['etcd.yaml', inEtcd('env: [{name: A, value: 5}]'), /:4 .*env\[0\].value has the wrong type/],
    ['etcd.yaml', inEtcd('env: [{value: a}]'), /:4 Items of env are matched by name/],
    ['etcd.yaml', inEtcd('$patch: replace'), /:3 .*other fields of this item would be lost/],
    ['etcd.yaml', 'spec:\n  containers:\n  - name: ectd\n', /:3 The container "ectd" would have no image/],
    ['etcd+merge.yaml', inEtcd('args: [a]'), /:3 The container "etcd" would have no image/],
    ['etcd.yaml', 'metadata:\n  name: kube-apiserver\n', /:2 The patch changes metadata.name/],
    ['etcd.yaml', 'spec: {}\nspec: {}\n', /:2 spec is set twice/],
    ['etcd.yaml', 'spec: {$patch: remove}', /directive cannot be carried out/],
    ['etcd.yaml', 'spec: {$retainKeys: [containers], hostPID: true}', /\$retainKeys would drop it/],
    ['etcd.yaml', 'spec: {tolerations: [{key: a, $patch: delete}]}', /cannot be deleted one by one/],
    ['etcd.yaml', '- {op: remove, path: /spec}', /put \+json/],
    ['etcd+json.yaml', 'spec: {}', /list of operations/],
    ['etcd+json.yaml', '- {op: _get, path: /spec}', /not a JSON patch operation/],
    ['etcd+json.yaml', '- {op: test, path: /kind, value: Pod}\n- {op: remove, path: /a/b}', /:2 .*remove \/a\/b/],
    ['etcd+json.yaml', '- {op: test, path: /kind, value: Job}', /cannot test/],
    ['etcd+json.yaml', '- {op: add, path: /spec/hostPid, value: true}', /Did you mean hostPID/],
    ['etcd+json.yaml', '- {op: add, path: /__proto__/a, value: 1}', /cannot add/],
    ['etcd+json.yaml', '- {op: copy, from: /spec, path: /spec/containers/-}\n'.repeat(40), /copies more than 1 MiB/],
    ['etcd.yaml', '{}\n---\n'.repeat(101), /at most 100 documents/],
    ['kubeletconfiguration.yaml', 'port: 1\nmaxpods: 5\n', /:2 .*no field maxpods/],
    ['kubeletconfiguration+json.yaml', '- {op: add, path: /maxPods, value: many}', /maxPods/],
  ])('%s, case %#', (name, text, expected) => expect(refusalOf(name, text)).toMatch(expected));

  it("does not blame a patch for a field of the cluster's that keelson does not know", () => {
    expect(patched('kubeletconfiguration.yaml', 'maxPods: 5')).toEqual({ ...kubelet, maxPods: 5 });
  });
});

it('applies every document, whatever the line endings, comments and blank documents', () => {
  const text = '# two\r\n---\r\nspec: {hostPID: yes}\r\n---\r\n---\r\nspec: {hostIPC: true}\r\n---\r\n';
  expect(patched('etcd.yaml', text).spec).toMatchObject({ hostPID: true, hostIPC: true });
});

describe('properties', () => {
  const variable = fc.record({ name: fc.constantFrom(...'ABCDEF'), value: fc.string() }, { noNullPrototype: true });
  const env = fc.uniqueArray(variable, { selector: ({ name }) => name });
  const envOf = (pod) => pod.spec.containers[0].env;
  const byName = (list) => Object.fromEntries(list.map(({ name, value }) => [name, value]));

  it('a strategic patch merges by key, keeps both orders, changes no input and is idempotent', async () => {
    await fc.assert(
      fc.property(env, env, (base, given) => {
        const pod = podWith(structuredClone(base));
        const once = patched('etcd.yaml', envPatch(given), pod);
        const isGiven = ({ name }) => name in byName(given);
        expect(envOf(once).filter(isGiven)).toEqual(given);
        expect(envOf(once).filter((it) => !isGiven(it))).toEqual(base.filter((it) => !isGiven(it)));
        expect(patched('etcd.yaml', envPatch(given), once)).toEqual(once);
        expect(pod).toEqual(podWith(base));
      }),
      settings,
    );
  });

  it('deleting removes exactly the items named', async () => {
    await fc.assert(
      fc.property(env, env, (base, unwanted) => {
        const patch = envPatch(unwanted.map(({ name }) => ({ name, $patch: 'delete' })));
        const left = base.filter(({ name }) => !(name in byName(unwanted)));
        expect(envOf(patched('etcd.yaml', patch, podWith(base)))).toEqual(left);
      }),
      settings,
    );
  });

  it('a merge patch, a replace directive and a JSON diff each lead from any pod to any other', async () => {
    await fc.assert(
      fc.property(env, env, (from, to) => {
        const [before, after] = [podWith(from), podWith(to)];
        expect(patched('etcd+merge.json', after, before)).toEqual(after);
        expect(patched('etcd.json', envPatch([{ $patch: 'replace' }, ...to]), before)).toEqual(after);
        expect(patched('etcd+json.json', jsonPatch.compare(before, after), before)).toEqual(after);
      }),
      settings,
    );
  });

  it('any JSON is applied, or refused with a finding', async () => {
    const keys = fc.constantFrom('spec', 'containers', 'name', 'env', '$patch', '$retainKeys', 'op', 'path', 'from');
    const values = [fc.constantFrom('etcd', 'delete', 'replace', 'copy', 'move', '/spec', '', null, 1)];
    const patch = fc.anything({ key: keys, values, maxDepth: 4, maxKeys: 3 });
    await fc.assert(
      fc.property(fc.constantFrom('', '+merge', '+json'), patch, (type, value) => {
        expect(refusalOf(`etcd${type}.json`, JSON.stringify(value))).toMatch(/^applied$|^etcd.*\.json:1 /);
      }),
      { ...settings, numRuns: 1000 },
    );
  });
});
