import type { EncryptionAlgorithm } from '../../config/types.ts';
import { failure } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { expiryOf, parseChain } from '../../pki/certificate.ts';
import { loadAuthority } from '../../pki/ensure.ts';
import { keyMaker, type KeyMaker } from '../../pki/keys.ts';
import { Changes } from '../changes.ts';
import { withNodeLock } from '../node-lock.ts';
import { warn } from '../warn.ts';
import { KUBELET_CONF, readInventory, type Credential, type Inventory } from './inventory.ts';
import { bootstrapKubelet, dropExpiredServingCertificate } from './kubelet.ts';
import { reissue, type Reissued, type Reissuing } from './reissue.ts';
import { restartHolders } from './restart.ts';
import { certificateSettings, type CertificateSettings, type SettingsSource } from './settings.ts';

export interface RenewOptions extends SettingsSource {
  /** One of `RENEWABLES`; without it, all. */
  readonly name?: string;
  /** Whether to restart what holds an old certificate. It does unless told otherwise. */
  readonly restart?: boolean;
  /** A bootstrap token, with which a kubelet that has no CA key at hand asks the cluster for a certificate. */
  readonly token?: string;
  readonly dryRun?: boolean;
}

export interface Renewal {
  readonly name: string;
  readonly title: string;
  readonly outcome: 'renewed' | 'missing' | 'external-ca';
  readonly expirationDate?: string;
}

export interface RenewResult {
  readonly certificates: Renewal[];
  readonly restarted: string[];
}

const rule = 'certificate';

function hasExpired({ chain }: Credential): boolean {
  return chain !== undefined && expiryOf(chain[0]) < new Date();
}

async function renewOne(
  credential: Credential,
  { authorities }: Inventory,
  reissuing: Reissuing,
): Promise<Reissued | Renewal['outcome']> {
  const found = authorities.get(credential.authority) ?? {};
  if (!credential.chain) return 'missing';
  if (found.cert !== undefined && found.key === undefined) return 'external-ca';
  return reissue(credential, credential.chain[0], loadAuthority(credential.authority, found, reissuing.now), reissuing);
}

function refuseIdleRun(renewals: readonly Renewal[], certificatesDir: string): never {
  if (renewals.some((it) => it.name === KUBELET_CONF && it.outcome === 'external-ca')) {
    const hint =
      'Run "keelson token create" on a control plane, then here "keelson certs renew kubelet.conf --token TOKEN".';
    throw failure(rule, "This node has no CA key to sign the kubelet's certificate with.", hint);
  }
  if (renewals.some((it) => it.outcome === 'external-ca')) {
    const hint = 'Have your CA issue it. "keelson certs generate-csr" writes the requests.';
    throw failure(rule, `Nothing was renewed: the CA's key is not in ${certificatesDir}, so the CA is external.`, hint);
  }
  throw failure(
    rule,
    'Nothing was renewed: this node has no such certificate.',
    'Run this on a control plane, or pass --cert-dir.',
  );
}

/** Everything is signed before anything is written, so that a fault in one CA changes nothing. */
async function signAll(
  host: Host,
  credentials: readonly Credential[],
  inventory: Inventory,
  { cluster }: CertificateSettings,
): Promise<{ it: Credential; made: Reissued | Renewal['outcome'] }[]> {
  const makers = new Map<EncryptionAlgorithm, KeyMaker>();
  const keysOf = (algorithm: EncryptionAlgorithm): KeyMaker => makers.getOrInsertComputed(algorithm, keyMaker);
  const reissuing = { dialect: host.dialect, cluster, keysOf, now: new Date() };
  return Promise.all(credentials.map(async (it) => ({ it, made: await renewOne(it, inventory, reissuing) })));
}

async function install(changes: Changes, reissued: readonly Reissued[]): Promise<void> {
  await changes.files(reissued.flatMap((it) => it.files));
  for (const { link } of reissued) {
    if (link)
      await changes.act(`point ${link.path} at ${link.target}`, () => changes.host.link(link.path, link.target));
  }
}

/** For a node on which nothing runs yet. */
export async function renewExpired(
  changes: Changes,
  settings: CertificateSettings,
  operation: Operation,
): Promise<void> {
  const inventory = await readInventory(changes.host, settings);
  for (const { it, made } of await signAll(
    changes.host,
    inventory.credentials.filter(hasExpired),
    inventory,
    settings,
  )) {
    const hint = 'Have your CA issue another, and put it in its place.';
    if (typeof made === 'string') warn(operation, rule, `The certificate in ${it.path} has expired.`, hint);
    else await install(changes, [made]);
  }
  await dropExpiredServingCertificate(changes);
}

async function renewFromAuthorities(
  changes: Changes,
  options: RenewOptions,
  operation: Operation,
): Promise<RenewResult> {
  const { host } = changes;
  const settings = await certificateSettings(host, options, operation);
  const inventory = await readInventory(host, settings, options.name);
  // Among all, the kubelet's counts only once the kubelet can no longer rotate it.
  const credentials = inventory.credentials.filter((it) => it.name !== KUBELET_CONF || options.name || hasExpired(it));
  const outcomes = await asStep(operation.report, { step: 'renew', title: 'Issue new certificates' }, () =>
    signAll(host, credentials, inventory, settings),
  );
  const certificates = outcomes.map(({ it: { name, title }, made }): Renewal => {
    if (typeof made === 'string') return { name, title, outcome: made };
    const chain = parseChain(made.cert);
    return { name, title, outcome: 'renewed', expirationDate: chain && expiryOf(chain[0]).toISOString() };
  });
  const reissued = outcomes.flatMap(({ made }) => (typeof made === 'string' ? [] : made));
  // Scripts renew each name in turn, whether or not this node has it.
  if (reissued.length === 0 && (!options.name || options.name === KUBELET_CONF))
    refuseIdleRun(certificates, settings.certificatesDir);

  await install(changes, reissued);
  const kubeletRenewed = reissued.some((it) => it.credential.name === KUBELET_CONF);
  const servingDropped = (kubeletRenewed || !options.name) && (await dropExpiredServingCertificate(changes));
  if (options.restart === false) {
    warn(
      operation,
      rule,
      'Nothing was restarted, so running components may hold the old certificates.',
      'Restart them before those expire.',
    );
    return { certificates, restarted: [] };
  }
  return {
    certificates,
    restarted: await restartHolders(changes, reissued, kubeletRenewed || servingDropped, operation),
  };
}

/** Renews certificates from the CAs on the node, with or without a working cluster. */
export function renewCertificates(host: Host, options: RenewOptions, operation: Operation): Promise<RenewResult> {
  const changes = new Changes(host, operation.report, options.dryRun);
  return withNodeLock(changes.host, async () => {
    if (options.token === undefined) return renewFromAuthorities(changes, options, operation);
    const expiry = await bootstrapKubelet(changes, options.token, operation);
    const renewal = { name: KUBELET_CONF, title: "the kubelet's certificate", expirationDate: expiry?.toISOString() };
    return { certificates: [{ ...renewal, outcome: 'renewed' }], restarted: ['kubelet'] };
  });
}
