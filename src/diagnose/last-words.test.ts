import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { lastWords, parseContainerLog } from './last-words.ts';

it.each([
  [['I0102 starting', 'Error: unknown flag: --x', 'Usage:', '  --error-log string'], [1]],
  [['panic: no database', 'goroutine 1 [running]:', 'main.main()'], [0]],
  [['{"level":"info"}', '{"level":"fatal","msg":"no"}', '{"level":"info"}'], [1]],
  [
    ['E0102 x] "command failed" err=<', '\tone', '\ttwo', ' >', 'I0102 bye'],
    [0, 1, 2],
  ],
  [
    ['E0102 long ago', ...Array(12).fill('I0102 fine'), 'a', 'b', 'c'],
    [13, 14, 15],
  ],
])('picks the last words of %j', (lines, picked) => {
  expect(lastWords(lines)).toEqual(picked.map((index) => lines[index]));
});

it('puts together the lines that a runtime split', async () => {
  const property = fc.property(fc.array(fc.array(fc.stringMatching(/^[!-~][ -~]*$/), { minLength: 1 })), (lines) => {
    const log = lines.flatMap((parts) =>
      parts.map((part, at) => `2027-01-02T00:00:00Z stderr ${at < parts.length - 1 ? 'P' : 'F'} ${part}\n`),
    );
    expect(parseContainerLog(`half a line\n${log.join('')}`)).toEqual(lines.map((parts) => parts.join('')));
  });
  await fc.assert(property, { seed: 1 });
});
