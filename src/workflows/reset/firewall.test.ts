import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { iptablesCleanup } from './iptables.ts';
import { ipvsCleanup, ownIpsets } from './ipvs.ts';

test("only Kubernetes' own chains and hooks are named", () => {
  const cleanup = iptablesCleanup(`# Generated
*filter
:INPUT DROP [0:0]
:KUBE-ROUTER-INPUT - [0:0]
-A INPUT -j KUBE-ROUTER-INPUT
COMMIT
*nat
:OUTPUT ACCEPT [0:0]
:DOCKER - [0:0]
:KUBE-SERVICES - [0:0]
:KUBE-MARK-MASQ - [0:0]
:KUBE-SVC-NPX46M4PTMTKRN6Y - [0:0]
:KUBE-SVC-MINE - [0:0]
-A OUTPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
-A OUTPUT -d 10.1.0.0/16 -j KUBE-MARK-MASQ
-A OUTPUT -j DOCKER
-A KUBE-SERVICES -j KUBE-SVC-NPX46M4PTMTKRN6Y
COMMIT
`);
  expect(cleanup.inUse).toEqual(['KUBE-MARK-MASQ']);
  expect(cleanup.script).toBe(`*nat
:KUBE-SERVICES - [0:0]
:KUBE-MARK-MASQ - [0:0]
:KUBE-SVC-NPX46M4PTMTKRN6Y - [0:0]
-D OUTPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
-X KUBE-SERVICES
-X KUBE-SVC-NPX46M4PTMTKRN6Y
COMMIT
`);
});

test("no comment makes a foreign rule look like Kubernetes' own", async () => {
  const words = fc.array(fc.constantFrom(' -j KUBE-SERVICES', '"', '\\', ' ', 'x'), { maxLength: 8 });
  await fc.assert(
    fc.property(words, fc.constantFrom(' -j ACCEPT', ''), (parts, target) => {
      const rule = `-A INPUT -m comment --comment ${JSON.stringify(parts.join(''))}${target}`;
      expect(iptablesCleanup(`*filter\n:KUBE-SERVICES - [0:0]\n${rule}\nCOMMIT\n`).script).not.toContain('-D');
    }),
    { seed: 1 },
  );
});

test("a load balancer's virtual servers and sets stay", () => {
  const links = [
    { ifname: 'eth0', addr_info: [{ local: '192.0.2.5' }] },
    { ifname: 'kube-ipvs0', addr_info: [{ local: '10.96.0.1' }, { local: 'fd00::a' }] },
  ];
  const sets = 'create KUBE-NODE-PORT-TCP bitmap:port\nadd KUBE-NODE-PORT-TCP 30080\ncreate KUBE-SRC-ABC hash:ip\n';
  const own = ['-t 10.96.0.1:443', '-u [fd00::a]:53', '-t 192.0.2.5:30080'];
  const foreign = ['-t 192.0.2.5:80', '-u 192.0.2.5:30080', '-t 192.0.2.9:30080', '-f 7'];
  const servers = [...own, ...foreign].map((it) => `-A ${it} -s rr\n-a ${it} -r 10.244.0.2:80 -m\n`).join('');
  expect(ipvsCleanup(servers, sets, links)).toEqual(own.map((it) => `-D ${it}`));
  expect(ownIpsets(sets)).toEqual(['KUBE-NODE-PORT-TCP']);
});
