import type { ApiEndpoint } from '../config/spec.ts';
import type {
  BootstrapToken,
  Documents,
  InitConfiguration,
  JoinConfiguration,
  NodeRegistration,
} from '../config/types.ts';
import { completeToken, TOKEN_DEFAULTS } from '../render/bootstrap-token.ts';
import type { JoinDetails } from '../workflows/init/run.ts';
import type { Member } from './member.ts';

function registrationOf({ name, address, secondAddress }: Member, given: NodeRegistration = {}): NodeRegistration {
  const { kubeletExtraArgs = [] } = given;
  const nodeIp = { name: 'node-ip', value: [address, secondAddress ?? []].flat().join(',') };
  const hasOwnIp = kubeletExtraArgs.some((argument) => argument.name === nodeIp.name);
  return {
    ...given,
    name: given.name || name,
    kubeletExtraArgs: hasOwnIp ? kubeletExtraArgs : [nodeIp, ...kubeletExtraArgs],
  };
}

function endpointOf({ address }: Member, given: Partial<ApiEndpoint> = {}): Partial<ApiEndpoint> {
  return { ...given, advertiseAddress: given.advertiseAddress || address };
}

/** In a cluster with no workers, control planes take pods. */
function taintsAmong(members: readonly Member[]): Pick<NodeRegistration, 'taints'> {
  return members.some(({ role }) => role === 'worker') ? {} : { taints: [] };
}

/** It is only for the joins of the run that makes the cluster. */
export const JOINING_TOKEN: BootstrapToken = { ttl: '2h' };

/** A new cluster's hosts join with its first token. If the file's cannot let them in, a brief one goes before it. */
function withJoiningToken(given: BootstrapToken[]): BootstrapToken[] {
  const { usages, groups } = completeToken(given[0]);
  const letsNodesIn =
    TOKEN_DEFAULTS.usages.every((it) => usages?.includes(it)) &&
    TOKEN_DEFAULTS.groups.every((it) => groups?.includes(it));
  return given.length > 0 && letsNodesIn ? given : [JOINING_TOKEN, ...given];
}

export function initDocumentOf(member: Member, members: readonly Member[], documents: Documents): InitConfiguration {
  const given = member.documents?.init ?? documents.init;
  return {
    ...given,
    nodeRegistration: { ...taintsAmong(members), ...registrationOf(member, given?.nodeRegistration) },
    localAPIEndpoint: endpointOf(member, given?.localAPIEndpoint),
    bootstrapTokens: given?.bootstrapTokens && withJoiningToken(given.bootstrapTokens),
  };
}

/** A node that has joined needs no `details`. */
export function joinDocumentOf(
  member: Member,
  members: readonly Member[],
  documents: Documents,
  details?: JoinDetails,
): JoinConfiguration {
  const given = member.documents?.join ?? documents.join;
  const localAPIEndpoint = endpointOf(member, given?.controlPlane?.localAPIEndpoint);
  return {
    ...given,
    nodeRegistration: { ...taintsAmong(members), ...registrationOf(member, given?.nodeRegistration) },
    discovery: details && {
      bootstrapToken: {
        apiServerEndpoint: details.endpoint,
        token: details.tokens[0],
        caCertHashes: [...details.caCertHashes],
      },
    },
    controlPlane:
      member.role === 'control-plane' ? { localAPIEndpoint, certificateKey: details?.certificateKey } : undefined,
  };
}
