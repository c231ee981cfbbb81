import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { takeLine } from '../src/hosts/programs.ts';
import { busyboxImage } from '../src/images/pod-images.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { listResources, listSettings } from './support/machine-state.ts';
import { inFullMatrix } from './support/matrix.ts';

// A test host stands in for the user's machine, so that its firewall may change. Its neighbour is the outside.
describeOnClusters('local clusters', () => {
  let machine: TestHost, neighbour: TestHost, before: string;
  const behindMachine = '198.51.100.2';
  const snapshot = () => machine.sh(`${listResources}\n${listSettings}`);
  const status = async (name) =>
    JSON.parse((await machine.attempt(`keelson status --name ${name} -o json`)).stdout).clusters[0];
  const reaches = async (from: TestHost, url: string) =>
    (await from.attempt(`curl -sk --connect-timeout 1 ${url}`)).code === 0;
  const serve = 'systemd-run busybox httpd -f -p 8080 -h /etc';

  /** Resolves to what runs a script in a new pod of the cluster. */
  async function podIn(name: string) {
    const kubectl = `kubectl --context keelson-${name}`;
    await machine.sh(
      `${kubectl} run box --image=${busyboxImage} -- sleep 3600; ${kubectl} wait pod/box --for=condition=Ready --timeout=120s`,
    );
    return async (script: string) => {
      const { stdout, stderr } = await machine.attempt(`${kubectl} exec -i box -- sh`, script);
      return stdout + stderr;
    };
  }
  const fetchOutside = () => `wget -qO- http://${neighbour.address}:8080/hostname`;

  /** Runs a start up to a line of its progress, and then a script, in which $1 is the start's process group. */
  async function disturbStart(progress: string, script: string) {
    const start = machine.host.spawn([
      'setsid',
      '--wait',
      'sh',
      '-c',
      'echo $$; KEELSON_OFFLINE=1 exec keelson start 2>&1',
    ]);
    const group = await takeLine(start.stdout);
    for (let line; !line?.includes(progress);) expect((line = await takeLine(start.stdout))).toBeDefined();
    await machine.sh(`set -- ${group}; ${script}`);
    return { output: await text(start.stdout), code: await start.exited };
  }

  beforeAll(async () => {
    [machine, neighbour] = await testHosts(['machine', 'neighbour'], { nodeImage: true });
    await neighbour.sh(`${serve}; ip route replace default via ${machine.address}`);
    await machine.sh(`
      ip netns add private
      ip link add private type veth peer name eth0 netns private
      ip address add 198.51.100.1/24 dev private; ip link set private up
      ip -n private address add ${behindMachine}/24 dev eth0; ip -n private link set eth0 up
      ip -n private route add default via 198.51.100.1
      ${serve.replace('busybox', 'ip netns exec private busybox')}`);
    await vi.waitUntil(() => reaches(neighbour, `${behindMachine}:8080`), 30_000);
    await machine.sh('echo 0 >/proc/sys/net/ipv4/ip_forward');
    before = await snapshot();
  });
  afterAll(removeTestHosts);

  it('tells a user who is not root what to do', async () => {
    const { code, stderr } = await machine.attempt('setpriv --reuid=65534 --regid=65534 --clear-groups keelson start');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/need root.*\n.*sudo /)]);
  });

  it.runIf(existsSync('/sys/fs/cgroup/devices'))(
    "keep the kubelet's device cgroups before any container runs, on cgroup v1",
    async () => {
      const groups = ['burstable', 'besteffort'].map((qos) => `kubepods-${qos}.slice`);
      await neighbour.sh(`systemctl start ${groups.join(' ')}; cd /sys/fs/cgroup/devices
        for slice in ${groups.join(' ')}; do
          mkdir -p kubepods.slice/$slice; systemctl set-property --runtime $slice CPUWeight=2 MemoryMax=1G
        done`);
      // systemd trims its groups before it answers again.
      const kept = await neighbour.attempt(
        'systemctl is-active basic.target; ls /sys/fs/cgroup/devices/kubepods.slice',
      );
      expect(kept.stdout.split('\n')).toEqual(expect.arrayContaining(groups));
    },
  );

  describe('leave nothing behind', () => {
    it.each(['[network]', '[boot]', '[wait-control-plane'])('after Ctrl-C at %s', async (progress) => {
      expect((await disturbStart(progress, 'kill -INT -- -$1')).code).toBe(130);
      expect(await snapshot()).toBe(before);
    });

    it.each(['[boot]', '[kubelet-start]'])('after kill -9 at %s and then delete', async (progress) => {
      await disturbStart(progress, 'kill -KILL -- -$1');
      expect(await status('keelson')).toMatchObject({ state: 'Unfinished' });
      await machine.sh('keelson delete');
      expect(await snapshot()).toBe(before);
    });

    it('after a node dies during the start', async () => {
      const killNode = 'kill -KILL $(cat /var/lib/keelson/clusters/keelson/node-*.pid)';
      expect(await disturbStart('[wait-control-plane', killNode)).toEqual({
        code: 1,
        output: expect.stringContaining('keelson-control-plane is not running'),
      });
      expect(await snapshot()).toBe(before);
    });

    it('after the disk fills up', async () => {
      const { code, stderr } = await machine.attempt(`
        mount -t tmpfs -o size=2m small /mnt; trap 'umount /mnt' EXIT
        KEELSON_STATE_DIR=/mnt keelson start --nodes 2 || { code=$?; rmdir /mnt/clusters && exit $code; exit 99; }`);
      expect([code, stderr]).toEqual([1, expect.stringContaining('No space left on device')]);
      expect(await snapshot()).toBe(before);
    });
  });

  describe('side by side, one of them isolated', () => {
    let inOpen, inClosed;
    beforeAll(async () => {
      await Promise.all([
        machine.sh('keelson start --name open'),
        machine.sh('keelson start --name closed --isolated'),
      ]);
      [inOpen, inClosed] = await Promise.all([podIn('open'), podIn('closed')]);
    });

    it('let out only the pods of the other, and not into each other', async () => {
      expect(await inOpen(fetchOutside())).toBe('neighbour\n');
      expect(await inClosed(fetchOutside())).toContain('refused');
      expect(await inOpen(`wget -qO- http://${(await status('closed')).nodes[0].address}:6443`)).toContain('refused');
    });

    it('refuse stray packets for pods and Services, and keep them in', async () => {
      const { pods, services } = (await status('open')).subnets;
      const either = `{ ${pods}, ${services} }`;
      await machine.sh(
        'nft -f -',
        `table ip watch { chain arrivals { type filter hook prerouting priority raw; ip daddr ${either} counter; ip saddr ${either} counter; }; }`,
      );
      for (const subnet of [pods, services]) {
        expect(await inOpen(`wget -qO- http://${subnet.replace('0.0/16', '200.200')}`)).toMatch(
          /refused|unreachable|No route/,
        );
      }
      expect((await machine.sh('nft list table ip watch; nft delete table ip watch')).match(/packets \d+/g)).toEqual([
        'packets 0',
        'packets 0',
      ]);
    });

    it('are out of reach of other machines, and open no other way through this one', async () => {
      const servers = await Promise.all(
        ['open', 'closed'].map(async (name) => `https://${(await status(name)).nodes[0].address}:6443`),
      );
      const from = (host: TestHost) =>
        Promise.all([...servers, `${behindMachine}:8080`].map((url) => reaches(host, url)));
      expect(await from(machine)).toEqual([true, true, true]);
      expect(await from(neighbour)).toEqual([false, false, false]);
    });

    it('are kept by a second start, unless it asks for something else', async () => {
      expect(await machine.sh('keelson start --name open')).toContain('already running');
      expect((await machine.attempt('keelson start --name open --nodes 2')).stderr).toContain('exists, with --nodes 1');
      expect(await inOpen(fetchOutside())).toBe('neighbour\n');
    });

    it('restore forwarding with the last one that needs it, and the isolated one stays private on a router', async () => {
      await machine.sh('keelson delete --name open');
      expect(before).toContain(await machine.sh(listSettings));
      const { state, nodes } = await status('closed');
      expect(state).toBe('Running');
      await machine.sh('echo 1 >/proc/sys/net/ipv4/ip_forward');
      expect(await reaches(neighbour, `https://${nodes[0].address}:6443`)).toBe(false);
      await machine.sh('echo 0 >/proc/sys/net/ipv4/ip_forward; keelson delete --all');
      expect(await snapshot()).toBe(before);
      expect(await machine.sh('kubectl config get-contexts -o name')).toBe('');
    });
  });

  describe('beside Docker', () => {
    const startDocker = 'systemctl start docker; tar -c /usr/bin/busybox | docker import - box';
    const fromContainer = () => machine.sh(`docker run --rm box busybox ${fetchOutside()}`);

    inFullMatrix(it)('that starts later, both reach the outside, and Docker still does after delete', async () => {
      await machine.sh(`keelson start --name early; ${startDocker}`);
      expect([await (await podIn('early'))(fetchOutside()), await fromContainer()]).toEqual([
        'neighbour\n',
        'neighbour\n',
      ]);
      await machine.sh('keelson delete --name early');
      expect(await fromContainer()).toBe('neighbour\n');
    });

    it('that is running, both reach the outside, and its firewall is as it was after delete', async () => {
      await machine.sh(startDocker);
      const withDocker = await machine.sh(listSettings);
      expect(withDocker).toContain('policy drop');
      await machine.sh('keelson start --name late');
      expect([await (await podIn('late'))(fetchOutside()), await fromContainer()]).toEqual([
        'neighbour\n',
        'neighbour\n',
      ]);
      expect(await reaches(neighbour, `${behindMachine}:8080`)).toBe(false);
      await machine.sh('keelson delete --name late');
      expect(await machine.sh(listSettings)).toBe(withDocker);
    });
  });
});
