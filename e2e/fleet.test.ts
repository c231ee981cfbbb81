import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { keelson, outputOf } from './support/cli.ts';
import { eventually, probePod } from './support/cluster.ts';
import { asPlane, asWorker, changesIn, virtualIpBeside, workstationFor, type Workstation } from './support/fleet.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { inFullMatrix } from './support/matrix.ts';

const manifest = `apiVersion: v1
kind: ConfigMap
metadata: {name: greeting, namespace: made}
data: {to: fleet}
---
apiVersion: v1
kind: Namespace
metadata: {name: made}
`;
const budget = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'keep' },
  spec: { minAvailable: 1, selector: { matchLabels: { kept: 'yes' } } },
};
const audited = {
  cluster: {
    apiServer: {
      extraArgs: [
        { name: 'audit-policy-file', value: '/etc/audit/policy.yaml' },
        { name: 'audit-log-path', value: '-' },
      ],
      extraVolumes: [{ name: 'audit', hostPath: '/etc/audit', mountPath: '/etc/audit' }],
    },
  },
};
const policy = (level: string) =>
  `apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: ${level}, resources: [{resources: [secrets]}]}]\n`;

describeOnClusters('a fleet over real sshd', () => {
  let plane: TestHost, first: TestHost, second: TestHost, station: Workstation;
  const own = {
    name: 'one',
    ssh: { user: 'admin' },
    labels: { 'node-role.kubernetes.io/worker': '' },
    taints: [{ key: 'spare', effect: 'PreferNoSchedule' }],
    kubelet: { maxPods: 50 },
    patches: 'one',
  };
  const list = (workers: object[], more = {}, kubelet = {}) =>
    station.describe(
      {
        virtualIP: { address: virtualIpBeside(plane) },
        manifests: ['objects.yaml'],
        files: [{ source: 'policy.yaml', path: '/etc/audit/policy.yaml', role: 'control-plane' }],
        hosts: [asPlane(plane), ...workers],
        ...more,
      },
      { ...audited, kubelet },
    );
  const nodes = async () => (await plane.kubectl('get nodes -o name')).trim().split('\n');
  const routes = async (host: TestHost) => host.sh('ip route show proto 107');
  const onFleet = (...words: string[]) => keelson([...words, '--fleet', station.file]);

  beforeAll(async () => {
    [plane, first, second] = await testHosts(['plane', 'first', 'second']);
    station = await workstationFor([plane, first, second]);
    await mkdir(join(station.folder, 'one'));
    await writeFile(join(station.folder, 'one/kubeletconfiguration.yaml'), 'containerLogMaxFiles: 3\n');
    await writeFile(join(station.folder, 'objects.yaml'), manifest);
    await writeFile(join(station.folder, 'policy.yaml'), policy('None'));
  });
  afterAll(() => Promise.all([removeTestHosts(), station?.remove()]));

  test('nothing is changed by a dry run, without consent, or with a control plane out of reach', async () => {
    await list([asWorker(first, own)]);
    expect(await outputOf(station.apply('--dry-run'))).toContain('found a cluster');
    expect((await station.apply()).stderr).toContain('Nothing was changed');
    await list([], { hosts: [asPlane(first, { ssh: { port: 2 } }), asPlane(plane), asPlane(second)] });
    expect(await station.apply('--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot be reached'),
    });
    expect(await plane.sh('ls -d /etc/keelson/haproxy.cfg /etc/audit /etc/kubernetes/pki 2>/dev/null || true')).toBe(
      '',
    );
  });

  test('it comes up though a worker shows another host key, and only one of two applies runs', async () => {
    const knownHosts = join(station.folder, 'known_hosts');
    const known = await readFile(knownHosts, 'utf8');
    const [, firstKey] = known.split('\n');
    await writeFile(knownHosts, known.replace(/.*\n$/, `${firstKey.replace(first.address, second.address)}\n`));
    await list([asWorker(first, own), asWorker(second)]);
    const both = await Promise.all([station.apply('--yes'), station.apply('--yes')]);
    await writeFile(knownHosts, known);
    const [refused, ran] = both.map(({ stderr }) => stderr).sort((a, b) => a.length - b.length);
    expect(refused).toContain('Another keelson is changing this fleet');
    expect(ran.match(/error: .*/g), ran).toEqual([expect.stringContaining('shows another host key')]);
    expect(await nodes()).toEqual(['node/one', 'node/plane']);
    const node = JSON.parse(await plane.kubectl('get node one -o json'));
    expect(node).toMatchObject({ metadata: { labels: own.labels }, spec: { taints: own.taints } });
    expect(node.status.capacity.pods).toBe('50');
    const patched = "grep -c 'containerLogMaxFiles: 3' /var/lib/kubelet/config.yaml || true";
    expect([await first.sh(patched), await plane.sh(patched)]).toEqual(['1\n', '0\n']);
    expect(await plane.kubectl('get configmap -n made greeting -o jsonpath={.data.to}')).toBe('fleet');
    expect(await first.sh('find /etc/kubernetes /etc/audit -name "*.key" -o -name policy.yaml || true')).toBe('');
    expect(await readFile(join(station.folder, 'kubeconfig'), 'utf8')).toContain(`${virtualIpBeside(plane)}:8443`);
  });

  test('a host that is cut off while it joins is reported, and finished by the next apply', async () => {
    const cut = second.sh(
      'until [ -e /etc/kubernetes/pki/ca.crt ]; do sleep 0.02; done; kill -9 $(ss -Htnp sport = :22 | grep -oP "pid=\\K\\d+")',
    );
    const applied = await station.apply('--yes');
    expect(applied).toMatchObject({ code: 1, stderr: expect.stringContaining('was lost') });
    await cut;
    await outputOf(station.apply('--yes'));
    expect(await nodes()).toContain('node/second');
    expect(await routes(first)).toContain(second.address);
    expect(changesIn(await station.apply('-o', 'json'))).toEqual([]);
  });

  test('routes and labels that were lost are put back', async () => {
    const before = await routes(first);
    await first.sh('ip route flush proto 107');
    await plane.kubectl('label node one node-role.kubernetes.io/worker-');
    expect(changesIn(await station.apply('--yes', '-o', 'json'))).toEqual([
      "one: route to the other nodes' pods",
      'one: set its labels and taints',
    ]);
    expect(await routes(first)).toBe(before);
  });

  test('a node leaves only with --prune, and not against a disruption budget', async () => {
    const pod = probePod(plane.image.busyboxImage, 'second');
    const items = [budget, { ...pod, metadata: { ...pod.metadata, labels: { kept: 'yes' } } }];
    await plane.kubectl('apply -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await eventually(
      plane,
      'the pod',
      async () => (await plane.kubectl('get pdb keep -o jsonpath={.status.currentHealthy}')) === '1',
    );
    await list([asWorker(first, own)], { rollout: { drainTimeout: '1s' } });
    expect((await station.apply('--yes')).stderr).toContain('not in the file: second');
    expect(await station.apply('--yes', '--prune')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('budget keep'),
    });
    await plane.kubectl('delete pdb keep');
    await list([asWorker(first, own)]);
    await outputOf(station.apply('--yes', '--prune'));
    expect(await nodes()).toEqual(['node/one', 'node/plane']);
    expect(await routes(first)).not.toContain(second.address);
    expect(await second.sh('ip rule | sed -n /unreachable/p; ip route show proto 107; ls /etc/cni/net.d')).toBe('');
  });

  test("a change to one worker's kubelet is rolled out to it alone", async () => {
    await list([asWorker(first, { ...own, kubelet: { maxPods: 60 } })]);
    const changes = changesIn(await station.apply('--yes', '-o', 'json'));
    expect(changes).toContain('one: drain it');
    expect(changes.filter((it) => !it.startsWith('one: '))).toEqual([]);
    expect(await first.sh('grep maxPods /var/lib/kubelet/config.yaml')).toContain('60');
    expect(await plane.kubectl('get node one -o jsonpath={.spec.unschedulable}')).toBe('');
  });

  inFullMatrix(describe)('in full', () => {
    test('routes and the virtual IP are back after a power cut', async () => {
      const before = await routes(plane);
      await plane.kill();
      plane = await plane.boot();
      await eventually(
        plane,
        'the virtual IP',
        async () => (await plane.attempt('kubectl get --raw /readyz')).code === 0,
      );
      expect(await routes(plane)).toBe(before);
      expect(changesIn(await station.apply('-o', 'json'))).toEqual([]);
    });

    test("a change to the cluster's kubelet settings is stored, and reaches every node", async () => {
      await list([asWorker(first, own)], {}, { podPidsLimit: 4000 });
      await outputOf(station.apply('--yes'));
      expect(await plane.kubectl('get configmap -n kube-system kubelet-config -o yaml')).toContain(
        'podPidsLimit: 4000',
      );
      for (const host of [plane, first]) await host.sh('grep "podPidsLimit: 4000" /var/lib/kubelet/config.yaml');
    });

    test('a file that the API server refuses is put back', async () => {
      await writeFile(join(station.folder, 'policy.yaml'), policy('Loud'));
      expect(await station.apply('--yes')).toMatchObject({ code: 1, stderr: expect.stringContaining('Loud') });
      expect(await plane.sh('cat /etc/audit/policy.yaml')).toBe(policy('None'));
      expect(await nodes()).toContain('node/plane');
    });
  });

  test('doctor, certs, backup and reset take --fleet', async () => {
    expect(JSON.parse((await onFleet('doctor', '-o', 'json')).stdout).nodes).toEqual(['plane', 'one']);
    expect(await outputOf(onFleet('certs', 'check-expiration'))).toContain('apiserver-etcd-client');
    expect((await onFleet('certs', 'renew', 'admin.conf')).stdout).toContain('renewed');
    expect(await outputOf(onFleet('backup', join(station.folder, 'backup.tar.gz')))).toContain('It holds plane');
    await outputOf(onFleet('reset', '-f'));
    expect(await plane.sh('ls /etc/kubernetes/manifests; ip -o address')).not.toMatch(/yaml|\.120\//);
    expect(await first.sh('ls /var/lib/kubelet')).toBe('');
  });
});
