import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Host, RunResult } from '../../src/hosts/host.ts';
import { startProgram } from '../../src/hosts/programs.ts';
import { mustRun } from '../../src/hosts/run.ts';
import type { NodeImageMetadata } from '../../src/images/node-image.ts';
import { drivers } from '../../src/local/drivers.ts';
import { createHosts, deleteHosts, type BootingNode } from '../../src/local/hosts.ts';
import { memberOf } from '../../src/local/namespace/boot.ts';
import { nodeDirectory } from '../../src/local/namespace/disk.ts';
import { pidOf } from '../../src/local/namespace/processes.ts';
import { builtCli, outputOf } from './cli.ts';
import { newestMinor } from './matrix.ts';
import { quietly } from './operation.ts';
import { routePods } from './pod-network.ts';
import { ensureTestImage, shareNodeImage, withEngines } from './test-image.ts';

/** A bare node with no way out. It has node, keelson, kubeadm, kubectl and etcd; Docker and sshd are not started. */
export interface TestHost {
  /** Also its host name. */
  readonly name: string;
  readonly address: string;
  readonly ipv6Address?: string;
  readonly host: Host;
  /** Its first process, for entering its namespaces from this machine. */
  readonly pid: number | undefined;
  readonly image: NodeImageMetadata;
  /** Runs a bash script that stops at its first failure. Resolves whatever the exit code. */
  attempt(script: string, input?: string): Promise<RunResult>;
  /** The output of a script that has to succeed. */
  sh(script: string, input?: string): Promise<string>;
  /** As the admin, on a control plane. A shell reads the arguments. */
  kubectl(args: string, input?: string): Promise<string>;
  /** Like a power cut. */
  kill(): Promise<void>;
  /** Boots it again after `kill`. Use the result from then on. */
  boot(): Promise<TestHost>;
}

export interface TestHostOptions {
  readonly kubernetesVersion?: string;
  /** Installs a CNI config and routes, so that nodes become Ready and pods reach each other. */
  readonly podNetwork?: boolean;
  readonly dualStack?: boolean;
  /** Puts the node image in each host's cache, so that `keelson start` works inside. */
  readonly nodeImage?: boolean;
  /** Adds podman, skopeo and docker-registry. */
  readonly engines?: boolean;
}

const removals: (() => Promise<void>)[] = [];

/** The janitor acts when its input closes, so the hosts go even if this process is killed. */
function removeInTheEnd(group: string): void {
  const remove = [process.execPath, fileURLToPath(new URL('janitor.ts', import.meta.url)), group];
  const janitor = spawn('sh', ['-c', 'read _; exec "$@"', 'sh', ...remove], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.unref();
  removals.push(async () => {
    await deleteHosts(group);
    janitor.kill();
  });
}

/** Removes every test host of this process. */
export async function removeTestHosts(): Promise<void> {
  await Promise.all(removals.splice(0).map((remove) => remove()));
}

/** Copies a file or folder of this machine into a folder on a host. */
export async function copyToHost(path: string, host: Host, folder: string): Promise<void> {
  const { stdout: input } = startProgram(['tar', '--create', '--directory', dirname(path), basename(path)]);
  await mustRun(host, ['sh', '-c', 'mkdir -p "$0" && tar --extract --directory "$0"', folder], { input });
}

// The admin's kubeconfig goes to kubectl alone, because keelson and kubeadm would act on the variable.
const preamble = `export KEELSON_OFFLINE=1
kubectl() { KUBECONFIG=\${KUBECONFIG:-$(ls /etc/kubernetes/admin.conf 2>/dev/null || true)} command kubectl "$@"; }
`;

/** Boots hosts that reach each other. Call `removeTestHosts` when done. */
export async function testHosts(names: readonly string[], options: TestHostOptions = {}): Promise<TestHost[]> {
  const { kubernetesVersion = newestMinor, dualStack } = options;
  const usual = await ensureTestImage(kubernetesVersion);
  const image = options.engines ? await withEngines(usual) : usual;
  const group = `test-${randomBytes(3).toString('hex')}`;
  removeInTheEnd(group);
  const wanted = names.map((name) => ({ name, role: 'worker' as const }));
  const { cluster, nodes } = await createHosts(
    { name: group, nodes: wanted, image, isolated: true, ipv6: dualStack },
    quietly,
  );
  const prepare = async (node: BootingNode): Promise<TestHost> => {
    const { name, address, ipv6Address } = node;
    const host = await node.host;
    const attempt = (script: string, input?: string) => host.run(['bash', '-ec', preamble + script], { input });
    const sh = (script: string, input?: string) => outputOf(attempt(script, input), `On ${name}, "${script}"`);
    await copyToHost(dirname(builtCli), host, '/opt/keelson');
    if (options.nodeImage)
      await shareNodeImage(kubernetesVersion, join(nodeDirectory(cluster, node), 'var/cache/keelson'));
    return {
      ...{ name, address, ipv6Address, host, attempt, sh },
      image: image.metadata,
      pid: pidOf(cluster, memberOf(node)),
      kubectl: (args, input) => sh(`kubectl ${args}`, input),
      kill: () => drivers[cluster.driver].killNode(cluster, node),
      boot: () => prepare({ ...node, host: drivers[cluster.driver].startNode(cluster, node, quietly.signal) }),
    };
  };
  // Every host settles before a failure is told, so that none is still being made when they are removed.
  const preparing = nodes.map(prepare);
  await Promise.allSettled(preparing);
  const hosts = await Promise.all(preparing);
  if (options.podNetwork) await routePods(hosts);
  return hosts;
}
