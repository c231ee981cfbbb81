import { documentTypes, type Trees } from '../config/document-types.ts';
import { documentsOf, readConfigFile } from '../config/read.ts';
import { childOf, isNull, placeOf } from '../config/tree.ts';
import type { Documents } from '../config/types.ts';
import { refuseErrors } from '../findings/errors.ts';
import type { Finding, Place, Source } from '../findings/finding.ts';
import type { NodeOs } from '../platform/dialect.ts';
import { checkConfig, type CheckOptions } from './check.ts';
import type { Reader } from './rule.ts';

export interface LoadedConfig {
  readonly documents: Documents;
  /** Warnings. */
  readonly findings: Finding[];
  /** Where the file sets a v1beta4 path, such as `ClusterConfiguration.apiServer.extraArgs[0].name`. */
  readonly locate: (path: string) => Place | undefined;
}

/** Reads and checks the config of a command. Any error throws a KeelsonError that holds every finding. */
export function loadConfig(
  source: Source | undefined,
  options: CheckOptions & { readonly reader: Reader },
): LoadedConfig {
  const { trees, findings } = checkConfig(source, options);
  refuseErrors(findings);
  return { documents: documentsOf(trees), findings, locate: locatorOf(trees) };
}

export function locatorOf(trees: Trees): LoadedConfig['locate'] {
  return (path) => {
    const [kind, ...steps] = path.split(/[.[\]]+/).filter(Boolean);
    const type = documentTypes.find((it) => it.kind === kind);
    const node = type && childOf(trees[type.name], ...steps);
    return node && placeOf(node);
  };
}

interface RenderTarget {
  readonly role: 'init' | 'join';
  readonly os: NodeOs;
  readonly nodeName?: string;
  readonly address?: string;
  readonly kubernetesVersion?: string;
}

export function loadForRender(source: Source, target: RenderTarget): LoadedConfig {
  const { role, os, nodeName, address, kubernetesVersion } = target;
  const endpoint = address ? { localAPIEndpoint: { advertiseAddress: address } } : undefined;
  const joinsAsPlane = readConfigFile(source).documents.some(({ root }) => !isNull(childOf(root, 'controlPlane')));
  const overrides = {
    [role]: {
      ...(nodeName && { nodeRegistration: { name: nodeName } }),
      ...(role === 'init' ? endpoint : joinsAsPlane && { controlPlane: endpoint }),
    },
    ...(kubernetesVersion && { cluster: { kubernetesVersion } }),
  };
  // A file's own OS is that of the node that joins.
  return loadConfig(source, { reader: 'render', overrides, os: role === 'join' ? os : undefined });
}
