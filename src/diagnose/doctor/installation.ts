import { certifiedNodeName } from '../../clients/node-name.ts';
import { decodeText } from '../../config/source.ts';
import type { Host } from '../../hosts/host.ts';
import type { NodePath } from '../../platform/dialect.ts';
import { layoutOf } from '../../platform/layout.ts';
import { detectCriSocket, type NodeFacts } from '../facts.ts';
import { staticPods } from '../target.ts';

/** How a node was set up, read from the files that kubeadm and keelson both write. */
export interface Installation {
  readonly host: Host;
  readonly facts: NodeFacts;
  readonly criSocket: string;
  readonly nodeName: string;
  /** `undefined` on a node that belongs to no cluster. */
  readonly kubeletYaml: string | undefined;
  readonly clusterDns: string | undefined;
  readonly clusterDomain: string;
  /** The client certificate that the kubelet rotates. */
  readonly kubeletCertificate: NodePath;
  /** The control plane's manifests that are here, by component. */
  readonly manifests: ReadonlyMap<string, string>;
}

/** The last value of a flag in a manifest or an environment file. */
export function flagIn(text: string | undefined, name: string): string | undefined {
  return [...(text ?? '').matchAll(new RegExp(`--${name}=([^\\s"']+)`, 'g'))].at(-1)?.[1];
}

/** A top-level field of the kubelet's config, or the first item of one that is a list. */
function fieldIn(text: string | undefined, name: string): string | undefined {
  return new RegExp(`^${name}:[\\s[-]*["']?([^\\s"',\\]]+)`, 'm').exec(text ?? '')?.[1];
}

/** The kubelet's unit passes the flags in these after those in `kubeadm-flags.env`. */
const ownFlagFiles = ['/etc/default/kubelet', '/etc/sysconfig/kubelet'];

export async function readInstallation(host: Host, facts: NodeFacts): Promise<Installation> {
  const { dialect } = host;
  const layout = layoutOf(dialect);
  const flagPaths = [layout.kubeletFlags, ...ownFlagFiles.map((path) => dialect.path(path))];
  const paths = [layout.kubeletConfig, layout.kubeletInstanceConfig, ...flagPaths];
  const files = await host.read([...paths, ...staticPods.map((component) => layout.manifest(component))]);
  const [kubeletYaml, instanceConfig, ...rest] = files.map((file) => file && decodeText(file));
  const flags = rest
    .slice(0, flagPaths.length)
    .join('\n')
    .replace(/^[ \t]*#.*/gm, '');
  const manifests = rest.slice(flagPaths.length);
  const certDir = flagIn(flags, 'cert-dir') ?? layout.kubeletPkiDir;
  // Credentials that are missing or damaged have a finding of their own.
  const certified = await certifiedNodeName(host).catch(() => undefined);
  return {
    host,
    facts,
    criSocket:
      flagIn(flags, 'container-runtime-endpoint') ??
      fieldIn(instanceConfig, 'containerRuntimeEndpoint') ??
      fieldIn(kubeletYaml, 'containerRuntimeEndpoint') ??
      detectCriSocket(host, facts),
    nodeName: certified ?? flagIn(flags, 'hostname-override') ?? facts.hostname,
    kubeletYaml,
    clusterDns: flagIn(flags, 'cluster-dns')?.split(',')[0] ?? fieldIn(kubeletYaml, 'clusterDNS'),
    clusterDomain: flagIn(flags, 'cluster-domain') ?? fieldIn(kubeletYaml, 'clusterDomain') ?? 'cluster.local',
    kubeletCertificate: dialect.path(certDir, dialect.baseName(layout.kubeletClientCurrent)),
    manifests: new Map(staticPods.flatMap((name, index) => (manifests[index] ? [[name, manifests[index]]] : []))),
  };
}
