import { apiAccessOf, readKubeconfigText } from '../../clients/api-access.ts';
import { basicLoginOf, HttpClient } from '../../clients/http.ts';
import { hasStatus, KubeClient, type ApiAccess } from '../../clients/kubernetes.ts';
import { proxyFor } from '../../clients/proxy.ts';
import { until } from '../../clients/waiting.ts';
import { decodeSource } from '../../config/source.ts';
import type { JoinConfiguration } from '../../config/types.ts';
import { failure, type KeelsonError } from '../../findings/errors.ts';
import { caPins, pinnedCertificates } from '../../pki/certificate.ts';
import { parseToken, signatureKey, verifyClusterInfo } from '../../pki/token.ts';
import { parseKubeconfig } from '../../render/kubeconfig.ts';
import { fetchClusterInfo, type Asking, type ClusterInfo } from './cluster-info.ts';

type Discovery = NonNullable<JoinConfiguration['discovery']>;

/** A cluster that has proved itself, and the credentials to ask it for a node's certificate. */
export interface Discovered extends Pick<ClusterInfo, 'clockOffset'> {
  readonly ca: string;
  readonly access: ApiAccess;
  /** The discovery file's own. `access.proxy` may be the environment's, which is not the kubelet's. */
  readonly proxyUrl?: string;
}

// A new token works at once, but a controller has to sign cluster-info for it.
const unknownTokenGraceMs = 1500;
const unsignedTokenGraceMs = 15_000;

export function unknownToken(token: string): KeelsonError {
  return failure(
    'bootstrap-token',
    `The cluster does not accept the token ${parseToken(token).id}: it has expired, is mistyped, or is another cluster's.`,
    'On a control plane, "keelson token create --print-join-command" prints a new one.',
  );
}

function clusterOf({ data }: ClusterInfo): { server: string; ca: string } {
  const { server, ca } = parseKubeconfig(data.kubeconfig ?? '', 'The ConfigMap cluster-info');
  if (!ca) throw failure('discovery', 'The ConfigMap cluster-info holds no CA.', 'Join with --discovery-file.');
  return { server, ca };
}

function trustedAmong(ca: string, pins: readonly string[]): string {
  const trusted = pins.length > 0 ? pinnedCertificates(ca, pins).join('') : ca;
  if (trusted) return trusted;
  throw failure(
    'ca-pin',
    "The cluster's CA matches no --discovery-token-ca-cert-hash: the hash is wrong, or this is not the cluster that you mean.",
    'Take the hash from "keelson token create --print-join-command" on a control plane.',
    { path: 'JoinConfiguration.discovery.bootstrapToken.caCertHashes' },
  );
}

async function isAccepted({ host, operation }: Asking, access: ApiAccess): Promise<boolean> {
  const api = new KubeClient(host, access, operation);
  return (await api.send('GET', '/api').finally(() => api.close())).status !== 401;
}

/** Nothing is believed, and the token is sent nowhere, until the signature or the pin has been checked. */
async function byToken(asking: Asking, given: NonNullable<Discovery['bootstrapToken']>): Promise<ClusterInfo> {
  const { token = '', apiServerEndpoint = '', caCertHashes = [] } = given;
  const server = `https://${apiServerEndpoint}`;
  const route = { server, proxy: proxyFor(server, await asking.host.environment()) };
  let firstSeen: number | undefined;

  async function signedInfo(): Promise<ClusterInfo | undefined> {
    const info = await fetchClusterInfo(asking, { ...route, tls: { rejectUnauthorized: false } });
    const ca = trustedAmong(clusterOf(info).ca, caCertHashes);
    const signature = info.data[signatureKey(token)];
    if (signature && verifyClusterInfo(info.data.kubeconfig ?? '', signature, token)) return info;
    const waited = performance.now() - (firstSeen ??= performance.now());
    if (waited < unknownTokenGraceMs) return undefined;
    const isPinned = caCertHashes.length > 0;
    const isHopeless = isPinned
      ? !(await isAccepted(asking, { ...route, tls: { ca }, token }))
      : waited > unsignedTokenGraceMs;
    if (isHopeless) throw unknownToken(token);
    if (performance.now() < asking.deadline) return undefined;
    const hint = 'Check that the token has the usage "signing", and that the controller manager is running.';
    throw failure('bootstrap-token', `Nothing has signed cluster-info for the token ${parseToken(token).id}.`, hint);
  }

  const signed = await until(signedInfo, asking.operation.signal, 200);
  if (caCertHashes.length === 0) return signed;
  // Anyone who holds the token can sign. Only the real cluster can serve the same text under the pinned CA.
  const confirmed = await fetchClusterInfo(asking, {
    ...route,
    tls: { ca: trustedAmong(clusterOf(signed).ca, caCertHashes) },
  });
  if (confirmed.data.kubeconfig === signed.data.kubeconfig) return confirmed;
  throw failure(
    'discovery',
    'cluster-info differs when it is read over a verified connection.',
    'Something may stand between this node and the cluster. Run this again.',
  );
}

async function download({ host, operation }: Asking, address: string): Promise<string> {
  const url = new URL(address);
  const client = new HttpClient(host, url.origin, {}, proxyFor(address, await host.environment()));
  const headers = url.username ? { authorization: basicLoginOf(url) } : undefined;
  const request = { path: url.pathname + url.search, headers, signal: operation.signal };
  const { status, bytes } = await client.send(request).finally(() => client.close());
  if (status === 200) return decodeSource(url.pathname, bytes).text;
  throw failure(
    'discovery',
    `${url.origin}${url.pathname} answered ${status}.`,
    'Give the URL that serves the discovery file itself.',
  );
}

async function byFile(asking: Asking, location: string, token: string | undefined): Promise<Discovered> {
  const path = location.startsWith('https://') ? undefined : asking.host.dialect.path(location);
  const text = await (path ? readKubeconfigText(asking.host, path) : download(asking, location));
  const fromFile = await apiAccessOf(asking.host, text, path);
  const { ca, cert } = fromFile.tls;
  if (typeof ca !== 'string' || caPins(ca).length === 0) {
    throw failure('discovery', 'The discovery file names no CA.', 'Give its cluster a certificate-authority-data.');
  }
  if (!token && !cert && !fromFile.token) {
    throw failure(
      'discovery',
      'The discovery file holds no credentials, and no token was given.',
      'Add --tls-bootstrap-token.',
    );
  }
  const access = token ? { ...fromFile, token, tls: { ...fromFile.tls, cert: undefined, key: undefined } } : fromFile;
  const api = new KubeClient(asking.host, access, asking.operation, asking.deadline - performance.now());
  await api
    .get('/api')
    .finally(() => api.close())
    .catch((error: unknown) => {
      throw token && hasStatus(error, 401) ? unknownToken(token) : error;
    });
  return { ca, access, clockOffset: 0, proxyUrl: parseKubeconfig(text, 'The discovery file').proxyUrl };
}

export async function discover(
  asking: Asking,
  { bootstrapToken = {}, file, tlsBootstrapToken }: Discovery,
): Promise<Discovered> {
  if (file?.kubeConfigPath) return byFile(asking, file.kubeConfigPath, tlsBootstrapToken);
  const info = await byToken(asking, bootstrapToken);
  const { server, ca } = clusterOf(info);
  const proxy = proxyFor(server, await asking.host.environment());
  return {
    ca,
    clockOffset: info.clockOffset,
    access: { server, proxy, tls: { ca }, token: tlsBootstrapToken || bootstrapToken.token },
  };
}
