import { until } from '../../clients/waiting.ts';
import { apiAccessOf, loadKubeconfig, readKubeconfigText } from '../../clients/api-access.ts';
import { hasStatus, KubeClient } from '../../clients/kubernetes.ts';
import { argumentValue } from '../../config/arguments.ts';
import { timeoutsOf } from '../../config/defaults.ts';
import { waitWatching } from '../../diagnose/wait.ts';
import { failure } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { controlService } from '../../hosts/run.ts';
import { expiryOf, parseChain } from '../../pki/certificate.ts';
import { parseToken } from '../../pki/token.ts';
import { layoutOf } from '../../platform/layout.ts';
import { buildKubeconfig } from '../../render/kubeconfig.ts';
import type { Changes } from '../changes.ts';
import { readKubeletFlags } from '../rollout/set-up.ts';
import { runtimeEndpointOf } from '../runtime-endpoint.ts';

const rule = 'certificate';
const tokenHint = 'Run "keelson token create" on a control plane, and use the token that it prints.';

/** The kubelet signs its own serving certificate once and never renews it, but makes another when it is gone. */
export async function dropExpiredServingCertificate(changes: Changes): Promise<boolean> {
  const { host } = changes;
  const given = argumentValue(await readKubeletFlags(host), 'cert-dir');
  const directory = given && host.dialect.isAbsolute(given) ? given : layoutOf(host.dialect).kubeletPkiDir;
  const paths = ['kubelet.crt', 'kubelet.key'].map((it) => host.dialect.path(directory, it));
  const [leaf] = parseChain((await host.read(paths.slice(0, 1)))[0]?.toString()) ?? [];
  if (!leaf || !/^CN=\S+-ca@\d+$/.test(leaf.issuer) || expiryOf(leaf) > new Date()) return false;
  await changes.act("remove the kubelet's expired serving certificate", () => host.remove(paths));
  return true;
}

/** The kubelet would try a dead token for ever, in silence. */
async function checkToken(host: Host, kubeconfig: string, operation: Operation): Promise<void> {
  const api = new KubeClient(host, await apiAccessOf(host, kubeconfig), operation);
  try {
    await api.get('/api');
  } catch (error) {
    throw hasStatus(error, 401)
      ? failure(rule, 'The cluster does not know this token, or it has expired.', tokenHint)
      : error;
  } finally {
    api.close();
  }
}

/** Has a kubelet whose certificate has expired ask the cluster for another, as it did when it joined. */
export async function bootstrapKubelet(
  changes: Changes,
  token: string,
  operation: Operation,
): Promise<Date | undefined> {
  const { host } = changes;
  const layout = layoutOf(host.dialect);
  const path = layout.kubeconfig('kubelet');
  const bootstrapPath = layout.kubeconfig('bootstrap-kubelet');
  parseToken(token);
  const { clusterName, server, ca, tlsServerName, proxyUrl, certFile } = await loadKubeconfig(
    host,
    await readKubeconfigText(host, path),
    path,
    { allowMissing: true },
  );
  // The kubelet's --cert-dir moves it.
  const rotated =
    certFile && host.dialect.isAbsolute(certFile) ? host.dialect.path(certFile) : layout.kubeletClientCurrent;
  const validUntil = async (): Promise<Date | undefined> => {
    const [leaf] = parseChain((await host.read([rotated]))[0]?.toString()) ?? [];
    return leaf && expiryOf(leaf) > new Date() ? expiryOf(leaf) : undefined;
  };
  const current = await validUntil();
  if (current) {
    throw failure(
      rule,
      `The kubelet's certificate is valid until ${current.toISOString()}.`,
      'Nothing needs doing: a running kubelet rotates it before then.',
    );
  }
  const content = buildKubeconfig({
    clusterName,
    server,
    ca,
    tlsServerName,
    proxyUrl,
    userName: 'tls-bootstrap-token-user',
    token,
  });
  await checkToken(host, content, operation);
  await dropExpiredServingCertificate(changes);
  await changes.files([{ path: bootstrapPath, content, mode: 0o600, secret: true }]);
  const ask = async (): Promise<void> => {
    const criSocket = await runtimeEndpointOf(host, operation.signal);
    const target = { host, criSocket, since: new Date(), components: [] };
    await controlService(host, 'restart', 'kubelet');
    const what = 'the kubelet\'s certificate, whose request "kubectl get csr" should show';
    await waitWatching(target, { what, timeoutMs: timeoutsOf(undefined).tlsBootstrap }, operation.signal, (signal) =>
      until(validUntil, signal, 200),
    );
  };
  try {
    await changes.act('restart the kubelet, to ask for a certificate', () =>
      asStep(operation.report, { step: 'kubelet', title: 'Ask the cluster for a certificate' }, ask),
    );
  } finally {
    await host.remove([bootstrapPath]);
  }
  return validUntil();
}
