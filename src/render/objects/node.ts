import { CONTROL_PLANE_ROLE } from '../../config/defaults.ts';
import type { ClusterSpec, NodeSpec } from '../../config/spec.ts';
import type { Taint } from '../../config/types.ts';
import { gateEnabled } from '../../releases/release.ts';

export interface ControlPlaneMarks {
  readonly labels: Readonly<Record<string, string>>;
  /** The Node's whole list, since a patch cannot add to it. */
  readonly taints: readonly Taint[];
}

/** A node holds one taint for each key and effect. */
export function taintsOver(below: readonly Taint[], above: readonly Taint[]): Taint[] {
  const others = below.filter(
    (taint) => !above.some(({ key, effect }) => key === taint.key && effect === taint.effect),
  );
  return [...above, ...others];
}

export function controlPlaneMarks(node: NodeSpec, existingTaints: readonly Taint[]): ControlPlaneMarks {
  return {
    labels: { [CONTROL_PLANE_ROLE]: '', 'node.kubernetes.io/exclude-from-external-load-balancers': '' },
    taints: taintsOver(existingTaints, node.taints),
  };
}

/** Where kubeadm looks for a node's CRI socket in clusters without `instance-config.yaml`; empty in the others. */
export function criSocketAnnotations(cluster: ClusterSpec, node: NodeSpec): Record<string, string> {
  return gateEnabled(cluster, 'NodeLocalCRISocket') ? {} : { 'kubeadm.alpha.kubernetes.io/cri-socket': node.criSocket };
}
