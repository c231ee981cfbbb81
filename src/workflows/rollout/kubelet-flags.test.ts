import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { spelled } from '../../render/flags.ts';
import { linuxKubelet } from '../../render/kubelet/linux.ts';
import { windowsKubelet } from '../../render/kubelet/windows.ts';
import { extraFlags, parseFlagsFile, parseTaints } from './kubelet-flags.ts';

const flags = (...words: string[]) => words.map((word) => ({ name: word.split('=')[0], value: word.split('=')[1] }));

test.each([
  ['linux', linuxKubelet],
  ['windows', windowsKubelet],
] as const)('reads back whatever is written for %s', async (os, { flagsFileText }) => {
  const value = fc.string({ unit: fc.constantFrom(...'a -=,"\'\\$`\té') });
  const list = fc.array(fc.record({ name: fc.constantFrom('v', 'node-labels'), value }, { noNullPrototype: true }));
  await fc.assert(
    fc.property(list, (written) => {
      expect(parseFlagsFile(flagsFileText(written.map(spelled)), os)).toEqual(written);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ['KUBELET_KUBEADM_ARGS="--a=1 --b=x"\r\n', ['a=1', 'b=x']],
  ['# KUBELET_KUBEADM_ARGS="--old=1"\nKUBELET_KUBEADM_ARGS=--a 1 --b -v=2\n', ['a=1', 'b=true', 'v=2']],
  ['KUBELET_KUBEADM_ARGS="--a=\'x y\' \\\n  --b=2"', ['a=x y', 'b=2']],
  [String.raw`KUBELET_KUBEADM_ARGS="--cert-dir=C:\var\lib"`, [String.raw`cert-dir=C:\var\lib`]],
  ['KUBELET_KUBEADM_ARGS=""', []],
])('reads %j, as people and kubeadm write it', (text, words) => {
  expect(parseFlagsFile(text, 'linux')).toEqual(flags(...words));
});

test('reads taints with and without values', () => {
  expect(parseTaints('a=b:NoSchedule,example.com/c:NoExecute')).toEqual([
    { key: 'a', value: 'b', effect: 'NoSchedule' },
    { key: 'example.com/c', effect: 'NoExecute' },
  ]);
});

test('new settings replace the recorded flags, and keep those added by hand', () => {
  const onDisk = flags('v=2', 'node-ip=192.0.2.7', 'hostname-override=a');
  expect(extraFlags(onDisk, flags('v=2'), undefined)).toEqual(flags('v=2', 'node-ip=192.0.2.7'));
  expect(extraFlags(onDisk, flags('v=2'), flags('max-pods=9'))).toEqual(flags('max-pods=9', 'node-ip=192.0.2.7'));
});
