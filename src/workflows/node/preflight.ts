import { imagesOf } from '../../config/images.ts';
import { preflight } from '../../diagnose/preflight.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import { nodeKubeletOf } from '../../render/kubelet/files.ts';
import { pullImages } from '../pull-images.ts';
import { kubeletInputOf } from './kubelet.ts';
import type { NodeRole } from './record.ts';
import type { ControlPlaneRun, NodeRun } from './run.ts';

export async function checkNode(
  run: NodeRun | ControlPlaneRun,
  role: NodeRole,
  operation: Operation,
): Promise<Finding[]> {
  const { host, facts, cluster, node, resuming, locate } = run;
  const kubeletConfig = nodeKubeletOf(kubeletInputOf(run)).config;
  const endpoint = 'endpoint' in run ? run.endpoint : undefined;
  return preflight({ host, facts, role, cluster, node, endpoint, kubeletConfig, resuming, locate }, operation);
}

export async function pullControlPlaneImages(run: NodeRun, operation: Operation): Promise<void> {
  const { host, node, cluster, changes } = run;
  const options = {
    policy: node.imagePullPolicy,
    serial: node.imagePullSerial,
    step: 'preflight/images',
    ignored: node.ignorePreflightErrors,
  };
  await changes.act('pull the images that are missing', () =>
    pullImages(host, node.criSocket, Object.values(imagesOf(cluster)), options, operation),
  );
}
