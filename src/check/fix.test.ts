import { expect, it } from 'vitest';
import { fixConfig } from './fix.ts';
import { init, node } from './rules/support/test-documents.ts';

it.each([
  ['Pods', 'pods'],
  ['Pods,kube-reserved', 'Pods,kube-reserved'],
])("loses no item of a kubelet flag's list: %s", (given, left) => {
  const textWith = (list) => JSON.stringify(init(node(`enforce-node-allocatable=${list}`, 'kube-reserved-cgroup=/k')));
  const { source, findings } = fixConfig({ name: 'init.json', text: textWith(given) });
  expect(source.text).toBe(textWith(left));
  expect(findings.map(({ hint }) => hint)).toEqual(given === left ? ['Did you mean pods?'] : []);
});
