import type { Documents } from '../../config/types.ts';
import type { Source } from '../../findings/finding.ts';
import type { NodeRequest } from '../placement.ts';
import type { DriverName } from '../state.ts';

/** What shapes a cluster. It is plain JSON, and is kept so that nodes added later are like the first. */
export interface ClusterSettings extends Pick<NodeRequest, 'cpus' | 'memoryBytes' | 'mounts'> {
  readonly driver?: DriverName;
  readonly isolated?: boolean;
  /** For every node, in place of those that the config names. */
  readonly image?: string;
  readonly kubernetesVersion?: string;
  /** A kind `Cluster`, or the documents that `init` reads. */
  readonly config?: Source;
  readonly nodes?: number;
  /** Three control planes behind a load balancer. */
  readonly highlyAvailable?: boolean;
  /** For every component. */
  readonly featureGates?: Readonly<Record<string, boolean>>;
  /** Merged over everything else, arguments by name. */
  readonly overrides?: Documents;
  /** Published from the first control plane. */
  readonly ports?: NodeRequest['ports'];
}

/** The one request that kind's and minikube's commands both make. */
export interface ClusterRequest {
  /** Counts before the name in the config. */
  readonly name?: string;
  /** Counts after the name in the config. */
  readonly defaultName?: string;
  /** As kind does it: its names, only its config, and an existing cluster is an error. */
  readonly asKind?: boolean;
  /** An existing cluster must agree with these. */
  readonly settings: ClusterSettings;
  /** The limits that were turned off by name. An existing cluster must not have them. */
  readonly unlimited?: readonly ('cpus' | 'memoryBytes')[];
  /** Fill what `settings` leave out, for a new cluster. */
  readonly defaults?: ClusterSettings;
  readonly kubeconfig?: string;
  /** Keeps the nodes of a cluster that fails to start. */
  readonly retain?: boolean;
}
