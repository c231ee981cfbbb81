import type { ApiEndpoint } from '../config/spec.ts';
import type { Documents, InitConfiguration, JoinConfiguration, NodeRegistration } from '../config/types.ts';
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

export function initDocumentOf(member: Member, members: readonly Member[], documents: Documents): InitConfiguration {
  const given = member.documents?.init ?? documents.init;
  return {
    ...given,
    nodeRegistration: { ...taintsAmong(members), ...registrationOf(member, given?.nodeRegistration) },
    localAPIEndpoint: endpointOf(member, given?.localAPIEndpoint),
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
