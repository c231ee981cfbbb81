import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { ensureAuthority, loadAuthority } from '../../pki/ensure.ts';
import { keyMaker } from '../../pki/keys.ts';
import { linux } from '../../platform/linux.ts';
import { buildKubeconfig } from '../../render/kubeconfig.ts';
import { bootstrapKubelet } from './kubelet.ts';
import { reissue } from './reissue.ts';

const [keys, now] = [keyMaker('ECDSA-P256'), new Date()];
const wanted = { baseName: 'ca', commonName: 'ca', organizations: [], usages: [], validityMs: 3_600_000 };
const pair = await ensureAuthority({ ...wanted, dnsNames: [], ipAddresses: [] }, {}, { keys, now });

test.each(['/var/lib/kubelet/pki', '/srv/kubelet'])("a kubelet's certificate in %s stays a link", async (folder) => {
  const current = `${folder}/kubelet-client-current.pem`;
  const kubeconfig = { config: { certFile: current, keyFile: current } };
  const { files, link } = await reissue(
    { name: 'kubelet.conf', path: '/etc/kubernetes/kubelet.conf', kubeconfig },
    new X509Certificate(pair.cert),
    loadAuthority('ca', pair, now),
    { dialect: linux, keysOf: () => keys, now },
  );
  expect(files.map(({ path }) => path)).toEqual([expect.stringMatching(`^${folder}/kubelet-client-\\d`)]);
  expect(link).toEqual({ path: current, target: files[0].path });
});

test('a renewal by token looks for the certificate where kubelet.conf does', async () => {
  const current = '/srv/kubelet/kubelet-client-current.pem';
  const login = { userName: 'u', certFile: current, keyFile: current };
  const disk = {
    '/etc/kubernetes/kubelet.conf': buildKubeconfig({ clusterName: 'c', server: 'https://api.test', ...login }),
    [current]: pair.cert + pair.key,
  };
  const host = { dialect: linux, read: async (paths) => paths.map((it) => disk[it] && Buffer.from(disk[it])) };
  await expect(bootstrapKubelet({ host }, 'abcdef.0123456789abcdef', {})).rejects.toThrow('is valid until');
});
