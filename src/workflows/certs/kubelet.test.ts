import { expect, test } from 'vitest';
import { issueAuthority } from '../../pki/issue.ts';
import { keyMaker } from '../../pki/keys.ts';
import { layoutOf } from '../../platform/layout.ts';
import { linux } from '../../platform/linux.ts';
import { dropExpiredServingCertificate } from './kubelet.ts';

const expired = await issueAuthority({
  identity: { commonName: 'node-ca@1600000000', organizations: [], usages: [], dnsNames: [], ipAddresses: [] },
  key: await keyMaker('ECDSA-P256').key('ca'),
  validityMs: 3_600_000,
  now: new Date('2020-01-01'),
});

test.each([
  ['', '/var/lib/kubelet/pki'],
  ['--cert-dir=/srv/pki', '/srv/pki'],
])('an expired serving certificate is found with the flags "%s"', async (flags, folder) => {
  const disk = {
    [layoutOf(linux).kubeletFlags]: `KUBELET_KUBEADM_ARGS="${flags}"`,
    [`${folder}/kubelet.crt`]: expired,
  };
  const removed = [];
  const host = {
    dialect: linux,
    read: async (paths) => paths.map((it) => disk[it] && Buffer.from(disk[it])),
    remove: async (paths) => removed.push(...paths),
  };
  await dropExpiredServingCertificate({ host, act: (_, work) => work() });
  expect(removed).toEqual([`${folder}/kubelet.crt`, `${folder}/kubelet.key`]);
});
