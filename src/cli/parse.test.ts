import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseFlags } from './parse.ts';
import { printable } from './terminal.ts';

const flags = {
  v: { type: 'integer', short: 'v', help: '' },
  force: { type: 'boolean', short: 'f', help: '' },
  'node-name': { type: 'string', short: 'n', help: '' },
  skip: { type: 'list', help: '' },
  each: { type: 'repeated', help: '' },
  output: { type: 'string', choices: ['text', 'json'], default: 'text', help: '' },
};
const parse = (...argv) => parseFlags(argv, flags, (flag) => new Error(`no ${flag}`));

describe('flags', () => {
  it.each([
    [['-v=5'], { v: 5 }],
    [['-v5'], { v: 5 }],
    [['--v', '5'], { v: 5 }],
    [['-fv', '2'], { force: true, v: 2 }],
    [['--force=false'], { force: false }],
    [['-f=0'], { force: false }],
    [['--node_name', 'a'], { 'node-name': 'a' }],
    [['--skip=a,b', '--skip', 'c'], { skip: ['a', 'b', 'c'] }],
    [['--each=a,b', '--each', 'c'], { each: ['a,b', 'c'] }],
    [[], { output: 'text', force: undefined }],
  ])('%j', (argv, values) => expect(parse(...argv).values).toMatchObject(values));

  it.each([
    [['--force=maybe'], 'true or false'],
    [['--node-name'], 'needs a value'],
    [['-v', 'x'], 'whole number'],
    [['--output', 'xml'], 'text, json'],
    [['--constructor'], 'no --constructor'],
  ])('refuses %j', (argv, words) => expect(() => parse(...argv)).toThrow(words));

  it('keeps any value and any operand as it was typed', async () => {
    const property = fc.property(fc.string(), fc.array(fc.string()), (value, operands) => {
      const parsed = parse(`--node-name=${value}`, '--', ...operands);
      expect([parsed.values['node-name'], parsed.operands]).toEqual([value, operands]);
    });
    await fc.assert(property, { seed: 1 });
  });
});

it('shows control characters, and keeps lines and tabs', () => {
  expect(printable('a\x1b[2J\r\x9b\n\tb')).toBe('a\\x1b[2J\\x0d\\x9b\n\tb');
});
