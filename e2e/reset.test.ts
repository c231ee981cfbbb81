import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, initCluster, initConfig } from './support/cluster.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts } from './support/hosts.ts';
import { inFullMatrix, isFullMatrix } from './support/matrix.ts';

const cluster = { encryptionAlgorithm: 'ECDSA-P256' };
const walDir = { name: 'wal-dir', value: '/var/lib/etcd/log' };
const foreignRules = `
  iptables -N KUBE-ROUTER-INPUT; iptables -A INPUT -j KUBE-ROUTER-INPUT
  iptables -A INPUT -p tcp --dport 4242 -m comment --comment 'not -j KUBE-SERVICES' -j DROP
  ip6tables -A INPUT -p tcp --dport 4242 -j DROP
  nft add table ip mine; nft add chain ip mine rules`;
const listRules = "(iptables-save; ip6tables-save; nft list tables) | grep -E '^-A|^:KUBE|mine|kube-proxy'";
const listFiles = 'find /etc/kubernetes /var/lib/kubelet /var/lib/etcd ! -type d';

describeOnClusters('reset', () => {
  let hosts;
  beforeAll(async () => void (hosts = await testHosts(isFullMatrix ? ['one', 'two', 'three'] : ['one', 'two'])));
  afterAll(removeTestHosts);

  test.each(isFullMatrix ? ['iptables', 'nftables'] : ['iptables'])(
    'with kube-proxy on %s, takes a cluster apart and harms nothing else',
    async (mode) => {
      const [one, two] = hosts;
      const rulesBefore = await one.sh(`${mode === 'iptables' ? foreignRules : ''}\n${listRules}`);
      const config = initConfig(one, { cluster, kubeProxy: { mode } });
      const { controlPlaneArguments } = await initCluster(one, { config, flags: '--upload-certs' });
      await two.sh(`keelson join ${controlPlaneArguments}`);
      await eventually(one, "kube-proxy's rules", async () => /KUBE-SVC|kube-proxy/.test(await one.sh(listRules)));

      expect((await one.attempt('keelson reset', 'n\n')).stderr).toContain('Nothing was changed');
      const plan = await one.sh('keelson reset --dry-run');
      expect(plan).toMatch(/Would remove \S*one from etcd[^]*Would delete \/var\/lib\/etcd\/member/);
      await one.sh('systemctl is-active kubelet; test -d /var/lib/etcd/member');

      // With etcd's certificate out of reach, nobody can tell whether the others can do without this member.
      await two.sh('cd /etc/kubernetes/pki/etcd; mv healthcheck-client.key aside');
      const refused = await two.attempt('keelson reset -f --ignore-preflight-errors=all');
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('EtcdQuorum') });
      await two.sh('cd /etc/kubernetes/pki/etcd; mv aside healthcheck-client.key; systemctl is-active kubelet');

      const { changes } = JSON.parse(await two.sh('keelson reset -o json', 'y\n'));
      expect(changes[0]).toBe(`remove ${two.name} from etcd`);
      expect(await two.sh(listFiles)).toBe('');
      await eventually(
        one,
        'a write without the second member',
        async () => (await one.attempt('keelson token create')).code === 0,
      );

      const volume = '/var/lib/kubelet/pods/a pod/volume';
      await one.sh(`mkdir -p /srv/data/disk '${volume}'; mount -t tmpfs disk /srv/data/disk
      echo precious | tee /srv/data/file >/srv/data/disk/file; mount --rbind /srv/data '${volume}'
      systemd-run --quiet --unit holder --working-directory '${volume}' --service-type exec sleep inf`);
      const blocked = await one.attempt('keelson reset -f');
      expect(blocked).toMatchObject({ code: 1, stderr: expect.stringContaining(`${volume} could not be unmounted`) });
      await one.sh('test -f /etc/kubernetes/pki/ca.key; test -d /var/lib/etcd/member; systemctl stop holder');

      await one.sh(`echo precious | tee /var/lib/etcd/saved.db >/srv/data/other.crt; touch /srv/data/ca.key
      mkdir -p /etc/kubernetes/tmp/keelson-backup-old`);
      expect((await one.attempt('keelson reset -f')).stderr).toContain('keelson-backup-old stays');
      await one.sh(`keelson reset -f --cert-dir /srv/data --cleanup-tmp-dir
      test ! -e /srv/data/ca.key; rm /var/lib/etcd/saved.db /srv/data/other.crt`);
      expect(await one.sh('cat /srv/data/file /srv/data/disk/file; umount /srv/data/disk')).toBe(
        'precious\nprecious\n',
      );
      expect(await one.sh(`${listFiles}; ctr -n k8s.io containers list -q`)).toBe('');
      expect(await one.sh(listRules)).toBe(rulesBefore);
      expect(JSON.parse(await one.sh('keelson reset -f -o json')).changes).toEqual([]);
    },
  );

  inFullMatrix(test)('deletes nothing when an unmount hangs', async () => {
    const [one] = hosts;
    const volume = '/var/lib/kubelet/pods/pod/volume';
    await one.sh(`mkdir -p /root/stuck ${volume}; mount -t tmpfs disk ${volume}; touch ${volume}/file
      printf '#!/bin/sh\\nexec sleep inf' >/root/stuck/umount; chmod +x /root/stuck/umount`);
    const { code, stderr } = await one.attempt('PATH=/root/stuck:$PATH keelson reset -f');
    expect([code, stderr]).toEqual([1, expect.stringContaining(`Unmounting ${volume} did not end`)]);
    await one.sh(`test -f ${volume}/file; keelson reset -f; test ! -e ${volume}`);
  });

  inFullMatrix(test)('keeps a member that etcd cannot spare, unless told by name', async () => {
    const [one, two] = hosts;
    const { controlPlaneArguments } = await initCluster(one, {
      config: initConfig(one, { cluster: { ...cluster, etcd: { local: { extraArgs: [walDir] } } } }),
      flags: '--upload-certs',
    });
    await two.sh(
      `keelson join ${controlPlaneArguments}; keelson reset -f --skip-phases remove-etcd-member; test -d /var/lib/etcd/member`,
    );
    expect((await one.attempt('keelson reset -f')).stderr).toContain(`${two.name} cannot serve`);
    await one.sh('test -d /var/lib/etcd/member; keelson reset -f --ignore-preflight-errors=EtcdQuorum');
    expect(await one.sh(listFiles)).toBe('');
  });

  inFullMatrix(test)('removes a member that is down, and lets all the others go at once', async () => {
    const [one, ...others] = hosts;
    await Promise.all(hosts.map((host) => host.sh('rm -rf /var/lib/etcd')));
    const { controlPlaneArguments } = await initCluster(one, {
      config: initConfig(one, { cluster }),
      flags: '--upload-certs',
    });
    const [two, three] = others;
    for (const host of others) await host.sh(`keelson join ${controlPlaneArguments}`);
    await three.sh('systemctl stop kubelet; kill -9 $(pidof etcd)');
    const key = '/etc/kubernetes/pki/etcd/healthcheck-client.key';
    const unasked = await three.attempt(`mv ${key} /root; trap 'mv /root/*.key ${key}' EXIT; keelson reset -f`);
    expect(unasked.stderr).toContain('cannot be asked');
    expect(await three.sh('keelson reset -f -o json')).toContain(`remove ${three.name} from etcd`);
    await one.sh(`kubectl delete node ${three.name}`);
    await three.sh(`keelson join ${controlPlaneArguments}`);
    await Promise.all([one, two, three].map((host) => host.sh('keelson reset -f')));
    for (const host of hosts) expect(await host.sh(listFiles)).toBe('');
  });
});
