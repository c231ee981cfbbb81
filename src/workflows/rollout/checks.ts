import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { selecting, systemPath } from '../../clients/api-paths.ts';
import { CONTROL_PLANE_ROLE } from '../../config/defaults.ts';
import { withIgnored } from '../../diagnose/preflight/ignored.ts';
import { KeelsonError } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import { isReady } from '../node/api-server.ts';
import { judge } from '../judge.ts';
import { isNodeReady } from '../node/registration.ts';
import { encryptionFaults } from './encryption.ts';
import { checkEtcd } from './etcd.ts';
import { diffLines } from './file-plan.ts';
import { fixedNodeFaults, fixedSettingFaults } from './fixed-settings.ts';
import { changesTaints } from './own-node.ts';
import type { PlannedRun } from './plan.ts';
import { versionOfImage } from './prepare.ts';
import { isControlPlane, type RolloutRun } from './run.ts';
import { skewFaults, stepFaults, type Running } from './skew.ts';
import { targetFaults } from './target-check.ts';

/** Those of the other control planes. This node's own pod object lags behind its manifest. */
export async function otherApiServers({ api, node, cluster }: RolloutRun): Promise<Running[]> {
  const labelSelector = 'component=kube-apiserver,tier=control-plane';
  const pods = await api.list<V1Pod>(selecting(systemPath('Pod'), { labelSelector }));
  return pods
    .map(({ spec }) => ({
      node: spec?.nodeName ?? '',
      version: versionOfImage(spec?.containers[0]?.image, cluster.kubernetesVersion),
    }))
    .filter((it) => it.node !== node.name);
}

export function kubeletsOf(nodes: readonly V1Node[]): Running[] {
  return nodes.map((it) => ({ node: it.metadata?.name ?? '', version: it.status?.nodeInfo?.kubeletVersion ?? '' }));
}

function fault(rule: string, message: string, hint: string, path?: string): Finding[] {
  return [{ rule, severity: 'error', message, hint, path }];
}

function versionFaults(run: RolloutRun): Finding[] {
  const { request, from, earlier } = run;
  const [stored, to] = [run.stored.cluster.kubernetesVersion, run.cluster.kubernetesVersion];
  if (request.upgrade) return isControlPlane(run) ? stepFaults(from, to) : [];
  if (stored !== to) {
    const hint = `Write ${stored} or leave the version out. "keelson upgrade" changes it.`;
    return fault(
      'fixed-setting',
      `The cluster runs ${stored}, not ${to}.`,
      hint,
      'ClusterConfiguration.kubernetesVersion',
    );
  }
  const other = [from, earlier[0].cluster.kubernetesVersion].find((version) => version !== to);
  if (!isControlPlane(run) || !other) return [];
  const hint = 'Finish the upgrade first, with "keelson upgrade apply" or "keelson upgrade node".';
  return fault('unfinished-upgrade', `This control plane is midway between ${other} and ${to}.`, hint);
}

/** What must not be asked at all, whichever phases run and whatever is ignored. */
export function refuseImpossible(run: RolloutRun): void {
  const { request, stored, wanted, locate } = run;
  const findings = [...versionFaults(run), ...fixedSettingFaults(stored, wanted), ...fixedNodeFaults(run)];
  if (!isControlPlane(run) && request.storesConfig) {
    const hint = 'Run this on a control plane first. Then run "keelson upgrade node" or "keelson reconfigure" here.';
    findings.push(...fault('not-control-plane', "A worker cannot change the cluster's settings or version.", hint));
  }
  if (!isControlPlane(run) && !request.access && changesTaints(run)) {
    const hint = "Pass --kubeconfig with an administrator's, or leave the taints as they were.";
    findings.push(
      ...fault(
        'fixed-setting',
        'A worker may not change its own taints.',
        hint,
        'JoinConfiguration.nodeRegistration.taints',
      ),
    );
  }
  if (findings.length > 0) throw new KeelsonError(findings.map((it) => ({ ...it, place: locate?.(it.path ?? '') })));
}

async function clusterFaults(run: PlannedRun): Promise<Finding[]> {
  const { api, request, cluster } = run;
  if (!isControlPlane(run) || !request.upgrade) return [];
  const [nodes, apiServers, ready] = await Promise.all([
    api.list<V1Node>('/api/v1/nodes'),
    otherApiServers(run),
    isReady(api),
  ]);
  const unready = nodes.filter((it) => CONTROL_PLANE_ROLE in (it.metadata?.labels ?? {}) && !isNodeReady(it));
  const names = unready.map(({ metadata }) => metadata?.name).join(', ');
  const doctor = 'Run "keelson doctor" there.';
  // A run that was interrupted has passed these, and what it restarted may not have reported since.
  const health = run.resuming
    ? []
    : [
        ...(ready ? [] : fault('APIServerHealth', "This node's API server is not ready.", doctor)),
        ...(names ? fault('ControlPlaneNodesReady', `These control planes are not Ready: ${names}.`, doctor) : []),
      ];
  return [
    ...health,
    ...skewFaults(cluster.kubernetesVersion, { kubelets: kubeletsOf(nodes), apiServers }, request.upgrade),
  ];
}

export async function preflight(run: PlannedRun, operation: Operation): Promise<void> {
  const [ofCluster, ofKeys, ofEtcd] = await Promise.all([
    clusterFaults(run),
    encryptionFaults(run),
    checkEtcd(run, operation),
  ]);
  const ofTarget = run.request.upgrade ? targetFaults(run) : [];
  judge([...withIgnored([...ofCluster, ...ofKeys, ...ofTarget], run.node.ignorePreflightErrors), ...ofEtcd], operation);
}

/** A dry run only tells of them. */
export function refuseHandEdits({ manifests, kubeletFiles, edits, changes }: PlannedRun, operation: Operation): void {
  const findings = edits.map((edit): Finding => ({
    rule: 'hand-edit',
    severity: changes.dryRun ? 'warning' : 'error',
    message: `${edit.path} holds changes that its settings and patches do not, and they would be lost.`,
    hint: 'Put them in the config, or name their patch folder with --patches. --overwrite-edits gives them up.',
    evidence: diffLines(edit),
  }));
  judge([...[...manifests, ...kubeletFiles].flatMap(({ warning }) => warning ?? []), ...findings], operation);
}
