import { createInterface } from 'node:readline';
import * as fc from 'fast-check';
import { afterEach, expect, it } from 'vitest';
import { initCluster, initConfig, initConfigPath, waitForWorkingCluster } from './support/cluster.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { isFullMatrix } from './support/matrix.ts';

const init = `keelson init --config ${initConfigPath}`;
const pointsEach = isFullMatrix ? 10 : 1;

/** Each point is so many lines into what the command prints at -v 1: one in each equal stretch of them. */
async function killPoints(seed: number, lines: number): Promise<number[]> {
  const fractions = await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: pointsEach });
  return fractions.map((it, index) => 1 + Math.floor(((index + it / 1000) * lines) / pointsEach));
}

const [initPoints, planePoints] = [await killPoints(2, 80), await killPoints(4, 56)];

/** Resolves to what was printed by then. */
async function interrupt(
  { host, attempt }: TestHost,
  command: string,
  isPoint: (lines: string[]) => boolean,
  signal = 'KILL',
) {
  const running = host.spawn(['sh', '-c', `echo $$; KEELSON_OFFLINE=1 exec ${command} -v 1 2>&1`]);
  const lines: string[] = [];
  let pid: string | undefined;
  let killed: Promise<unknown> | undefined;
  for await (const line of createInterface({ input: running.stdout })) {
    if (pid === undefined) pid = line;
    else if (lines.push(line) && isPoint(lines)) killed ??= attempt(`kill -${signal} ${pid}`);
  }
  await Promise.all([running.exited, killed]);
  expect(killed, lines.join('\n')).toBeDefined();
  return lines;
}

const etcdMembers = async (node: TestHost) => {
  const credentials = '--cacert ca.crt --cert peer.crt --key peer.key';
  const listed = await node.sh(`cd /etc/kubernetes/pki/etcd; etcdctl ${credentials} member list -w json`);
  return JSON.parse(listed)
    .members.map(({ name, isLearner }) => (isLearner ? `${name} (learner)` : name))
    .sort();
};
const authorities = async (node: TestHost) =>
  (await node.attempt('cd /etc/kubernetes/pki; sha256sum ca.crt etcd/ca.crt front-proxy-ca.crt sa.pub')).stdout.split(
    '\n',
  );
const running = (node: TestHost) => node.sh('pidof kubelet etcd kube-apiserver kube-controller-manager kube-scheduler');
const stamps = (node: TestHost) =>
  node.sh('find /etc/kubernetes /var/lib/kubelet/*.* -type f -printf "%p %T@\\n" | sort');

describeOnClusters('running it again', () => {
  afterEach(removeTestHosts);

  it.each(initPoints)('finishes an init that was killed at line %i', async (point) => {
    const [node] = await testHosts(['cp'], { podNetwork: true });
    await node.sh(`cat >${initConfigPath}`, initConfig(node));
    await interrupt(node, init, (lines) => lines.length >= point);
    const before = await authorities(node);
    const printed = await node.sh(init);
    await waitForWorkingCluster([node]);
    expect(await authorities(node)).toEqual(expect.arrayContaining(before));

    const settled = [await running(node), await stamps(node)];
    const again = await node.sh(init);
    expect(again).toContain('Nothing was changed');
    expect(again.split('\n').slice(-3)).toEqual(printed.split('\n').slice(-3));
    const changed = await node.attempt(`${init} --service-dns-domain other.test`);
    expect(changed).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/\+ +dnsDomain: other.test[^]*keelson reconfigure/),
    });
    expect((await node.attempt(`${init} --kubernetes-version v1.34.1`)).stderr).toContain('keelson upgrade');
    expect([await running(node), await stamps(node)]).toEqual(settled);
  });

  it('finishes an init whose config has been mended', async () => {
    const [node] = await testHosts(['cp']);
    const faulty = initConfig(node, {
      cluster: { apiServer: { extraArgs: [{ name: 'etcd-keyfile', value: '/etc/kubernetes/pki/none' }] } },
    });
    expect(await node.attempt(`cat >${initConfigPath}; ${init}`, faulty)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('pki/none'),
    });
    const before = await authorities(node);
    await initCluster(node);
    expect(await authorities(node)).toEqual(before);
  });

  it('finishes worker joins that were killed', async () => {
    const points = await killPoints(3, 14);
    const [first, ...workers] = await testHosts(['cp', ...points.map((_, index) => `w${index}`)], { podNetwork: true });
    const { joinArguments } = await initCluster(first);
    for (const [index, point] of points.entries()) {
      const worker = workers[index];
      await interrupt(worker, `keelson join ${joinArguments}`, (lines) => lines.length >= point);
      await worker.sh(`keelson join ${joinArguments}`);
      await waitForWorkingCluster([first, worker]);
      expect((await authorities(worker))[0]).toBe((await authorities(first))[0]);
      expect(await worker.sh(`keelson join ${joinArguments}`)).toContain('Nothing was changed');
    }
    const elsewhere = await workers[0].attempt(
      `keelson join ${joinArguments.replace(/sha256:\w+/, `sha256:${'1f'.repeat(32)}`)}`,
    );
    expect(elsewhere.stderr).toContain('belongs to another cluster');
  });

  it.each(planePoints)('finishes a control-plane join that was killed at line %i', async (point) => {
    const [first, second] = await testHosts(['cp', 'cp2'], { podNetwork: true });
    const join = `keelson join ${(await initCluster(first, { flags: '--upload-certs' })).controlPlaneArguments}`;
    await interrupt(second, join, (lines) => lines.length >= point);
    await second.sh(join);
    await waitForWorkingCluster([first, second]);
    expect(await authorities(second)).toEqual(await authorities(first));
    expect(await etcdMembers(first)).toEqual(['cp', 'cp2']);
  });

  it('leaves no etcd member after a control-plane join that fails or is interrupted', async () => {
    const [first, second] = await testHosts(['cp', 'cp2'], { podNetwork: true });
    const join = `keelson join ${(await initCluster(first, { flags: '--upload-certs' })).controlPlaneArguments}`;
    const patch = [{ op: 'add', path: '/spec/containers/0/command/-', value: '--no-such-flag' }];
    await second.sh('mkdir /root/patches; cat >/root/patches/kube-apiserver+json.json', JSON.stringify(patch));
    expect((await second.attempt(`${join} --patches /root/patches`)).stderr).toContain('unknown flag: --no-such-flag');
    expect(await etcdMembers(first)).toEqual(['cp']);

    await interrupt(second, join, (lines) => /write .*etcd\.yaml/.test(lines.at(-1)!), 'INT');
    expect(await etcdMembers(first)).toEqual(['cp']);
    await second.sh(join);
    expect(await etcdMembers(first)).toEqual(['cp', 'cp2']);
  });

  if (!isFullMatrix) return;

  it('keeps two runs on one node apart', async () => {
    const [node] = await testHosts(['cp']);
    await node.sh(`cat >${initConfigPath}`, initConfig(node));
    const results = await Promise.all([node.attempt(init), node.attempt(init)]);
    expect(results.map(({ code }) => code).sort()).toEqual([0, 1]);
    expect(results.map(({ stderr }) => stderr).join('')).toContain('Another keelson is changing this node');
  });
});
