import { parseHostPort } from '../../config/network.ts';
import { KeelsonError } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import { connectBySsh, type Connection, type SshTarget } from '../../hosts/ssh.ts';
import { foundingKeys } from '../bring-up.ts';
import { Connections } from '../connections.ts';
import { listedHosts, type FleetFile } from '../fleet-file.ts';
import { withFleetLock } from '../lock.ts';
import { carryOut } from './carry-out.ts';
import { readInputs } from './inputs.ts';
import { openInstaller } from './install.ts';
import { observeFleet } from './observe.ts';
import { planFleet } from './plan.ts';
import type { ApplyRun } from './run.ts';
import { isSettled, type PlannedChange } from './tasks.ts';

export interface ApplyOptions {
  readonly dryRun?: boolean;
  readonly prune?: boolean;
  readonly overwriteEdits?: boolean;
  /** Is shown the plan before anything is changed, and throws to refuse it. */
  readonly review?: (planned: Planned) => Promise<void>;
  readonly connect?: (target: SshTarget) => Connection;
}

export interface Planned {
  readonly changes: readonly PlannedChange[];
  /** Why some workers are left out. */
  readonly failures: readonly Finding[];
  readonly kubernetesVersion: string;
  /** A name for the cluster in a kubeconfig that no other fleet has. */
  readonly context: string;
}

export interface Applied extends Planned {
  /** Absent after a dry run. */
  readonly adminKubeconfig?: string;
}

function contextOf({ cluster, sites }: ApplyRun): string {
  return `${cluster.clusterName}@${parseHostPort(cluster.controlPlaneEndpoint ?? '')?.host ?? sites[0]?.address}`;
}

/** Brings the hosts to what the file says. It rejects if a control plane fails; failed workers are in the result. */
export async function applyFleet(file: FleetFile, options: ApplyOptions, operation: Operation): Promise<Applied> {
  const { dryRun, prune = false, overwriteEdits = false, review, connect = connectBySsh } = options;
  const [inputs, installer] = await Promise.all([readInputs(file), openInstaller(file)]);
  const connections = new Connections(connect);
  const hosts = listedHosts(file, connections);
  const pace = { concurrency: file.fleet.rollout?.concurrency, failures: new Map<string, KeelsonError>() };
  const failures = (): Finding[] => [...pace.failures.values()].flatMap(({ findings }) => findings);

  const look = (): Promise<ApplyRun> =>
    observeFleet({ file, inputs, connections, pace, installer, overwriteEdits }, hosts, operation);

  async function apply(run: ApplyRun): Promise<Applied> {
    const plan = await planFleet(run, prune, operation);
    const planned = {
      changes: plan.changes,
      kubernetesVersion: run.cluster.kubernetesVersion,
      context: contextOf(run),
    };
    await review?.({ ...planned, failures: failures() });
    if (dryRun) return { ...planned, failures: failures() };
    const isIdle = plan.changes.length === 0 && !plan.tasks.some(({ isStale }) => isStale);
    const { adminKubeconfig } = await Promise.resolve((isIdle && run.running) || carryOut(run, plan, operation)).catch(
      (error: unknown) => {
        throw error instanceof KeelsonError
          ? new KeelsonError([...failures(), ...error.findings], { cause: error })
          : error;
      },
    );
    return { ...planned, failures: failures(), adminKubeconfig };
  }

  try {
    const first = { step: 'facts', title: `Look at ${hosts.length === 1 ? '1 host' : `${hosts.length} hosts`}` };
    if (dryRun) return await apply(await asStep(operation.report, first, look));
    // Changing nothing takes no lock. Whatever else is seen without one may be another apply's work in progress.
    const glimpse = await asStep(operation.report, first, () =>
      look().catch((error: unknown) => {
        if (!(error instanceof KeelsonError)) throw error;
      }),
    );
    if (glimpse && isSettled(glimpse, prune)) return await apply(glimpse);
    const again = { step: 'facts/locked', title: 'Look again, with the fleet locked' };
    return await withFleetLock(hosts, pace, operation, async () => {
      const run = await asStep(operation.report, again, look);
      // They are made while the hosts are checked and the user reads the plan.
      const keys = run.running ? undefined : foundingKeys(run.cluster.encryptionAlgorithm);
      return apply({ ...run, keys }).finally(() => keys?.discard());
    });
  } finally {
    connections.close();
    await installer?.close();
  }
}
