import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeSource, encodeLike, originOf } from '../source.ts';
import { toYaml } from '../yaml-writer.ts';
import { parseYaml, parseYamlValues } from './parse.ts';

const read = (text) => parseYamlValues({ name: 'f', text });
const refusal = (text) => parseYaml(originOf({ name: 'f', text })).findings.map((it) => `${it.rule}:${it.place!.line}`);

describe('scalars', () => {
  test.each([
    ['yes', true],
    ['Off', false],
    ['n', false],
    ['yEs', 'yEs'],
    ['~', null],
    ['0644', 420],
    ['0o17', 15],
    ['-0x1F', -31],
    ['0b11', 3],
    ['089', 89],
    ['1_000', 1000],
    ['1e3', 1000],
    ['.5', 0.5],
    ['1.30', 1.3],
    ['1:30', '1:30'],
    ['e5', 'e5'],
    ['2030-01-31', '2030-01-31'],
    ['1.2.3', '1.2.3'],
    ['"yes"', 'yes'],
    ['!!str 12', '12'],
    ['!!int "12"', 12],
  ])('%s', (text, value) => expect(read(`a: ${text}`)).toEqual([{ a: value }]));
});

test('no document is dropped, and blank ones do not count', () => {
  expect(read('# top\n---\na: 1\n...\nb: 2\n---\n# only a comment\n---\n{"c": 3}\n---\n\n')).toEqual([
    { a: 1 },
    { b: 2 },
    { c: 3 },
  ]);
});

test('brackets may hold lines of any indentation, as in Go', () => {
  expect(read('a:\n  b: [\n  1,\n2\n]\n  c: |\n    x\n  d: e\nf: 3')).toEqual([
    { a: { b: [1, 2], c: 'x\n', d: 'e' }, f: 3 },
  ]);
});

test('aliases and merge keys', () => {
  expect(read('a: &a {x: 1, z: 2}\nb: {<<: [*a, {x: 9, w: 4}], z: 3}\nc: *a')).toEqual([
    { a: { x: 1, z: 2 }, b: { x: 1, z: 3, w: 4 }, c: { x: 1, z: 2 } },
  ]);
});

test('__proto__ is a key like any other', () => {
  expect(Object.keys(read('__proto__: {a: 1}')[0])).toEqual(['__proto__']);
});

test.each([
  ['a BOM', Buffer.from('\ufeffa: é\r\n')],
  ['UTF-16LE', Buffer.from('\ufeffa: é\r\n', 'utf16le')],
  ['UTF-16BE', Buffer.from('\ufeffa: é\r\n', 'utf16le').swap16()],
])('%s reads, and is written back the same', (_, bytes) => {
  const source = decodeSource('f', bytes);
  expect(parseYamlValues(source)).toEqual([{ a: 'é' }]);
  expect(encodeLike(bytes, source.text)).toEqual(bytes);
});

describe('refusals', () => {
  const laughs = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`).join(
    '\n',
  );

  test('size', () => expect(() => decodeSource('f', Buffer.alloc(2 ** 20 + 1))).toThrow('1 MiB'));
  test('100 levels are read', () => expect(refusal(`${'['.repeat(100)}1${']'.repeat(100)}`)).toEqual([]));
  test.each([
    ['101 levels', `${'['.repeat(101)}1${']'.repeat(101)}`, /^limit/],
    ['endless brackets', '['.repeat(500_000), /^limit/],
    ['an alias explosion', laughs, /^limit/],
    ['an alias inside its anchor', 'a: &a [*a]', /^limit/],
    ['an alias with no anchor', 'a: 1\nb: *c', /^syntax:2$/],
    ['a template', 'a: {{ b }}', /^syntax:1$/],
    ['UTF-16 with no mark', 'a\0:\0', /^syntax:1$/],
    ['a tab', 'a:\n\tb: 1', /^syntax:2$/],
  ])('%s', (_, text, expected) => expect(refusal(text).join()).toMatch(expected));
});

describe('toYaml', () => {
  test('sorts and indents as kubeadm does', () => {
    expect(toYaml({ kind: 'K', apiVersion: 'v', a10: ['yes', '0644'], a9: {}, aB: 1, a_: '1:30' })).toBe(
      'a_: "1:30"\na9: {}\na10:\n- "yes"\n- "0644"\naB: 1\napiVersion: v\nkind: K\n',
    );
  });

  test('what is written reads back the same', async () => {
    const tricky = fc.constantFrom(
      'y',
      'No',
      '0o7',
      '1_0',
      '~',
      '',
      '<<',
      '#',
      '- a',
      ' ',
      '\n',
      '\u0085',
      '\u2028',
      '\x7f',
      '\t',
      '\r',
      '---',
      ': ',
    );
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.array(tricky, { maxLength: 4 }).map((parts) => parts.join('')),
    );
    const value = fc.dictionary(
      text.filter((key) => key !== '<<'),
      fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text)),
      { noNullPrototype: true },
    );
    await fc.assert(
      fc.property(value, (it) => void expect(read(toYaml({ it }))).toEqual([{ it }])),
      { seed: 1, numRuns: 300 },
    );
  });
});
