import type { V1Node, V1Service } from '@kubernetes/client-node';
import { readApiAccess } from '../../clients/api-access.ts';
import { nodePath, systemPath } from '../../clients/api-paths.ts';
import { HttpClient } from '../../clients/http.ts';
import { KubeClient, type ApiAccess } from '../../clients/kubernetes.ts';
import { familyOf, joinHostPort } from '../../config/network.ts';
import { messageOf } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import { layoutOf } from '../../platform/layout.ts';
import { clockHint } from '../advice.ts';
import { error, warning } from '../check.ts';
import { asEvidence } from '../explain.ts';
import { hasRecord } from './dns.ts';
import type { Installation } from './installation.ts';

const answerMs = 3000;
const toleratedSkewMs = 30_000;

const wordsOf = (cause: unknown): Partial<Finding> => ({ evidence: asEvidence([messageOf(cause)]) });

async function* nodeHealth({ nodeName }: Installation, api: KubeClient): AsyncIterable<Finding> {
  const node = await api.get<V1Node>(nodePath(nodeName));
  if (!node) {
    yield error('node-missing', `The cluster has no node ${nodeName}.`, 'Restart the kubelet, so that it registers.');
  }
  for (const { type, status, message = '' } of node?.status?.conditions ?? []) {
    // A missing pod network has a finding of its own.
    if ((type === 'Ready') === (status === 'True') || message.includes('NetworkReady=false')) continue;
    if (type !== 'Ready' && (status !== 'True' || !/Pressure$|^NetworkUnavailable$/.test(type))) continue;
    const state = type === 'Ready' ? 'is not Ready' : `reports ${type}`;
    yield error('node-condition', `The node ${state}.`, `See "kubectl describe node ${nodeName}".`, wordsOf(message));
  }
}

async function* services(node: Installation, api: KubeClient, signal: AbortSignal): AsyncIterable<Finding> {
  const { host, clusterDns: server, clusterDomain } = node;
  const [kubernetes, dns] = await Promise.all([
    api.get<V1Service>('/api/v1/namespaces/default/services/kubernetes'),
    api.get<V1Service>(systemPath('Service', 'kube-dns')),
  ]);
  const address = kubernetes?.spec?.clusterIP;
  if (address === undefined) return;
  // Any answer shows that the Service leads somewhere, and nothing is sent that needs protecting.
  const http = new HttpClient(host, `https://${joinHostPort(address, 443)}`, { rejectUnauthorized: false });
  try {
    await http.send({ path: '/livez', signal, timeoutMs: answerMs });
  } catch (cause) {
    const hint = 'See that kube-proxy, or what replaces it, runs here: "kubectl -n kube-system get pods -o wide".';
    yield error('services-down', `Services do not answer on this node: ${address} is the API's.`, hint, wordsOf(cause));
    return;
  } finally {
    http.close();
  }
  if (!dns || !server) return;
  const name = `kubernetes.default.svc.${clusterDomain}`;
  try {
    const impatient = AbortSignal.any([signal, AbortSignal.timeout(answerMs)]);
    if (await hasRecord(host, server, name, impatient, familyOf(address))) return;
    const hint = "See that the kubelet's clusterDomain is the one in the coredns ConfigMap, and read CoreDNS's log.";
    yield error('dns-down', `The cluster's DNS at ${server} has no address for ${name}.`, hint);
  } catch (cause) {
    const hint =
      'See that CoreDNS runs and this node reaches it: "kubectl -n kube-system get pods -l k8s-app=kube-dns".';
    yield error('dns-down', `The cluster's DNS at ${server} does not answer.`, hint, wordsOf(cause));
  }
}

/** What the cluster says of this node, and whether Services and DNS answer here. It asks with the kubelet's own identity. */
export async function* clusterHealth(
  node: Installation,
  signal: AbortSignal,
  triesServices = true,
): AsyncIterable<Finding> {
  const { host, facts } = node;
  let access: ApiAccess;
  try {
    access = await readApiAccess(host, layoutOf(host.dialect).kubeconfig('kubelet'));
  } catch (cause) {
    const hint = 'Finish the "init" or "join" that set this node up.';
    yield error('kubelet-credentials', 'The kubelet has no credentials for the cluster.', hint, wordsOf(cause));
    return;
  }
  const api = new KubeClient(host, access, { signal, report: () => undefined });
  try {
    const { status, text, headers } = await api.send('GET', '/readyz');
    const skewMs = Date.now() + facts.clockOffset - Date.parse(headers.date ?? '');
    if (Math.abs(skewMs) > toleratedSkewMs) {
      const message = `This node's clock is ${Math.round(Math.abs(skewMs) / 1000)} s ${skewMs > 0 ? 'ahead of' : 'behind'} the API server's.`;
      yield warning('clock-skew', message, clockHint(host));
    }
    if (status >= 500) {
      const evidence = asEvidence(text.split('\n').filter((line) => line.startsWith('[-]')));
      yield error('api-down', `The API server at ${access.server} is not ready.`, 'Mend the checks that fail.', {
        evidence,
      });
      return;
    }
    yield* nodeHealth(node, api);
    if (triesServices) yield* services(node, api, signal);
  } catch (cause) {
    const hint = 'Run "keelson doctor" on a control plane, and check any load balancer in front of it.';
    yield error('api-down', `The kubelet cannot use the API server at ${access.server}.`, hint, wordsOf(cause));
  } finally {
    api.close();
  }
}
