import type { Finding } from '../../findings/finding.ts';
import { expiryOf, parseChain, validityFault } from '../../pki/certificate.ts';
import { layoutOf } from '../../platform/layout.ts';
import { error, warning } from '../check.ts';
import type { Installation } from './installation.ts';

const dayMs = 86_400_000;
const noticeDays = 30;
export const kubeconfigNames = ['admin', 'super-admin', 'controller-manager', 'scheduler', 'kubelet'];

function pemIn(file: string): string {
  const embedded = /client-certificate-data: *"?([\w+/=]+)/.exec(file)?.[1];
  return embedded ? Buffer.from(embedded, 'base64').toString() : file;
}

/** Judges the certificates that the node's components are really given, wherever they are kept. */
export async function* certificates(node: Installation): AsyncIterable<Finding> {
  const { host, facts, manifests, kubeletCertificate } = node;
  const layout = layoutOf(host.dialect);
  const named = [...manifests.values()].flatMap((manifest) => manifest.match(/(?<==)\/\S+\.(?:crt|pem)\b/g) ?? []);
  const paths = [
    ...new Set([...named, `${layout.defaultCertificatesDir}/ca.crt`].map((path) => host.dialect.path(path))),
    ...kubeconfigNames.map((name) => layout.kubeconfig(name)),
    kubeletCertificate,
  ];
  const files = await host.read(paths);
  const now = new Date(Date.now() + facts.clockOffset);
  for (const [index, path] of paths.entries()) {
    const [certificate] = parseChain(pemIn(files[index]?.toString() ?? '')) ?? [];
    if (!certificate) continue;
    const rotatesItself = path === kubeletCertificate;
    let hint = 'Run "keelson certs renew all".';
    if (certificate.ca) hint = 'A CA cannot be renewed in place: plan its rotation.';
    if (rotatesItself) hint = 'Run "keelson certs renew kubelet.conf"; on a worker, add --token with a new token.';
    const fault = validityFault(certificate, now);
    const days = Math.floor((expiryOf(certificate).getTime() - now.getTime()) / dayMs);
    if (fault) {
      yield error(
        'certificate-time',
        `The certificate in ${path} ${fault}.`,
        days < 0 ? hint : "Set the node's clock.",
      );
    } else if (days < noticeDays && !rotatesItself) {
      const when = days < 2 ? `at ${expiryOf(certificate).toISOString()}` : `in ${days} days`;
      yield warning('certificate-expiring', `The certificate in ${path} expires ${when}.`, hint);
    }
  }
}
