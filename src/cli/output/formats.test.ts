import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeelsonError } from '../../findings/errors.ts';
import { objectPrinter } from './formats.ts';
import { shortDuration, table } from './table.ts';

const result = {
  token: 'a.b',
  absent: undefined,
  usages: ['x', 'y', 'z'],
  items: [
    { name: 'one', left: 5, missing: false },
    { name: 'two', left: 50, missing: true },
  ],
};
const print = async (output, allowMissing = true) =>
  (await objectPrinter({ output, 'allow-missing-template-keys': allowMissing }))!([result]);

test.each([
  ['jsonpath={.token}{"\\n"}', 'a.b\n'],
  ['jsonpath=t={.usages} {.usages[*]} {.usages[-1]} {.usages[0:2]}{.absent}', 't=["x","y","z"] x y z z x y'],
  ['jsonpath={range .items[*]}{.name}:{.left},{end}', 'one:5,two:50,'],
  ['jsonpath={.items[?(@.name=="two")].left} {.items[?(@.left<10)].name} {..name}', '50 one one two'],
  ["jsonpath={['token']}{'}'}", 'a.b}'],
  ['jsonpath-as-json={.token}', '[\n    "a.b"\n]\n'],
  ['go-template={{.token}} {{.usages}} {{.absent}}', 'a.b [x y z] <no value>'],
  ['go-template={{range .items}}{{if not .missing}}{{.name}}{{else}}-{{end}}{{"\\n"}}{{end}}', 'one\n-\n'],
  ['template={{range $i, $u := .usages -}} {{$i}}{{$u}}{{$.token | len}} {{- end}}', '0x31y32z3'],
  ['go-template={{with index .items 1}}{{printf "%-4s%v" .name (and (gt .left 9) "big")}}{{end}}', 'two big'],
])('%s', async (output, expected) => expect(await print(output)).toBe(expected));

test.each([
  'xml',
  'jsonpath',
  'jsonpath={.a',
  'jsonpath={range .a}',
  'jsonpath={.absent}',
  'template={{.absent}}',
  'template={{html .}}',
])('%s is refused', (output) => expect(print(output, false)).rejects.toThrow(KeelsonError));

test('any template prints or is refused with a reason', async () => {
  const words = [
    '{',
    '}',
    '{{',
    '}}',
    '.',
    '..',
    'items',
    '[',
    ']',
    '*',
    '?(',
    ')',
    '(',
    '@',
    '"',
    'range ',
    'end',
    '|',
    'printf ',
    '$',
    '0',
  ];
  const templates = fc.array(fc.constantFrom(...words), { maxLength: 12 });
  await fc.assert(
    fc.property(fc.constantFrom('jsonpath', 'template'), templates, async (format, parts) => {
      const outcome = await print(`${format}=${parts.join('')}`).catch((error) => error);
      expect(typeof outcome === 'string' || outcome instanceof KeelsonError).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a cell cannot break its row', () => {
  expect(
    table([
      ['A', 'B'],
      ['x\ny', '\x1b[2J'],
    ]),
  ).toBe('A     B\nx y   \\x1b[2J');
  expect([-5, 0, 59, 5400, 31_535_992, 315_359_992].map(shortDuration)).toEqual([
    '<invalid>',
    '0s',
    '59s',
    '1h',
    '364d',
    '9y',
  ]);
});
