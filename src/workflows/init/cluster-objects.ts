import type { V1Secret } from '@kubernetes/client-node';
import { pathOf } from '../../clients/api-paths.ts';
import type { KubeClient } from '../../clients/kubernetes.ts';
import { controlPlaneEndpointOf } from '../../config/endpoints.ts';
import { failure } from '../../findings/errors.ts';
import { caPins } from '../../pki/certificate.ts';
import { encryptSharedFiles, sharedFiles } from '../../pki/shared-certificates.ts';
import { generateToken, parseToken, signClusterInfo } from '../../pki/token.ts';
import type { ApiObject } from '../../render/artifact.ts';
import { tokenFromSecret, tokenSecret, type CompleteToken } from '../../render/bootstrap-token.ts';
import { buildKubeconfig } from '../../render/kubeconfig.ts';
import { bootstrapTokenRbac, kubeadmCertsRbac } from '../../render/objects/access.ts';
import { clusterInfoObjects } from '../../render/objects/cluster-info.ts';
import type { Changes } from '../changes.ts';
import { pkiPath } from '../node/credentials.ts';
import type { ControlPlaneRun } from '../node/run.ts';
import { isReady } from '../node/api-server.ts';
import type { InitRun, JoinDetails } from './run.ts';

type Uploading = Pick<ControlPlaneRun, 'api' | 'changes' | 'host' | 'cluster'>;

/** A dry run compares with the cluster if there is one, and otherwise with nothing. */
export async function comparedWith({
  api,
  changes,
}: Pick<Uploading, 'api' | 'changes'>): Promise<KubeClient | undefined> {
  if (!changes.dryRun) return api();
  return api()
    .then(async (client) => ((await isReady(client)) ? client : undefined))
    .catch(() => undefined);
}

export async function upload(
  run: Uploading,
  objects: readonly ApiObject[],
  adapt?: Parameters<Changes['objects']>[2],
): Promise<void> {
  await run.changes.objects(await comparedWith(run), objects, adapt);
}

async function readClusterCa(run: InitRun): Promise<string> {
  const path = pkiPath(run, 'ca.crt');
  const [ca] = await run.host.read([path]);
  if (!ca) throw failure('certificate', `${path} is missing.`, 'Run this on a control plane.');
  return ca.toString();
}

export async function joinDetailsOf(run: InitRun): Promise<JoinDetails> {
  return {
    endpoint: controlPlaneEndpointOf(run.cluster, run.endpoint).replace('https://', ''),
    caCertHashes: caPins(await readClusterCa(run)),
    tokens: run.tokens.map(({ token }) => token),
    certificateKey: run.certificateKey,
  };
}

/** `cluster-info` goes last and already signed: a node that sees it can join at once, with no wait for a controller. */
export async function uploadBootstrapTokens(run: InitRun): Promise<void> {
  const now = new Date();
  await upload(run, [...run.tokens.map((token) => tokenSecret(token, now)), ...bootstrapTokenRbac(run.cluster)]);
  const server = controlPlaneEndpointOf(run.cluster, run.endpoint);
  const kubeconfig = buildKubeconfig({ clusterName: '', server, ca: await readClusterCa(run) });
  const signatures = run.tokens
    .filter(({ usages }) => usages?.includes('signing'))
    .map(({ token }) => [parseToken(token).id, signClusterInfo(kubeconfig, token)] as const);
  await upload(run, clusterInfoObjects(kubeconfig, Object.fromEntries(signatures)));
}

/** The Secret belongs to a token that can do nothing but expire, and is collected with it after two hours. */
export async function uploadCertificates(run: Uploading, certificateKey: string): Promise<void> {
  const description = 'Its expiry removes the kubeadm-certs Secret';
  const timer = tokenSecret({ token: generateToken(), ttl: '2h', description }, new Date());
  const files = sharedFiles(run.cluster, run.host.dialect);
  const [contents] = await Promise.all([run.host.read(files.map(({ path }) => path)), upload(run, [timer])]);
  const missing = files.find(({ name }, index) => !contents[index] && !name.endsWith('ca.key'));
  if (missing)
    throw failure(
      'certificate',
      `${missing.path} is missing, so it cannot be uploaded.`,
      'Run this on a control plane.',
    );
  const uid = (await (await comparedWith(run))?.get<V1Secret>(pathOf(timer)))?.metadata?.uid ?? '';
  const owner = {
    apiVersion: 'v1',
    kind: 'Secret',
    name: timer.metadata.name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  const metadata = { name: 'kubeadm-certs', namespace: 'kube-system', ownerReferences: [owner] };
  const data = encryptSharedFiles(files, contents, certificateKey);
  await upload(run, [{ apiVersion: 'v1', kind: 'Secret', metadata, data }, ...kubeadmCertsRbac()]);
}

/** Those of the run's tokens that the cluster still honours. */
export async function liveTokens(run: InitRun): Promise<CompleteToken[]> {
  const api = await comparedWith(run);
  const now = new Date();
  const secrets = await Promise.all(
    run.tokens.map(async (token) => api?.get<V1Secret>(pathOf(tokenSecret(token, now)))),
  );
  const stored = secrets.flatMap((secret) => (secret && tokenFromSecret(secret)) ?? []);
  return stored.filter(({ expires }) => !expires || new Date(expires) > now);
}
