import type { Trees } from '../../config/document-types.ts';
import { childOf, placeOf, textOf, withChild, type MapNode } from '../../config/tree.ts';
import { failure } from '../../findings/errors.ts';
import { matchesVersion, parseVersion } from '../../releases/version.ts';

// A flag, a ClusterConfiguration and the node image may each name a release.

const field = 'kubernetesVersion';

/** Such as `1.33`, of a version or a label. */
export function minorIn({ cluster }: Trees): string | undefined {
  return /1\.\d+/.exec(textOf(childOf(cluster, field)) ?? '')?.[0];
}

/** Leaves the release to the image where the file has a label such as `stable`, or differs from what was `asked`. */
export function withSettledRelease(documents: Trees, asked: string | undefined, ofImage: string | undefined): Trees {
  const node = childOf(documents.cluster, field);
  if (!node) return documents;
  const [own = '', minor] = [textOf(node), minorIn(documents)];
  if (parseVersion(own) && (!asked || matchesVersion(own, asked))) return documents;
  if (!asked && minor && ofImage && !matchesVersion(ofImage, minor)) {
    const message = `"${own}" is not the release of the image, ${ofImage}.`;
    throw failure('kubernetes-version', message, 'Leave out the version or the image.', { place: placeOf(node) });
  }
  return { ...documents, cluster: withChild(documents.cluster as MapNode, [field], undefined) };
}
