import { Duplex } from 'node:stream';
import { afterEach, expect, it, vi } from 'vitest';
import { HttpClient } from '../../clients/http.ts';
import { linux } from '../../platform/linux.ts';
import { buildKubeconfig } from '../../render/kubeconfig.ts';
import { certificates } from './certificates.ts';
import { clusterHealth } from './cluster.ts';
import { readInstallation } from './installation.ts';

afterEach(() => vi.restoreAllMocks());

const flagsFile = '/var/lib/kubelet/kubeadm-flags.env';
const usual = {
  '/var/lib/kubelet/config.yaml': 'clusterDNS:\n- 10.96.0.10\nclusterDomain: cluster.local\n',
  '/etc/kubernetes/kubelet.conf': buildKubeconfig({ clusterName: 'c', server: 'https://api.test', ca: 'CA' }),
};

function nodeWith(files, connect?) {
  const texts = { ...usual, ...files };
  const read = vi.fn(async (paths) => paths.map((path) => texts[path] && Buffer.from(texts[path])));
  const host = { dialect: linux, read, connect, environment: async () => ({}) };
  return readInstallation(host, { hostname: 'a', criSockets: [], clockOffset: 0 });
}

/** What doctor asks of the cluster's DNS: the server, the name and the record's type. */
async function questionOf(files, clusterIP = '10.96.0.1') {
  const text = JSON.stringify({ spec: { clusterIP } });
  vi.spyOn(HttpClient.prototype, 'send').mockResolvedValue({ status: 200, headers: {}, text });
  let question;
  const node = await nodeWith(
    files,
    async ({ host }) =>
      new Duplex({
        read() {},
        write(query) {
          question = [
            host,
            query
              .subarray(14, -5)
              .toString()
              .match(/[a-z]+/g)
              .join('.'),
            query.at(-3),
          ];
          this.push(Buffer.alloc(14, 1));
        },
      }),
  );
  for await (const finding of clusterHealth(node, new AbortController().signal)) expect(finding).toBeUndefined();
  return question;
}

it("asks the DNS server in the kubelet's config", async () => {
  const files = { '/etc/default/kubelet': '# KUBELET_EXTRA_ARGS=--cluster-dns=192.0.2.9\n' };
  expect(await questionOf(files)).toEqual(['10.96.0.10', 'kubernetes.default.svc.cluster.local', 1]);
});

it.each([flagsFile, '/etc/default/kubelet', '/etc/sysconfig/kubelet'])('flags in %s count first', async (path) => {
  const flags =
    '--cluster-dns=192.0.2.53,192.0.2.54 --cluster-domain=corp.test --container-runtime-endpoint=unix:///own';
  const files = { [path]: `ARGS="${flags}"\n` };
  expect(await questionOf(files)).toEqual(['192.0.2.53', 'kubernetes.default.svc.corp.test', 1]);
  expect((await nodeWith(files)).criSocket).toBe('unix:///own');
});

it("asks for a record of the Service's family, whatever the server's", async () => {
  expect((await questionOf({}, 'fd00::1'))[2]).toBe(28);
});

it("judges the kubelet's certificate in its cert-dir", async () => {
  const node = await nodeWith({ [flagsFile]: 'ARGS="--cert-dir=/data/pki"' });
  await certificates(node).next();
  expect(node.host.read.mock.lastCall[0].filter((path) => path.endsWith('.pem'))).toEqual([
    '/data/pki/kubelet-client-current.pem',
  ]);
});
