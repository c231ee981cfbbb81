import { expect, test } from 'vitest';
import { clusterSpecOf } from '../../config/defaults.ts';
import { ensureAuthority } from '../../pki/ensure.ts';
import { keyMaker } from '../../pki/keys.ts';
import { linux } from '../../platform/linux.ts';
import { clusterKubeletConfigOf } from '../../render/kubelet/config.ts';
import { workerJoinWorkflow } from './steps.ts';

async function newCa() {
  const wanted = { baseName: 'ca', commonName: 'ca', organizations: [], usages: [], validityMs: 3_600_000 };
  const issuing = { keys: keyMaker('ECDSA-P256'), now: new Date() };
  return (await ensureAuthority({ ...wanted, dnsNames: [], ipAddresses: [] }, {}, issuing)).cert;
}

const [ca, otherCa] = await Promise.all([newCa(), newCa()]);
const usual = '/etc/kubernetes/pki/ca.crt';

async function written({ certificatesDir, caCertPath = usual, clientCAFile, disk = {} }) {
  const files = [];
  const cluster = clusterSpecOf({ certificatesDir }, 'v1.34.3');
  const run = {
    ...{ cluster, caCertPath, discovered: { ca }, patches: [], facts: {} },
    host: { dialect: linux, read: async (paths) => paths.map((it) => disk[it] && Buffer.from(disk[it])) },
    changes: { files: async (some) => files.push(...some) },
    kubeletConfig: clusterKubeletConfigOf(cluster, clientCAFile && { authentication: { x509: { clientCAFile } } }),
    node: { name: 'w', hostname: 'w', criSocket: linux.runtimeEndpoints[0], taints: [], kubeletExtraArgs: [] },
  };
  await workerJoinWorkflow.steps.find(({ name }) => name === 'kubelet-start/ca').run(run);
  return files.map(({ path }) => path);
}

test.each([
  [{}, [usual]],
  [{ certificatesDir: '/srv/pki' }, [usual, '/srv/pki/ca.crt']],
  [{ caCertPath: '/srv/ca.crt' }, ['/srv/ca.crt', usual]],
  [{ caCertPath: '/srv/ca.crt', clientCAFile: '/srv/callers.crt' }, ['/srv/ca.crt']],
  [{ certificatesDir: '/srv/pki', disk: { '/srv/pki/ca.crt': otherCa + ca } }, [usual]],
])("the cluster's CA is where the kubelet looks for it: %#", async (given, paths) => {
  expect(await written(given)).toEqual(paths);
});

test("the kubelet is not left to trust another cluster's CA", async () => {
  const given = { certificatesDir: '/srv/pki', disk: { '/srv/pki/ca.crt': otherCa } };
  await expect(written(given)).rejects.toThrow("/srv/pki/ca.crt is not this cluster's CA");
});
