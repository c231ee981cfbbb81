import type { V1Service } from '@kubernetes/client-node';
import { pathOf } from '../clients/api-paths.ts';
import { familyOf, isUnspecified, joinHostPort, loopbackFor } from '../config/network.ts';
import { failure } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import { targetOf } from './endpoints.ts';
import { chosenNode, existingCluster, withApi } from './running.ts';
import type { LocalCluster, LocalNode } from './state.ts';

interface NodePort {
  readonly port: number;
  readonly protocol: string;
  /** The Service's. A node serves the port at no address of another family. */
  readonly ipFamilies: readonly string[];
}

/** Where this machine reaches a node port: at a published port if there is one, and else at the node. */
export function endpointOf(cluster: LocalCluster, node: LocalNode, { port, protocol, ipFamilies }: NodePort): string {
  const isServedAt = (address: string): boolean => ipFamilies.includes(`IPv${familyOf(address)}`);
  const mapped = cluster.nodes
    .flatMap((each) => each.ports.filter((it) => isServedAt(targetOf(each, it))))
    .find((it) => it.containerPort === port && it.protocol === protocol);
  if (mapped) {
    const { listenAddress: address, hostPort } = mapped;
    return joinHostPort(isUnspecified(address) ? loopbackFor(address) : address, hostPort);
  }
  // The machine has no address on Docker's isolated bridge.
  const isCutOff = cluster.rootless || (cluster.isolated && cluster.driver === 'docker');
  if (process.platform === 'linux' && !isCutOff)
    return joinHostPort((!isServedAt(node.address) && node.ipv6Address) || node.address, port);
  const hint = `Use "kubectl port-forward", or make the cluster with --ports ${port}:${port}.`;
  throw failure(
    'unreachable',
    `This machine cannot reach the nodes' own addresses, and ${port} is not published.`,
    hint,
  );
}

/** One for each node port of a Service. */
export async function serviceUrls(
  request: { readonly name: string; readonly service: string; readonly namespace: string; readonly https?: boolean },
  operation: Operation,
): Promise<string[]> {
  const { service: name, namespace } = request;
  const cluster = await existingCluster(request.name);
  const node = await chosenNode(cluster);
  const path = pathOf({ kind: 'Service', metadata: { name, namespace } });
  const service = await withApi(node.host, operation, (api) => api.get<V1Service>(path));
  if (!service)
    throw failure('no-service', `There is no Service ${name} in ${namespace}.`, 'Name its namespace with -n.');
  const { ports = [], ipFamilies = [] } = service.spec ?? {};
  const urls = ports.flatMap(({ nodePort: port, protocol = 'TCP' }) => {
    const scheme = protocol === 'TCP' ? (request.https ? 'https' : 'http') : protocol.toLowerCase();
    return port ? `${scheme}://${endpointOf(cluster, node, { port, protocol, ipFamilies })}` : [];
  });
  if (urls.length > 0) return urls;
  const hint = 'Give it the type NodePort, or use "kubectl port-forward".';
  throw failure('no-node-port', `The Service ${name} has no node port.`, hint);
}
