import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Finding } from '../findings/finding.ts';
import type { Operation, ProgressEvent } from '../findings/progress.ts';
import { sourceOf, type ConfigText } from './configs.ts';

export interface RunOptions {
  /** The call then cleans up, and rejects. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (event: ProgressEvent) => void;
}

function operationOf({ signal = new AbortController().signal, onProgress }: RunOptions): Operation {
  return { signal, report: (event) => onProgress?.(event) };
}

export interface ClusterOptions extends RunOptions {
  /** By default a random one, so that test runs never share a cluster. */
  readonly name?: string;
  readonly nodes?: number;
  readonly kubernetesVersion?: string;
  /** By default a running engine, else `namespace`. */
  readonly driver?: 'docker' | 'podman' | 'namespace';
  /** Lets nothing out of the cluster. */
  readonly isolated?: boolean;
  /** A kind `Cluster`, or the documents that `init` reads. */
  readonly config?: ConfigText;
  /** The file that the context is merged into. By default a private one that goes with the cluster. */
  readonly kubeconfig?: string;
}

export interface Cluster {
  readonly name: string;
  /** A path, for `KUBECONFIG` or a client library. */
  readonly kubeconfig: string;
  readonly context: string;
  readonly delete: () => Promise<void>;
}

/** Resolves when pods, Services and DNS work. The cluster outlives the process, until it is deleted. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const [local, { clusterDirectory }] = await Promise.all([import('../local/start.ts'), import('../local/state.ts')]);
  const {
    name = `test-${randomBytes(4).toString('hex')}`,
    nodes,
    kubernetesVersion,
    driver,
    isolated,
    config,
  } = options;
  const settings = {
    nodes,
    kubernetesVersion,
    driver,
    isolated,
    config: config === undefined ? undefined : sourceOf(config),
  };
  const request = { name, settings, kubeconfig: options.kubeconfig ?? join(clusterDirectory(name), 'kubeconfig') };
  const { kubeconfig, context } = await local.startCluster(request, operationOf(options));
  return { name, kubeconfig, context, delete: async () => void (await deleteCluster(name)) };
}

/** Resolves to whether there was one. */
export async function deleteCluster(name: string, options: Pick<RunOptions, 'onProgress'> = {}): Promise<boolean> {
  return (await import('../local/delete.ts')).deleteCluster({ name }, operationOf(options));
}

export interface ApplyOptions extends RunOptions {
  readonly dryRun?: boolean;
  /** Drains, resets and removes the nodes that are not in the file. */
  readonly prune?: boolean;
  readonly overwriteEdits?: boolean;
}

export interface AppliedFleet {
  readonly changes: readonly { readonly node?: string; readonly description: string; readonly diff?: string }[];
  /** Workers that failed. They did not stop the others, and the next apply tries them again. */
  readonly failures: readonly Finding[];
  /** The text of the cluster's `admin.conf`. A dry run has none. */
  readonly adminKubeconfig?: string;
}

/** Brings the hosts in a Fleet file to what it says, over SSH, and asks nothing. */
export async function applyFleet(file: string, options: ApplyOptions = {}): Promise<AppliedFleet> {
  const [fleets, { readFleet }] = await Promise.all([
    import('../fleet/apply/apply.ts'),
    import('../fleet/fleet-file.ts'),
  ]);
  const { dryRun, prune, overwriteEdits } = options;
  const operation = operationOf(options);
  const fleet = readFleet(sourceOf(await readFile(file), file), dirname(resolve(file)), operation);
  return fleets.applyFleet(fleet, { dryRun, prune, overwriteEdits }, operation);
}
