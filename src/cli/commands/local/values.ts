import { resolve } from 'node:path';
import { isAddress } from '../../../config/network.ts';
import type { Argument, Documents } from '../../../config/types.ts';
import type { ClusterSettings } from '../../../local/plan/request.ts';
import { driverNames, type DriverName, type NodeMount } from '../../../local/state.ts';
import { usageError } from '../../parse.ts';

// The values of flags, as minikube spells them.

const virtualMachines = /^(virtualbox|hyperv|hyperkit|kvm2?|qemu2?|vfkit|krunkit|vmware(fusion)?|parallels)$/;
const overSsh = 'For a machine that you have, run "keelson start --driver ssh --ssh-ip-address ADDRESS".';
const unlimited = /^(max|no-limit)$/;
const leastMemoryMiB = 512;
const portRangeLimit = 500;

export function driverIn(text: string | undefined): DriverName | undefined {
  const driver = driverNames.find((it) => it === text);
  if (driver || text === undefined) return driver;
  const ours = `Use --driver ${driverNames.join(', ')}.`;
  if (text === 'ssh') throw usageError('The ssh driver needs a machine, which only "keelson start" can name.', overSsh);
  if (virtualMachines.test(text)) {
    const hint = `${ours} ${overSsh}`;
    throw usageError(`keelson starts no virtual machines, so it has no driver ${text}.`, hint);
  }
  const hint = text === 'none' ? `${ours} To make this machine itself a node, run "keelson init".` : ours;
  throw usageError(`keelson has no driver ${text}.`, hint);
}

export function cpusIn(text: string | undefined): number | undefined {
  if (text === undefined || unlimited.test(text)) return undefined;
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw usageError(`"${text}" is not a number of CPUs.`, 'Write one such as 2, or no-limit.');
}

/** A bare number is mebibytes. */
export function memoryIn(text: string | undefined): number | undefined {
  if (text === undefined || unlimited.test(text)) return undefined;
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?b?|(b))?$/.exec(text.toLowerCase()) ?? [];
  const power = /\d ?b$/i.test(text) ? 0 : 1 + 'kmgt'.indexOf(unit ?? 'm');
  const bytes = Math.round(Number(count) * 1024 ** power);
  if (bytes >= leastMemoryMiB * 2 ** 20) return bytes;
  const message = count
    ? `A node needs at least ${leastMemoryMiB} MiB, not ${text}.`
    : `"${text}" is not an amount of memory.`;
  throw usageError(message, 'Write one such as 4096 (MiB) or 4g, or no-limit.');
}

export function mountIn(text: string): NodeMount {
  const [, hostPath, containerPath, mode] = /^(.+):(\/[^:]*)(?::(ro|rw))?$/.exec(text) ?? [];
  if (hostPath && containerPath) return { hostPath: resolve(hostPath), containerPath, readOnly: mode === 'ro' };
  throw usageError(
    `"${text}" is not a mount.`,
    'Write FOLDER:/PATH/IN/NODE, and :ro after it to keep nodes from writing.',
  );
}

function rangeIn(text: string): number[] {
  const [first = 0, last = first] = text.split('-').map(Number);
  const isValid = first >= 1 && last <= 65535 && last - first < portRangeLimit;
  return isValid ? Array.from({ length: last - first + 1 }, (_, index) => first + index) : [];
}

/** As `docker run --publish` reads it. */
export function portsIn(text: string): NonNullable<ClusterSettings['ports']> {
  const pattern = /^(?:(?:(?:\[(.+)\]|([^:]+)):)?(\d+(?:-\d+)?)?:)?(\d+(?:-\d+)?)(?:\/(tcp|udp|sctp))?$/i;
  const [, bracketed, plain, outer, inner = '', protocol = 'TCP'] = pattern.exec(text) ?? [];
  const [listenAddress, hostPorts, ports] = [bracketed ?? plain, outer ? rangeIn(outer) : undefined, rangeIn(inner)];
  if (ports.length === 0 || (hostPorts ?? ports).length !== ports.length || !isAddress(listenAddress ?? '::')) {
    const hint = `Write [ADDRESS:]HOST_PORT:NODE_PORT[/udp], such as 127.0.0.1:8080:80. A range holds up to ${portRangeLimit} ports.`;
    throw usageError(`"${text}" is not a port mapping.`, hint);
  }
  const common = { listenAddress, protocol: protocol.toUpperCase() as 'TCP' | 'UDP' | 'SCTP' };
  return ports.map((containerPort, index) => ({ ...common, containerPort, hostPort: hostPorts?.[index] }));
}

const components = ['apiserver', 'controller-manager', 'scheduler', 'etcd', 'kubelet', 'kube-proxy', 'kubeadm'];
const settable = new Map([
  ['kube-proxy', ['mode', 'metricsBindAddress', 'bindAddress', 'healthzBindAddress']],
  ['kubeadm', ['pod-network-cidr', 'service-cidr', 'skip-phases', 'ignore-preflight-errors']],
]);

function extraSettingIn(text: string): Argument & { component: string } {
  const [, component = '', name = '', value = ''] = /^([^.=]+)\.([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!components.includes(component)) {
    const hint = `Write COMPONENT.KEY=VALUE. The components are ${components.join(', ')}.`;
    throw usageError(`--extra-config cannot set "${text.replace(/=.*/s, '')}".`, hint);
  }
  const keys = settable.get(component);
  if (keys?.includes(name) !== false) return { component, name, value };
  throw usageError(
    `--extra-config cannot set ${component}.${name}.`,
    `It sets ${keys.join(', ')}. Put others in --config.`,
  );
}

export function extraConfigIn(texts: readonly string[]): Documents {
  const settings = texts.map(extraSettingIn);
  const of = (wanted: string): Argument[] =>
    settings.filter(({ component }) => component === wanted).map(({ name, value }) => ({ name, value }));
  const pairs = (component: string): Record<string, string | undefined> =>
    Object.fromEntries(of(component).map(({ name, value }) => [name, value]));
  const kubeadm = pairs('kubeadm');
  const listed = (key: string): string[] | undefined => {
    const given = of('kubeadm').filter(({ name }) => name === key);
    return given.length > 0 ? given.flatMap(({ value = '' }) => value.split(',')) : undefined;
  };
  const ignorePreflightErrors = listed('ignore-preflight-errors');
  const nodeRegistration = { kubeletExtraArgs: of('kubelet'), ignorePreflightErrors };
  return {
    cluster: {
      apiServer: { extraArgs: of('apiserver') },
      controllerManager: { extraArgs: of('controller-manager') },
      scheduler: { extraArgs: of('scheduler') },
      etcd: of('etcd').length > 0 ? { local: { extraArgs: of('etcd') } } : undefined,
      networking: { podSubnet: kubeadm['pod-network-cidr'], serviceSubnet: kubeadm['service-cidr'] },
    },
    init: { nodeRegistration, skipPhases: listed('skip-phases') },
    join: { nodeRegistration },
    kubeProxy: of('kube-proxy').length > 0 ? pairs('kube-proxy') : undefined,
  };
}
