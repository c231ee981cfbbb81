import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, initCluster, initConfig, waitForWorkingCluster, type Initialized } from './support/cluster.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { inFullMatrix, isFullMatrix } from './support/matrix.ts';

async function findingsOn(host: TestHost): Promise<{ rule: string; message: string; file: string | null }[]> {
  const { stdout, stderr } = await host.attempt('keelson doctor -o json');
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout).findings;
}

const untilFound = (host: TestHost, rule: string) =>
  eventually(host, `doctor to find ${rule}`, async () => (await findingsOn(host)).find((it) => it.rule === rule));
const untilHealthy = (host: TestHost) =>
  eventually(host, 'doctor to find nothing', async () => (await findingsOn(host)).length === 0);

describeOnClusters('doctor', () => {
  const verbose = '-v 10 --log-file /root/verbose.log';
  let plane: TestHost, joiner: TestHost, made: Initialized;

  beforeAll(async () => {
    [plane, joiner] = await testHosts(['plane', 'joiner'], { podNetwork: true });
    const extraEnvs = [{ name: 'CLOUD_PASSWORD', value: 'planted-in-a-manifest' }];
    const config = initConfig(plane, { cluster: { scheduler: { extraEnvs } } });
    made = await initCluster(plane, { config, flags: `--upload-certs ${verbose} 2>/root/stderr.log` });
  });
  afterAll(removeTestHosts);

  it('says that a bare host is not a node', async () => {
    expect(await findingsOn(joiner)).toMatchObject([{ rule: 'not-a-node' }]);
  });

  it('finds nothing on healthy nodes, and changes nothing', async () => {
    await joiner.sh(`keelson join ${made.controlPlaneArguments} ${verbose} >/root/stderr.log 2>&1`);
    await waitForWorkingCluster([plane, joiner]);
    await untilHealthy(plane);
    await untilHealthy(joiner);
    const state =
      'find /etc /var/lib/kubelet/*.* /var/lib/kubelet/pki -printf "%p %C@\\n"; systemctl show -p MainPID kubelet';
    const before = await plane.sh(state);
    expect(await plane.sh('keelson doctor')).toContain('no problems');
    expect(await plane.sh(state)).toBe(before);
  });

  it.each([
    'doctor',
    'reset --force',
    'reconfigure',
    'upgrade plan',
    'upgrade node',
    'backup /tmp/backup.tar.gz',
    'config images pull',
  ])('tells a user without rights that %s needs sudo', async (command) => {
    const { code, stderr } = await plane.attempt(
      `setpriv --reuid=65534 --regid=65534 --clear-groups keelson ${command}`,
    );
    expect([code, stderr]).toEqual([1, expect.stringMatching(/needs root\.[^]*Run it with sudo/)]);
  });

  it('leaves every key and token out of verbose logs and bundles', async () => {
    for (const host of [plane, joiner]) {
      await host.sh(`echo '# password = "planted-in-the-runtime"' >>/etc/containerd/config.toml
        echo '{"token": "planted-in-utf-16", "name": "from-powershell"}' | iconv -t UTF-16 >/etc/cni/net.d/zz.json`);
      await host.attempt(`keelson doctor --bundle /root/bundle.tgz ${verbose}`);
      expect(await host.sh('stat -c %a /root/bundle.tgz')).toBe('600\n');
      const shown = await host.sh('cat /root/verbose.log /root/stderr.log; tar -xzOf /root/bundle.tgz');
      const embedded = await host.sh("sed -n 's/.*client-key-data: //p' /etc/kubernetes/*.conf");
      const keyFiles = await host.sh("cat $(find /etc/kubernetes /var/lib/kubelet/pki -name '*.key' -o -name '*.pem')");
      const pems =
        keyFiles +
        embedded
          .split('\n')
          .map((line) => Buffer.from(line, 'base64').toString())
          .join('');
      const keys =
        pems.match(/PRIVATE KEY-----\n[^-]+-----END/g)?.flatMap((pem) => pem.match(/^[\w+/]{64}$/gm) ?? []) ?? [];
      const [, token, certificateKey] = /--token \w+\.(\w+).*--certificate-key (\w+)/.exec(made.controlPlaneArguments)!;
      const secrets = [token, certificateKey, 'planted-in', ...keys, ...(embedded.match(/.{64}/g) ?? [])];
      expect(keys.length).toBeGreaterThan(10);
      expect(shown).toMatch(/GET https:[^]*Successfully registered node[^]*kube-apiserver/);
      expect(shown).toContain('from-powershell');
      expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    }
  });

  it('names a missing pod network', async () => {
    await joiner.sh('rm /etc/cni/net.d/*');
    await untilFound(joiner, 'cni-missing');
  });

  inFullMatrix(it)('names a crashing component and the line of its manifest', async () => {
    await joiner.sh(
      "sed -i 's/--leader-elect=true/--leader-elect=maybe/' /etc/kubernetes/manifests/kube-scheduler.yaml",
    );
    expect(await untilFound(joiner, 'bad-flag-value')).toMatchObject({
      file: expect.stringMatching(/scheduler\.yaml/),
    });
  });

  it('names DNS that does not answer, and then Services', async () => {
    await plane.kubectl('-n kube-system scale deployment coredns --replicas 0');
    await untilFound(plane, 'dns-down');
    const address = await plane.kubectl('get service kubernetes -o jsonpath={.spec.clusterIP}');
    await plane.sh(`iptables -t raw -I OUTPUT -d ${address.trim()} -j DROP`);
    await untilFound(plane, 'services-down');
  });

  inFullMatrix(it)('names an etcd member that is down, and a kubelet that is stopped', async () => {
    await joiner.sh('rm /etc/kubernetes/manifests/etcd.yaml');
    await untilFound(joiner, 'etcd-down');
    await joiner.sh('systemctl stop kubelet');
    await untilFound(joiner, 'kubelet-stopped');
  });
});

if (isFullMatrix) {
  describeOnClusters("doctor on kubeadm's node", () => {
    afterAll(removeTestHosts);

    it('finds only the certificates that are about to expire', async () => {
      const [host] = await testHosts(['theirs'], { podNetwork: true });
      const config = initConfig(host, { cluster: { certificateValidityPeriod: '240h' } });
      await initCluster(host, { tool: 'kubeadm', config });
      await waitForWorkingCluster([host]);
      const findings = await findingsOn(host);
      expect(new Set(findings.map((it) => it.rule))).toEqual(new Set(['certificate-expiring']));
      expect(findings.map((it) => it.message).join()).toMatch(/apiserver\.crt expires in 9 days.*admin\.conf/);
    });
  });
}
