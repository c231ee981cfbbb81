import { redact } from '../diagnose/redact.ts';
import type { Operation } from '../findings/progress.ts';
import { publishedNodeImage } from '../images/published.ts';
import { mayPull } from '../images/pull.ts';
import { contextNameOf } from './names.ts';
import { checkRelease, type BootImage } from './node-image.ts';
import { blueprintOf, founderOf, type NodeBlueprint } from './plan/blueprint.ts';
import { patchedContainerdConfig } from './plan/containerd.ts';
import { rehearse, shownConfig } from './plan/rehearsal.ts';
import type { ClusterRequest } from './plan/request.ts';
import { withChild, type MapNode } from '../config/tree.ts';
import { forNewCluster } from './start.ts';

export interface ClusterPlan {
  readonly name: string;
  readonly context: string;
  readonly kubernetesVersion: string;
  /** Each `config` is YAML, with secrets hidden and addresses imagined. */
  readonly nodes: readonly (NodeBlueprint & { readonly config: string })[];
  /** What the merge patches set. JSON 6902 patches need the image's own config to apply to. */
  readonly containerd: string;
}

const versionIn = (image = ''): string | undefined => /:(v1\.\d\d\.\d+)[^/]*$/.exec(image)?.[1];

/** keelson's own image is booted where it is named, or where kind's cannot be pulled. */
function flavourOf(named: string | undefined, published: string | undefined): BootImage['flavour'] {
  const isKinds = named ? !named.startsWith('keelson.local/') : published && mayPull(published);
  return isKinds ? 'kind' : 'keelson';
}

/** What `startCluster` would make. It asks nothing of the machine, so the release is read from the image's tag. */
export function planCluster(given: ClusterRequest, { report }: Operation): ClusterPlan {
  const draft = blueprintOf(given);
  const [{ image }, request] = [founderOf(draft.nodes), forNewCluster(given, draft)];
  const { kubernetesVersion: asked, driver = 'DRIVER' } = request.settings;
  const kubernetesVersion = versionIn(image) ?? versionIn(publishedNodeImage(asked)) ?? `${asked}.0`;
  if (image && versionIn(image)) checkRelease({ name: image, kubernetesVersion }, asked);
  const blueprint = blueprintOf(request, kubernetesVersion);
  const { name, asKind, kindTree, warnings } = blueprint;
  const flavour = flavourOf(image, publishedNodeImage(asked));
  const { plans } = rehearse(blueprint, { driver, image: { flavour, kubernetesVersion } });
  const merges = kindTree && withChild(kindTree as MapNode, ['containerdConfigPatchesJSON6902'], undefined);
  const containerd = redact(patchedContainerdConfig('version = 2', merges).replace(/^version = 2\s*/, ''));
  for (const finding of warnings) report({ type: 'finding', finding });
  const nodes = blueprint.nodes.flatMap((node) =>
    plans.filter(({ member }) => member.name === node.name).map((plan) => ({ ...node, config: shownConfig(plan) })),
  );
  return { name, context: contextNameOf(name, asKind), kubernetesVersion, nodes, containerd };
}
