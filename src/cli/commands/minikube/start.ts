import { readDefaults } from '../../../local/defaults.ts';
import { defaultClusterName } from '../../../local/names.ts';
import type { ClusterSettings } from '../../../local/plan/request.ts';
import { isOverSsh } from '../../../local/ssh/profile.ts';
import { defineCommand } from '../../command.ts';
import { gatesIn, usageError } from '../../parse.ts';
import { readSource } from '../../read-source.ts';
import { makeCluster, makingFlags } from '../local/making.ts';
import { givenProfile, profileFlags } from '../local/naming.ts';
import { cpusIn, driverIn, extraConfigIn, memoryIn, mountIn, portsIn } from '../local/values.ts';
import { lackedByStart } from './lacks.ts';
import { refuseSshFlags, sshFlags, startBySsh } from './start-ssh.ts';

type Defaultable = Partial<Record<'driver' | 'cpus' | 'memory' | 'kubernetes-version', string>>;

function defaultableIn({ driver, cpus, memory, 'kubernetes-version': version }: Defaultable): ClusterSettings {
  const kubernetesVersion = version === 'stable' ? undefined : version;
  return { driver: driverIn(driver), cpus: cpusIn(cpus), memoryBytes: memoryIn(memory), kubernetesVersion };
}

export default defineCommand({
  description:
    'It returns when pods, Services and DNS work. A cluster that exists keeps its data and addresses: ' +
    'whatever is down of it is started, and its context is made current.',
  examples: [
    'keelson start',
    'keelson start --name test --nodes 3 --kubernetes-version 1.33 --isolated',
    'keelson start -p big --ha --memory 4g --extra-config apiserver.v=4',
    'keelson start -p vm --driver ssh --ssh-ip-address 198.51.100.11 --ssh-user admin',
  ],
  lacks: lackedByStart,
  flags: {
    ...profileFlags,
    nodes: { type: 'integer', short: 'n', value: 'COUNT', help: 'Control planes first, and workers for the rest.' },
    ha: { type: 'boolean', help: 'Three control planes behind a load balancer, not one.' },
    'kubernetes-version': { type: 'string', value: 'VERSION', help: 'The Kubernetes release, such as 1.33 or 1.33.4.' },
    config: { type: 'string', value: 'FILE', help: "kind's config, or the kubeadm config that init reads." },
    cpus: { type: 'string', value: 'COUNT', help: 'The most CPUs that each node may use.' },
    memory: { type: 'string', value: 'AMOUNT', help: 'The most memory that each node may use, such as 4096 or 4g.' },
    'extra-config': {
      type: 'repeated',
      value: 'COMPONENT.KEY=VALUE',
      help: 'A flag for a component, such as kubelet.',
    },
    'feature-gates': { type: 'list', value: 'NAME=BOOL', help: 'Feature gates for every component.' },
    'mount-string': { type: 'repeated', value: 'FOLDER:PATH', help: 'Mount a folder of this machine in every node.' },
    mount: { type: 'boolean', help: 'Implied by --mount-string.' },
    ports: {
      type: 'list',
      value: 'HOST:NODE',
      help: "Publish the first control plane's ports, as docker run -p does.",
    },
    ...makingFlags,
    driver: {
      ...makingFlags.driver,
      help: `${makingFlags.driver.help} With ssh, the node is a machine that you have.`,
    },
    ...sshFlags,
    'vm-driver': { type: 'string', value: 'DRIVER', help: 'The same as --driver.' },
    'container-runtime': { type: 'string', choices: ['containerd'], help: 'What runs the pods.' },
    bootstrapper: { type: 'string', short: 'b', choices: ['kubeadm'], help: 'Whose files the nodes get.' },
    wait: { type: 'string', choices: ['all', 'true'], help: 'What to wait for.' },
  },
  async run(invocation) {
    const { flags } = invocation;
    const { 'extra-config': extraConfig, 'feature-gates': gates, 'mount-string': mounts } = flags;
    if (flags.mount === !mounts)
      throw usageError('--mount and --mount-string go together.', 'Give only --mount-string.');
    const driver = flags.driver ?? flags['vm-driver'];
    if (driver !== (flags['vm-driver'] ?? driver))
      throw usageError('--driver and --vm-driver name different drivers.', 'Give one.');
    const isSsh = driver === 'ssh' || driver === 'generic';
    const given = { ...flags, driver: isSsh ? undefined : driver };
    const settings: ClusterSettings = {
      ...defaultableIn(given),
      nodes: flags.nodes,
      highlyAvailable: flags.ha,
      isolated: flags.isolated,
      image: flags.image,
      overrides: extraConfig && extraConfigIn(extraConfig),
      featureGates: gates && gatesIn(gates),
      mounts: mounts?.map(mountIn),
      ports: flags.ports?.flatMap(portsIn),
      config: flags.config ? await readSource(flags.config) : undefined,
    };
    const stored = await readDefaults();
    // A flag such as --memory no-limit sets nothing, and must still beat its default.
    const unset = Object.entries(stored).filter(([key]) => given[key as keyof Defaultable] === undefined);
    const defaults = defaultableIn(Object.fromEntries(unset));
    const name = givenProfile(flags);
    const profile = name ?? stored.profile ?? defaultClusterName;
    if (isSsh || isOverSsh(profile)) return startBySsh(invocation, profile, settings, defaults.kubernetesVersion);
    refuseSshFlags(invocation);
    const limits = { cpus: flags.cpus, memoryBytes: flags.memory };
    const unlimited = (['cpus', 'memoryBytes'] as const).filter((key) => limits[key] && !settings[key]);
    await makeCluster(invocation, { name, defaultName: stored.profile, settings, defaults, unlimited });
  },
});
