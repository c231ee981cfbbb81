import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { addressAt, contains, familyOf, joinHostPort, overlaps, parseHostPort, parseSubnet } from './network.ts';

const settings = { seed: 1, numRuns: 300 };
const subnet = (text) => parseSubnet(text)!;

describe('addresses', () => {
  it.each([
    ['10.0.0.1', 4],
    ['fd00::1', 6],
    ['::ffff:10.0.0.1', 6],
    ['10.1', undefined],
    ['0x7f.0.0.1', undefined],
    ['256.0.0.1', undefined],
    ['fe80::1%eth0', undefined],
    ['', undefined],
  ])('%s is of family %s', (text, family) => expect(familyOf(text)).toBe(family));

  it('reads leading zeros as decimal', () => {
    expect(addressAt(subnet('010.096.000.010/32'), 0)).toBe('10.96.0.10');
  });
});

describe('subnets', () => {
  it.each([
    ['10.96.0.0/12', 10, '10.96.0.10'],
    ['172.30.5.77/24', 1, '172.30.5.1'],
    ['10.0.0.0/16', 256, '10.0.1.0'],
    ['fd00:10:96::/112', 10, 'fd00:10:96::a'],
    ['10.0.0.0/29', 8, undefined],
  ])('%s at %d is %s', (text, index, address) => expect(addressAt(subnet(text), index)).toBe(address));

  it.each(['10.0.0.0', '10.0.0.0/33', 'fd00::/129', '10.0.0.0/-1', '10.0.0.0/8/8', 'a/8'])('refuses %s', (text) => {
    expect(parseSubnet(text)).toBeUndefined();
  });

  it('tells overlapping from adjacent subnets, and one family from the other', () => {
    expect(overlaps(subnet('10.96.0.0/12'), subnet('10.111.255.0/24'))).toBe(true);
    expect(overlaps(subnet('10.96.0.0/12'), subnet('10.112.0.0/24'))).toBe(false);
    expect(overlaps(subnet('0.0.0.0/0'), subnet('::/0'))).toBe(false);
  });

  it('holds the address it was written with, and its last, but none past that', async () => {
    await fc.assert(
      fc.property(fc.oneof(fc.ipV4(), fc.ipV6()), fc.integer({ min: 1, max: 32 }), (address, length) => {
        const given = subnet(`${address}/${length}`);
        const next = addressAt({ ...given, first: given.first ^ given.size }, 0)!;
        expect([address, addressAt(given, given.size - 1n)!, next].map((it) => contains(given, it))).toEqual([
          true,
          true,
          false,
        ]);
      }),
      settings,
    );
  });
});

describe('host and port', () => {
  it('reads back what it joins', async () => {
    const hosts = fc.oneof(fc.ipV4(), fc.ipV6(), fc.domain());
    await fc.assert(
      fc.property(hosts, fc.integer({ min: 1, max: 65535 }), (host, port) => {
        expect(parseHostPort(joinHostPort(host, port))).toEqual({ host, port });
        expect(parseHostPort(host)).toEqual({ host });
      }),
      settings,
    );
  });

  it.each(['', ':6443', 'a:', 'a:0', 'a:65536', 'https://a:6443', 'a b', '-a', 'a..b'])('refuses "%s"', (text) => {
    expect(parseHostPort(text)).toBeUndefined();
  });
});
