import type { CheckOptions } from '../../../check/check.ts';
import { loadConfig, type LoadedConfig } from '../../../check/load.ts';
import type { Documents, InitConfiguration, JoinConfiguration, NodeRegistration } from '../../../config/types.ts';
import type { Source } from '../../../findings/finding.ts';
import type { FlagValues } from '../../command.ts';
import { gatesIn, usageError } from '../../parse.ts';
import type { AnyInitFlags, AnyJoinFlags } from './flags.ts';

/** Without what no flag set, so that the file's values show through. */
function given<T extends object>(value: T): T | undefined {
  const entries = Object.entries(value).filter(([, field]) => field !== undefined && field !== '');
  return entries.length > 0 ? (Object.fromEntries(entries) as T) : undefined;
}

type NodeFlagValues = FlagValues<AnyInitFlags> | FlagValues<AnyJoinFlags>;

function common(
  flags: NodeFlagValues,
): Pick<InitConfiguration, 'nodeRegistration' | 'patches' | 'dryRun' | 'skipPhases'> {
  return {
    nodeRegistration: given({ name: flags['node-name'], criSocket: flags['cri-socket'] }),
    patches: given({ directory: flags.patches }),
    dryRun: flags['dry-run'],
    skipPhases: flags['skip-phases'],
  };
}

function controlPlaneOf(flags: NodeFlagValues): Pick<InitConfiguration, 'localAPIEndpoint' | 'certificateKey'> {
  const localAPIEndpoint = given({
    advertiseAddress: flags['apiserver-advertise-address'],
    bindPort: flags['apiserver-bind-port'],
  });
  return { localAPIEndpoint, certificateKey: flags['certificate-key'] };
}

export function initOverrides(flags: FlagValues<AnyInitFlags>): Documents {
  const token = given({ token: flags.token, ttl: flags['token-ttl'] });
  return {
    init: given({ ...common(flags), ...controlPlaneOf(flags), bootstrapTokens: token && [token] }),
    cluster: given({
      kubernetesVersion: flags['kubernetes-version'],
      controlPlaneEndpoint: flags['control-plane-endpoint'],
      apiServer: given({ certSANs: flags['apiserver-cert-extra-sans'] }),
      networking: given({
        podSubnet: flags['pod-network-cidr'],
        serviceSubnet: flags['service-cidr'],
        dnsDomain: flags['service-dns-domain'],
      }),
      imageRepository: flags['image-repository'],
      certificatesDir: flags['cert-dir'],
      featureGates: flags['feature-gates'] && gatesIn(flags['feature-gates']),
    }),
  };
}

function joinOverrides(flags: FlagValues<AnyJoinFlags>, apiServerEndpoint: string | undefined): Documents {
  const file = given({ kubeConfigPath: flags['discovery-file'] });
  const bootstrapToken = given({
    apiServerEndpoint,
    token: flags['discovery-token'] ?? (file ? undefined : flags.token),
    caCertHashes: flags['discovery-token-ca-cert-hash'],
    unsafeSkipCAVerification: flags['discovery-token-unsafe-skip-ca-verification'],
  });
  const controlPlane = given(controlPlaneOf(flags));
  const join: JoinConfiguration = {
    ...common(flags),
    discovery: given({ file, bootstrapToken, tlsBootstrapToken: flags['tls-bootstrap-token'] ?? flags.token }),
    controlPlane: controlPlane ?? (flags['control-plane'] ? {} : undefined),
  };
  return { join: given(join) ?? (flags.config ? undefined : {}) };
}

/** Only `--control-plane` or the file makes a node a control plane, and no other flag does so in passing. */
function refuseUnclearRole(flags: FlagValues<AnyJoinFlags>, isPlaneInFile: boolean): void {
  const asked = flags['control-plane'];
  if (asked === false && isPlaneInFile)
    throw usageError("--control-plane=false contradicts the file's controlPlane.", 'Remove one of the two.');
  if (asked || isPlaneInFile || !given(controlPlaneOf(flags))) return;
  throw usageError(
    '--certificate-key and the --apiserver flags are for a control plane, and would be ignored on a worker.',
    'Add --control-plane, or leave them out.',
  );
}

interface JoinContext extends Pick<CheckOptions, 'kubernetesVersion' | 'os'> {
  readonly isPhase?: boolean;
}

/** `join`'s file, with the command line over it. */
export function loadJoin(
  source: Source | undefined,
  flags: FlagValues<AnyJoinFlags>,
  apiServerEndpoint: string | undefined,
  { isPhase, ...node }: JoinContext,
): LoadedConfig {
  const overrides = joinOverrides(flags, apiServerEndpoint);
  // Later phases find the cluster through the files that the earlier ones wrote.
  const silenced = isPhase && !overrides.join?.discovery ? ['discovery'] : [];
  const loaded = loadConfig(source, { ...node, reader: 'join', overrides, silenced });
  refuseUnclearRole(flags, loaded.locate('JoinConfiguration.controlPlane') !== undefined);
  return loaded;
}

/** Unlike other flags, this one adds to the file's list. */
export function alsoIgnoring<T extends { nodeRegistration?: NodeRegistration }>(
  document: T | undefined,
  checks: readonly string[] = [],
): Partial<T> {
  const { nodeRegistration } = document ?? {};
  const ignorePreflightErrors = [...(nodeRegistration?.ignorePreflightErrors ?? []), ...checks];
  return { ...document, nodeRegistration: { ...nodeRegistration, ignorePreflightErrors } } as Partial<T>;
}
