import * as fc from 'fast-check';
import { split } from 'shlex';
import { expect, it } from 'vitest';
import { flagsFileText } from './flags-file.ts';

it('writes plain flags as kubeadm does', () => {
  expect(flagsFileText(['--a=b', '--c=d,e'])).toBe('KUBELET_KUBEADM_ARGS="--a=b --c=d,e"\n');
});

it('keeps any flags whole through two rounds of unquoting', async () => {
  const value = fc.string({ unit: fc.constantFrom(...' \t"\'\\$`%#;=aé') });
  await fc.assert(
    fc.property(fc.array(value), (values) => {
      const flags = values.map((it) => `--flag=${it}`);
      const [, quoted] = /^KUBELET_KUBEADM_ARGS="((?:[^"\\$`]|\\.)*)"\n$/.exec(flagsFileText(flags))!;
      expect(split(quoted.replace(/\\(["\\$`])/g, '$1'))).toEqual(flags);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it.each(['a\nb', 'a\rb', 'a\0b'])('refuses %j, which the file cannot hold', (value) => {
  expect(() => flagsFileText([`--flag=${value}`])).toThrow('line break or control character');
});
