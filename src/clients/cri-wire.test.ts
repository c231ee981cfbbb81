import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { encode, Message } from './cri-wire.ts';

it('writes what protobuf specifies', () => {
  expect(Buffer.from(encode({ 1: 150, 2: 'testing', 3: { 1: true } })).toString('hex')).toBe(
    '089601120774657374696e671a020801',
  );
});

it('reads back what it wrote', async () => {
  const property = fc.property(fc.string({ unit: 'grapheme' }), fc.integer(), (text, number) => {
    const inner = new Message(encode({ 20: { 1: text, 7: number } })).message(20);
    expect([inner.text(1), inner.number(7)]).toEqual([text, number]);
  });
  await fc.assert(property, { seed: 1 });
});

it('skips fields of other wire types, and gives absent ones their defaults', () => {
  const message = new Message(Buffer.from('0d0000803f' + '1005', 'hex'));
  expect([message.number(2), message.number(3), message.text(4), message.has(5)]).toEqual([5, 0, '', false]);
});

it('a list is written as a repeated field', () => {
  expect(Buffer.from(encode({ 3: ['a', 'b'] })).toString('hex')).toBe('1a01611a0162');
});
