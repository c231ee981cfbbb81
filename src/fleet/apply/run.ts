import type { V1Node } from '@kubernetes/client-node';
import type { ApiAccess, KubeClient } from '../../clients/kubernetes.ts';
import type { ClusterSpec } from '../../config/spec.ts';
import type { Documents } from '../../config/types.ts';
import { failure, type KeelsonError } from '../../findings/errors.ts';
import type { Host } from '../../hosts/host.ts';
import type { KeyMaker } from '../../pki/keys.ts';
import type { StoredCluster } from '../../workflows/stored-cluster.ts';
import type { Connections } from '../connections.ts';
import type { FleetFile, Listed } from '../fleet-file.ts';
import type { Pace } from '../member.ts';
import type { HostFile, Inputs } from './inputs.ts';
import type { Installer } from './install.ts';
import type { Survey } from './survey.ts';

/** A host that has been seen, under its node's name. */
export interface Site extends Listed {
  readonly seen: Survey;
  readonly files: readonly HostFile[];
  /** The first control plane of the file, or the one that began the cluster and has yet to finish. */
  readonly isFirst: boolean;
}

/** A cluster that already answers. */
export interface Running {
  /** The control plane that `api` goes through, to its own API server. */
  readonly host: Host;
  readonly api: KubeClient;
  /** The administrator's, by the cluster's shared endpoint. */
  readonly access: ApiAccess;
  readonly adminKubeconfig: string;
  readonly stored: StoredCluster;
  readonly nodes: ReadonlyMap<string, V1Node>;
  readonly appliedManifests: string | undefined;
}

/** What the parts of one apply share. */
export interface ApplyRun {
  readonly file: FleetFile;
  readonly inputs: Inputs;
  readonly connections: Connections;
  readonly pace: Pace & Required<Pick<Pace, 'failures'>>;
  /** Control planes first. */
  readonly sites: readonly Site[];
  readonly running: Running | undefined;
  /** The file's, with the version, the pod subnet and the virtual IP filled in. */
  readonly documents: Documents;
  readonly cluster: ClusterSpec;
  readonly isRouted: boolean;
  readonly installer: Installer | undefined;
  readonly overwriteEdits: boolean;
  /** Those of a cluster that is yet to be founded. */
  readonly keys?: KeyMaker;
}

/** A fault that points at one of a host's lines in the file. */
export function hostFault(file: FleetFile, site: Listed, key: string, message: string, hint: string): KeelsonError {
  const path = `${site.path}.${key}`;
  return failure('fleet-host', message, hint, { path, place: file.locate(path), node: site.name });
}
