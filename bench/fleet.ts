import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { keelson, outputOf, run } from '../e2e/support/cli.ts';
import { waitForWorkingCluster } from '../e2e/support/cluster.ts';
import { asPlane, asWorker, virtualIpBeside, workstationFor, type Workstation } from '../e2e/support/fleet.ts';
import { removeTestHosts, testHosts, type TestHost } from '../e2e/support/hosts.ts';
import { startMirror } from '../e2e/support/mirror.ts';
import { stageImages } from '../e2e/support/staging.ts';
import { startWriter } from '../e2e/support/writer.ts';
import { alternate, peakMegabytesIn, peakMemoryHook, secondsOf, type Figure } from './measure.ts';
import { quietMachine } from './race.ts';

const listed = (hosts: TestHost[]) => hosts.map((host, index) => (index < 3 ? asPlane(host) : asWorker(host)));
const apply = (station: Workstation) => outputOf(station.apply('--yes'));

async function onFiveHosts<T>(
  work: (station: Workstation, hosts: TestHost[]) => Promise<T>,
  minor?: string,
): Promise<T> {
  let station: Workstation | undefined;
  try {
    const hosts = await testHosts(['p1', 'p2', 'p3', 'w1', 'w2'], { kubernetesVersion: minor });
    station = await workstationFor(hosts);
    await station.describe({ hosts: listed(hosts) });
    await quietMachine();
    return await work(station, hosts);
  } finally {
    await Promise.all([removeTestHosts(), station?.remove()]);
  }
}

/** As in kubeadm's race, the endpoint is the first control plane's, and the clock stops when a pod resolves a Service. */
export function raceApply(): Promise<number> {
  return onFiveHosts((station, hosts) =>
    secondsOf(async () => {
      await apply(station);
      await waitForWorkingCluster(hosts, { anywhere: true });
    }),
  );
}

/** Counted on real connections, by an ssh that holds back what is sent until the sender can only wait. */
async function mostRoundTrips(station: Workstation): Promise<number> {
  const log = join(station.folder, 'round-trips');
  const script = fileURLToPath(new URL('slow-fleet-ssh.mjs', import.meta.url));
  const env = await station.wrapSsh([process.execPath, script, log, 'ssh']);
  await outputOf(keelson(['apply', '-f', station.file, '--kubeconfig', join(station.folder, 'kubeconfig')], { env }));
  const trips = (await readFile(log, 'utf8')).trim().split('\n');
  return Math.max(...trips.map((connection) => trips.filter((it) => it === connection).length));
}

export function applyAgain(runs: number): Promise<Figure[]> {
  return onFiveHosts(async (station) => {
    await apply(station);
    const [samples] = await alternate(runs, () => secondsOf(() => apply(station)));
    return [
      { name: '`apply` with nothing to do, 5 hosts', unit: 's', samples, atMost: 2 },
      {
        name: 'With nothing to do, the most for a host',
        unit: 'round trips',
        samples: [await mostRoundTrips(station)],
        atMost: 3,
      },
    ];
  });
}

async function longestGaps(station: Workstation, hosts: TestHost[]): Promise<number[]> {
  const mirror = await startMirror('1.34');
  const fleet = { virtualIP: { address: virtualIpBeside(hosts[0]) }, hosts: listed(hosts) };
  const apiServer = { extraArgs: [{ name: 'event-ttl', value: '2h' }] };
  const gapOf = async (more: object, cluster: object) => {
    await station.describe({ ...fleet, ...more }, { cluster });
    const writer = await startWriter(hosts[0], `https://${fleet.virtualIP.address}:8443`);
    await apply(station);
    const { lost, longestGapSeconds } = await writer.finish();
    if (lost.length > 0) throw new Error(`These acknowledged writes are gone: ${lost.join(', ')}`);
    return longestGapSeconds;
  };
  try {
    const [kubernetesVersion] = await Promise.all(
      hosts.map((host, index) => stageImages(host, '1.34', index < 3 ? 'control-plane' : 'worker')),
    );
    await station.describe(fleet);
    await apply(station);
    return [
      await gapOf({}, { apiServer }),
      await gapOf({ install: { mirror: mirror.url } }, { apiServer, kubernetesVersion }),
    ];
  } finally {
    mirror.close();
  }
}

export async function gapsInRollouts(runs: number): Promise<Figure[]> {
  const [gaps] = await alternate(runs, () => onFiveHosts(longestGaps, '1.33'));
  return ['a flag change', 'an upgrade'].map((what, index) => ({
    name: `Longest gap at the virtual IP in ${what}`,
    unit: 's',
    samples: gaps.map((it) => it[index]),
    atMost: 10,
  }));
}

async function simulate(size: number) {
  const script = fileURLToPath(new URL('simulated-fleet.ts', import.meta.url));
  const output = await outputOf(run([process.execPath, '--import', peakMemoryHook, script, String(size)]));
  return { ...JSON.parse(output.split('\n')[0]), megabytes: peakMegabytesIn(output) } as Record<string, number>;
}

export async function simulatedFigures(runs: number): Promise<Figure[]> {
  const [few, many] = await alternate(
    runs,
    () => simulate(100),
    () => simulate(1000),
  );
  const of = (all: typeof few, key: string) => all.map((it) => it[key]);
  const growth = (name: string, key: string, unit: Figure['unit']): Figure => ({
    name: `1,000 simulated hosts: ${name}`,
    unit,
    samples: of(many, key),
    baseline: { name: '100 hosts', samples: of(few, key) },
    atMost: 10,
  });
  return [
    growth('nothing to do', 'idle', 's'),
    growth('a new label on each', 'labelling', 's'),
    growth('growth of memory', 'megabytes', 'MB'),
    { name: '1,000 simulated hosts: peak memory', unit: 'MB', samples: of(many, 'megabytes'), atMost: 1000 },
  ];
}
