import type { V1CertificateSigningRequest } from '@kubernetes/client-node';
import { loadKubeconfig } from '../../clients/api-access.ts';
import { selecting } from '../../clients/api-paths.ts';
import { localApiUrlOf } from '../../config/endpoints.ts';
import { failure, KeelsonError } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import { identityOf, parseChain, validityFault, type Identity } from '../../pki/certificate.ts';
import { keyMaker } from '../../pki/keys.ts';
import { gateEnabled } from '../../releases/release.ts';
import { buildKubeconfig, editKubeconfig } from '../../render/kubeconfig.ts';
import { installKubeletCertificate } from '../node/kubelet.ts';
import { warn } from '../warn.ts';
import type { ControlPlaneJoinRun, JoinRun } from './run.ts';

const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const quietMs = 10_000;

function issuedIn([request]: V1CertificateSigningRequest[]): string | undefined {
  const { conditions, certificate } = request?.status ?? {};
  const refusal = conditions?.find(({ type }) => type === 'Denied' || type === 'Failed');
  if (!refusal) return certificate && Buffer.from(certificate, 'base64').toString();
  const message = `The cluster refused this node's certificate request ${request?.metadata?.name}.`;
  throw failure('tls-bootstrap', message, 'Ask whoever approves requests there.', {
    evidence: [`${refusal.reason}: ${refusal.message ?? ''}`],
  });
}

async function requestCertificate(
  run: JoinRun,
  identity: Identity,
  operation: Operation,
): Promise<{ cert: string; key: string }> {
  const [key, { signingRequest }] = await Promise.all([
    keyMaker('ECDSA-P256').key('kubelet'),
    import('../../pki/issue.ts'),
  ]);
  const { metadata } = await run.bootstrapApi.create<V1CertificateSigningRequest>(requests, {
    metadata: { generateName: 'csr-' },
    spec: {
      request: Buffer.from(await signingRequest(identity, key)).toString('base64'),
      signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
      usages: ['digital signature', 'client auth'],
    },
  });
  const message = `The cluster has not signed this node's certificate request ${metadata?.name}.`;
  const hint = `Check the controller manager. With an external CA or no automatic approval, it takes a signer or "kubectl certificate approve ${metadata?.name}".`;
  const late = new AbortController();
  const timers = [
    setTimeout(() => warn(operation, 'tls-bootstrap', message, `${hint} Still waiting.`), quietMs),
    setTimeout(() => late.abort(failure('tls-bootstrap', message, hint)), run.timeouts.tlsBootstrap),
  ];
  try {
    const watched = selecting(requests, { fieldSelector: `metadata.name=${metadata?.name}` });
    return {
      key,
      cert: await run.bootstrapApi.watchUntil(watched, issuedIn, AbortSignal.any([operation.signal, late.signal])),
    };
  } catch (error) {
    late.signal.throwIfAborted();
    throw error;
  } finally {
    timers.forEach(clearTimeout);
  }
}

/** `kubelet.conf`, if it already holds a good certificate for this node. */
async function usableKubeconfig({ host, layout }: JoinRun, identity: Identity): Promise<string | undefined> {
  const path = layout.kubeconfig('kubelet');
  const text = (await host.read([path]))[0]?.toString();
  if (!text) return undefined;
  const config = await loadKubeconfig(host, text, path).catch((error: unknown) => {
    if (!(error instanceof KeelsonError)) throw error;
  });
  const [leaf] = parseChain(config?.cert) ?? [];
  return leaf && identityOf(leaf).commonName === identity.commonName && !validityFault(leaf, new Date())
    ? text
    : undefined;
}

/**
 * Makes the request that a kubelet would make, before the kubelet starts. The token then never touches the node's
 * disk, and the kubelet does not begin by being refused and backing off.
 */
export async function bootstrapKubelet(run: JoinRun | ControlPlaneJoinRun, operation: Operation): Promise<void> {
  const { changes, discovered, layout, node } = run;
  const identity: Identity = {
    commonName: `system:node:${node.name}`,
    organizations: ['system:nodes'],
    usages: ['client'],
    dnsNames: [],
    ipAddresses: [],
  };
  const usesOwnServer = 'endpoint' in run && gateEnabled(run.cluster, 'ControlPlaneKubeletLocalMode');
  const server = usesOwnServer ? localApiUrlOf(run.endpoint) : discovered.access.server;
  const path = layout.kubeconfig('kubelet');
  const existing = await usableKubeconfig(run, identity);
  if (existing) {
    await changes.files([{ path, content: editKubeconfig(existing, path, { server }), mode: 0o600, secret: true }]);
    return;
  }
  await changes.act(`request the kubelet's certificate and write ${path}`, async () => {
    const tlsServerName = usesOwnServer ? undefined : discovered.access.tls.servername;
    const kubeconfig = buildKubeconfig({
      clusterName: 'default-cluster',
      userName: 'default-auth',
      server,
      tlsServerName,
      proxyUrl: usesOwnServer ? undefined : discovered.proxyUrl,
      ca: discovered.ca,
    });
    await installKubeletCertificate(run, kubeconfig, await requestCertificate(run, identity, operation));
  });
}
