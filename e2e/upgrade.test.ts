import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { eventually, initCluster, initConfig, initConfigPath, waitForWorkingCluster } from './support/cluster.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { inFullMatrix } from './support/matrix.ts';
import { installProgram, runningContainers, stageImages } from './support/staging.ts';
import { whileWriting } from './support/writer.ts';

const [older, newer] = ['1.33', '1.34'];
const manifests = '/etc/kubernetes/manifests';
const journal = '/var/lib/kubelet/keelson-rollout.json';

const servedVersion = async (plane: TestHost) => JSON.parse(await plane.kubectl('get --raw /version')).gitVersion;
const filesOf = (host: TestHost) =>
  host.sh(`cd /etc/kubernetes; sha256sum manifests/* *.conf pki/*.* pki/etcd/* /var/lib/kubelet/*.{yaml,env,json}`);
const proxyImage = (plane: TestHost) => plane.kubectl('-n kube-system get ds kube-proxy -o jsonpath={..image}');

const patchedConfig = (plane: TestHost) => initConfig(plane, { init: { patches: { directory: '/root/patches' } } });

function addingFlag(flag: string) {
  return JSON.stringify([{ op: 'add', path: '/spec/containers/0/command/-', value: flag }]);
}

async function writePatch(host: TestHost, folder: string, component: string, flag: string) {
  await host.sh(`mkdir -p ${folder}; cat >${folder}/${component}+json.json`, addingFlag(flag));
}

/** Kills keelson once it has stopped the API server. */
async function killMidway(plane: TestHost, command: string) {
  await plane.sh(`keelson ${command} >/root/killed.log 2>&1 &
    while (: </dev/tcp/127.0.0.1/6443) 2>/dev/null; do
      kill -0 $! || { cat /root/killed.log >&2; exit 1; }; sleep 0.05
    done; kill -KILL $!; test -f ${journal}`);
}

async function customise(plane: TestHost, node: TestHost) {
  await plane.sh(`kubectl -n kube-system get cm coredns -o yaml | sed 's/cache 30/cache 31/' | kubectl replace -f -
    kubectl -n kube-system scale deployment coredns --replicas 1`);
  await node.sh(`echo 'maxPods: 77' >>/var/lib/kubelet/config.yaml
    sed -i 's/ARGS="/&--node-labels=own=yes /' /var/lib/kubelet/kubeadm-flags.env`);
}

async function expectStillCustomised(plane: TestHost, node: TestHost) {
  expect(await plane.kubectl('-n kube-system get cm coredns -o jsonpath={.data}')).toContain('cache 31');
  expect(await plane.kubectl('-n kube-system get deployment coredns -o jsonpath={.spec.replicas}')).toBe('1');
  const kubelet = await node.sh('cat /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env');
  expect(kubelet).toContain('maxPods: 77');
  expect(kubelet).toContain('--node-labels=own=yes');
}

describeOnClusters('upgrade', () => {
  describe("of keelson's cluster", () => {
    let plane: TestHost, version: string;
    const refused = async (flags: string) => {
      const before = await filesOf(plane);
      const { code, stderr } = await plane.attempt(`keelson upgrade apply ${flags} --yes`);
      expect(code, stderr).toBe(1);
      expect(await filesOf(plane)).toBe(before);
      return stderr;
    };

    beforeAll(async () => {
      [plane] = await testHosts(['plane'], { kubernetesVersion: older, podNetwork: true });
      await writePatch(plane, '/root/patches', 'kube-scheduler', '--v=1');
      version = await stageImages(plane, newer, 'control-plane');
      await initCluster(plane, { config: patchedConfig(plane) });
      await waitForWorkingCluster([plane]);
      await customise(plane, plane);
    });
    afterAll(removeTestHosts);

    it('is planned, shown and rehearsed with nothing changed', async () => {
      const before = await filesOf(plane);
      const { availableUpgrades } = JSON.parse(await plane.sh(`keelson upgrade plan ${version} -o json`));
      const { kubernetesVersion: currentVersion } = plane.image;
      const component = { name: 'kube-proxy', currentVersion, newVersion: version };
      expect(availableUpgrades[0].components).toContainEqual(component);
      expect(availableUpgrades[0].components).toContainEqual({
        ...component,
        name: 'kube-apiserver',
        nodeName: 'plane',
      });
      expect(await plane.sh(`keelson upgrade diff ${version}`)).toContain(
        `+    image: registry.k8s.io/kube-scheduler:${version}`,
      );
      const { changes } = JSON.parse(await plane.sh(`keelson upgrade apply ${version} --dry-run -o json`));
      expect(changes).toContainEqual(
        expect.objectContaining({ description: 'update DaemonSet kube-system/kube-proxy' }),
      );
      expect(await filesOf(plane)).toBe(before);
    });

    it('is refused over a skipped release, a removed gate or a hand edit', async () => {
      expect(await refused('v1.35.0')).toContain('Upgrade to 1.34 first');
      await writePatch(plane, '/root/removed', 'kube-apiserver', '--feature-gates=ElasticIndexedJob=true');
      expect(await refused(`${version} --patches /root/removed`)).toMatch(/ElasticIndexedJob.*removed in 1\.34/);
      const edit = (script: string) =>
        plane.sh(
          `sed '${script}' ${manifests}/kube-scheduler.yaml >/root/edited; mv /root/edited ${manifests}/kube-scheduler.yaml`,
        );
      await edit('s/--v=1/--v=2/');
      expect(await refused(version)).toMatch(/- +- --v=1\n.*\+ +- --v=2/);
      await edit('s/--v=2/--v=1/');
    });

    it("is refused when etcd's snapshot would not fit", async () => {
      await plane.sh('mkdir -p /etc/kubernetes/tmp; mount -t tmpfs -o size=8m small /etc/kubernetes/tmp');
      const stderr = await refused(version).finally(() => plane.sh('umount /etc/kubernetes/tmp'));
      expect(stderr).toContain('[DiskSpace]');
    });

    it('rolls back when the API server does not come back', async () => {
      await writePatch(plane, '/root/broken', 'kube-apiserver', '--audit-policy-file=/missing.yaml');
      await whileWriting(plane, async () => {
        const stderr = await refused(`${version} --patches /root/broken`);
        expect(stderr).toMatch(/kube-apiserver[^]*\/missing\.yaml[^]*was rolled back/);
      });
      expect(await servedVersion(plane)).toBe(plane.image.kubernetesVersion);
    });

    inFullMatrix(it)('comes back by itself when keelson is killed with the kubelet paused', async () => {
      await plane.sh('cp -r /root/patches /root/more');
      await writePatch(plane, '/root/more', 'kube-apiserver', '--v=1');
      await whileWriting(plane, () => killMidway(plane, 'reconfigure --patches /root/more'));
      await plane.sh(
        `grep -q -- --v=1 ${manifests}/kube-apiserver.yaml; keelson reconfigure --patches /root/patches --overwrite-edits`,
      );
    });

    it('resumes after being killed with the API server and the kubelet stopped', async () => {
      await whileWriting(plane, async () => {
        await killMidway(plane, `upgrade apply ${version} --yes`);
        const result = JSON.parse(await plane.sh(`keelson upgrade apply ${version} --yes -o json`));
        expect(result).toMatchObject({ interrupted: true, to: version });
        await plane.sh(
          `test ! -e ${journal}; etcdctl snapshot restore ${result.backup}/etcd-snapshot.db --data-dir /root/restored`,
        );
      });
      expect(await servedVersion(plane)).toBe(version);
      expect(await proxyImage(plane)).toContain(version);
      expect(await plane.sh(`cat ${manifests}/kube-scheduler.yaml`)).toContain('--v=1');
      await expectStillCustomised(plane, plane);
    });

    it('then has nothing left to do, and nor has init', async () => {
      const before = await runningContainers(plane);
      expect(JSON.parse(await plane.sh(`keelson upgrade apply ${version} --yes -o json`)).changes).toEqual([]);
      expect((await runningContainers(plane))['kube-apiserver']).toBe(before['kube-apiserver']);
      await plane.sh(`sed -i 's/^kubernetesVersion:.*/kubernetesVersion: ${version}/' ${initConfigPath}`);
      expect(JSON.parse(await plane.sh(`keelson init --config ${initConfigPath} -o json`)).outcome).toBe('unchanged');
    });

    inFullMatrix(it)('keeps etcd from 3.6 while a member is older than 3.5.20', async () => {
      await plane.sh(`sed 's/imageTag: 3.5.*/imageTag: 3.6.5-0/' ${initConfigPath} >/root/etcd.yaml`);
      const { stderr } = await plane.attempt('keelson reconfigure --config /root/etcd.yaml');
      expect(stderr).toContain('needs every member at 3.5.20 or later');
    });
  });

  inFullMatrix(it)('with an external etcd and an external CA', async ({ onTestFinished }) => {
    onTestFinished(removeTestHosts);
    const [plane] = await testHosts(['plane'], { kubernetesVersion: older, podNetwork: true });
    const version = await stageImages(plane, newer, 'control-plane');
    const [pki, url] = ['/etc/kubernetes/pki', `https://${plane.address}:2379`];
    const external = {
      endpoints: [url],
      caFile: `${pki}/etcd/ca.crt`,
      certFile: `${pki}/apiserver-etcd-client.crt`,
      keyFile: `${pki}/apiserver-etcd-client.key`,
    };
    await plane.sh(
      `cat >${initConfigPath}
      for phase in certs kubeconfig; do keelson init phase $phase all --config ${initConfigPath}; done
      rm ${pki}/{ca,front-proxy-ca,etcd/ca}.key
      systemd-run etcd --data-dir /var/lib/store --listen-client-urls ${url} --advertise-client-urls ${url} \\
        --client-cert-auth --trusted-ca-file ${external.caFile} \\
        --cert-file ${pki}/etcd/server.crt --key-file ${pki}/etcd/server.key`,
      initConfig(plane),
    );
    await initCluster(plane, { config: initConfig(plane, { cluster: { etcd: { local: null, external } } }) });
    await waitForWorkingCluster([plane]);
    const credentials = () => plane.sh(`sha256sum ${pki}/*.* ${pki}/etcd/* /etc/kubernetes/*.conf`);
    const before = await credentials();
    await whileWriting(plane, async () => {
      const { backup } = JSON.parse(await plane.sh(`keelson upgrade apply ${version} --yes -o json`));
      await plane.sh(`etcdctl snapshot restore ${backup}/etcd-snapshot.db --data-dir /root/restored`);
    });
    expect(await servedVersion(plane)).toBe(version);
    expect(await credentials()).toBe(before);
    expect(await plane.sh(`ls ${manifests}; cat ${manifests}/*`)).not.toMatch(/etcd\.yaml|\/ca\.key/);

    await plane.sh('keelson backup /root/backup.tar.gz; keelson reset -f');
    expect(await plane.sh('keelson restore /root/backup.tar.gz')).toContain('etcd is external');
    await waitForWorkingCluster([plane]);
  });

  inFullMatrix(describe)('between the tools', () => {
    afterEach(removeTestHosts);

    it("keelson upgrades kubeadm's cluster of two control planes and a worker", async () => {
      const hosts = await testHosts(['first', 'second', 'worker'], { kubernetesVersion: older, podNetwork: true });
      const [first, second, worker] = hosts;
      const [version] = await Promise.all(
        hosts.map((it) => stageImages(it, newer, it === worker ? 'worker' : 'control-plane')),
      );
      await writePatch(first, '/root/patches', 'kube-scheduler', '--v=1');
      const made = await initCluster(first, { tool: 'kubeadm', config: patchedConfig(first), flags: '--upload-certs' });
      await Promise.all([
        second.sh(`kubeadm join ${made.controlPlaneArguments}`),
        worker.sh(`kubeadm join ${made.joinArguments}`),
      ]);
      await waitForWorkingCluster(hosts);
      await customise(first, worker);
      const certificate = () => first.sh('cat /etc/kubernetes/pki/apiserver-etcd-client.crt');
      const unrenewed = await certificate();
      await whileWriting(first, async () => {
        expect((await first.attempt(`keelson upgrade apply ${version} --yes`)).stderr).toMatch(/--v=1[^]*--patches/);
        await first.sh(`keelson upgrade apply ${version} --yes --patches /root/patches`);
        expect(await proxyImage(first)).not.toContain(version);
        await second.sh('keelson upgrade node');
        expect(await proxyImage(first)).toContain(version);
        for (const host of hosts) {
          await installProgram(host, newer, 'kubelet');
          await host.sh('keelson upgrade node');
        }
      });
      await eventually(first, 'the new kubelets', async () => {
        return (await first.kubectl('get nodes -o jsonpath={..kubeletVersion}')) === hosts.map(() => version).join(' ');
      });
      expect([await servedVersion(first), await servedVersion(second)]).toEqual([version, version]);
      expect(await certificate()).not.toBe(unrenewed);
      await expectStillCustomised(first, worker);
      await waitForWorkingCluster(hosts);
      await installProgram(first, newer, 'kubeadm');
      expect(await first.sh(`kubeadm upgrade diff ${version}`)).not.toMatch(/^[-+] +(image|port):/m);
    }, 1_200_000);

    it("kubeadm upgrades keelson's cluster, and keelson goes on from there", async () => {
      const hosts = await testHosts(['plane', 'worker'], { kubernetesVersion: older, podNetwork: true });
      const [plane, worker] = hosts;
      const [version] = await Promise.all([
        stageImages(plane, newer, 'control-plane'),
        stageImages(worker, newer, 'worker'),
      ]);
      await worker.sh(`keelson join ${(await initCluster(plane)).joinArguments}`);
      await waitForWorkingCluster(hosts);
      await Promise.all(hosts.map((host) => installProgram(host, newer, 'kubeadm')));
      await whileWriting(plane, async () => {
        await plane.sh(`kubeadm upgrade apply ${version} --yes`);
        await worker.sh('kubeadm upgrade node');
      });
      expect(await servedVersion(plane)).toBe(version);
      for (const host of hosts) {
        await installProgram(host, newer, 'kubelet');
        expect(JSON.parse(await host.sh('keelson upgrade node -o json')).restarts).toEqual(['kubelet']);
      }
      await waitForWorkingCluster(hosts);
    }, 1_200_000);
  });
});
