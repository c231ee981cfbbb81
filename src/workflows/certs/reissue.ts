import type { X509Certificate } from 'node:crypto';
import type { ClusterConfiguration, EncryptionAlgorithm } from '../../config/types.ts';
import { identityOf, parseChain, type Identity } from '../../pki/certificate.ts';
import { wantedCertificate } from '../../pki/certificates.ts';
import { signLeaf, type Authority } from '../../pki/ensure.ts';
import type { KeyMaker } from '../../pki/keys.ts';
import { lifetimeMs } from '../../pki/lifetime.ts';
import type { Dialect, NodePath } from '../../platform/dialect.ts';
import { layoutOf } from '../../platform/layout.ts';
import type { FileArtifact } from '../../render/artifact.ts';
import { editKubeconfig } from '../../render/kubeconfig.ts';
import type { Credential } from './inventory.ts';
import { certificateSpecOf } from './settings.ts';

export interface Reissued {
  readonly credential: Credential;
  readonly cert: string;
  readonly key: string;
  readonly files: readonly FileArtifact[];
  /** To point at the new file once that is written. */
  readonly link?: { readonly path: NodePath; readonly target: NodePath };
}

export interface Reissuing {
  readonly dialect: Dialect;
  readonly cluster: ClusterConfiguration | undefined;
  readonly keysOf: (algorithm: EncryptionAlgorithm) => KeyMaker;
  readonly now: Date;
}

function algorithmOf({ publicKey }: X509Certificate): EncryptionAlgorithm {
  const { modulusLength, namedCurve } = publicKey.asymmetricKeyDetails ?? {};
  if (modulusLength === undefined) return namedCurve === 'prime256v1' ? 'ECDSA-P256' : 'ECDSA-P384';
  return modulusLength > 3072 ? 'RSA-4096' : modulusLength > 2048 ? 'RSA-3072' : 'RSA-2048';
}

/** The old certificate's, with any names that the configuration has gained since. */
function identityFor({ kind }: Credential, old: X509Certificate, cluster: ClusterConfiguration | undefined): Identity {
  const identity = identityOf(old);
  if (!kind || !cluster) return identity;
  const noNode = { nodeName: '', endpoint: { advertiseAddress: '', bindPort: 0 } };
  const { dnsNames, ipAddresses } = wantedCertificate(kind, { cluster: certificateSpecOf(cluster), ...noNode });
  return {
    ...identity,
    dnsNames: [...new Set([...identity.dnsNames, ...dnsNames.filter(Boolean)])],
    ipAddresses: [...identity.ipAddresses, ...ipAddresses.filter((it) => !old.checkIP(it))],
  };
}

const secretFile = (path: NodePath, content: string): FileArtifact => ({ path, content, mode: 0o600, secret: true });

function pair(certPath: NodePath, keyPath: NodePath, cert: string, key: string): FileArtifact[] {
  if (certPath === keyPath) return [secretFile(certPath, cert + key)];
  // A certificate is no secret, but a diff of one says nothing.
  return [secretFile(keyPath, key), { ...secretFile(certPath, cert), mode: 0o644 }];
}

/** Puts the new certificate and key wherever the old ones were. */
function placed(
  credential: Credential,
  ca: Authority,
  cert: string,
  key: string,
  { dialect, now }: Reissuing,
): Pick<Reissued, 'files' | 'link'> {
  const { path, kubeconfig } = credential;
  if (!kubeconfig) return { files: pair(path, dialect.path(path.replace(/\.crt$/, '.key')), cert, key) };
  const { certFile, keyFile } = kubeconfig.config;
  const { kubeletClientCurrent } = layoutOf(dialect);
  // After a change of CA, the kubeconfig must come to trust the new one.
  const trusts = parseChain(kubeconfig.config.ca)?.some((it) => it.raw.equals(ca.chain[0].raw)) ?? true;
  const trust = trusts || kubeconfig.config.caFile ? {} : { ca: ca.chain[0].toString() + kubeconfig.config.ca };
  const edited = (change: object): FileArtifact =>
    secretFile(path, editKubeconfig(kubeconfig.text, path, { ...trust, ...change }));
  if (!certFile || !keyFile) return { files: [edited({ cert, key })] };
  const own = 'ca' in trust ? [edited({})] : [];
  const resolve = (file: string): NodePath =>
    dialect.isAbsolute(file) ? dialect.path(file) : dialect.path(dialect.parent(path), file);
  const current = resolve(certFile);
  if (dialect.baseName(current) !== dialect.baseName(kubeletClientCurrent))
    return { files: [...pair(current, resolve(keyFile), cert, key), ...own] };
  // The kubelet refuses to rotate unless its current file is a link to a dated one.
  const target = dialect.path(
    dialect.parent(current),
    `kubelet-client-${now.toISOString().slice(0, 19).replace(/[T:]/g, '-')}.pem`,
  );
  return { files: [secretFile(target, cert + key), ...own], link: { path: current, target } };
}

/** A new key and certificate in the likeness of `old`. Nothing is written yet. */
export async function reissue(
  credential: Credential,
  old: X509Certificate,
  ca: Authority,
  reissuing: Reissuing,
): Promise<Reissued> {
  const { cluster, keysOf, now } = reissuing;
  const validityMs = lifetimeMs(certificateSpecOf(cluster).certificateValidityPeriod, 'certificateValidityPeriod');
  const wanted = { ...identityFor(credential, old, cluster), validityMs };
  const keys = keysOf(cluster?.encryptionAlgorithm ?? algorithmOf(old));
  const { cert, key } = await signLeaf(wanted, () => keys.key(credential.name), ca, now, `${credential.name} is due`);
  return { credential, cert, key, ...placed(credential, ca, cert, key, reissuing) };
}
