import type { V1APIResourceList, V1ConfigMap } from '@kubernetes/client-node';
import { systemPath } from '../../clients/api-paths.ts';
import { hasStatus, type KubeClient } from '../../clients/kubernetes.ts';
import { retrying } from '../../clients/waiting.ts';
import { originOf } from '../../config/source.ts';
import { childOf, itemsOf, placeOf, textOf, valueOf, type Node } from '../../config/tree.ts';
import { parseYaml } from '../../config/yaml/parse.ts';
import { failure, KeelsonError } from '../../findings/errors.ts';
import type { Place, Source } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import type { ApiObject } from '../../render/artifact.ts';
import { digestOf } from '../../workflows/node/record.ts';

interface Manifest {
  readonly object: ApiObject;
  readonly place: Place | undefined;
}

export interface Manifests {
  readonly all: readonly Manifest[];
  readonly digest: string;
}

const memo = { name: 'keelson-fleet', key: 'manifests-v1' };
const foundations = ['Namespace', 'CustomResourceDefinition'];
const newKindPatienceMs = 10_000;

function manifestsIn(node: Node): Manifest[] {
  if (textOf(childOf(node, 'kind'))?.endsWith('List') && childOf(node, 'items'))
    return itemsOf(childOf(node, 'items')).flatMap(manifestsIn);
  const place = placeOf(node);
  const missing = [['apiVersion'], ['kind'], ['metadata', 'name']].find((path) => !textOf(childOf(node, ...path)));
  if (missing) throw failure('manifest', `This object has no ${missing.join('.')}.`, 'Add it.', { place });
  return [{ object: valueOf(node) as ApiObject, place }];
}

export function parseManifests(sources: readonly Source[]): Manifests {
  const found = sources.flatMap((source) => {
    const { documents, findings } = parseYaml(originOf(source));
    if (findings.length > 0) throw new KeelsonError(findings);
    if (documents.length === 0)
      throw failure('manifest', `${source.name} holds no objects.`, 'Fetch it again, or take it out of manifests.');
    return documents.flatMap(manifestsIn);
  });
  const rank = ({ object }: Manifest): number => (foundations.includes(object.kind) ? 0 : 1);
  const all = found.sort((a, b) => rank(a) - rank(b));
  return { all, digest: digestOf(JSON.stringify(all.map(({ object }) => object))) };
}

/** The digest of the manifests that were last applied whole. */
export async function appliedManifests(api: KubeClient): Promise<string | undefined> {
  return (await api.get<V1ConfigMap>(systemPath('ConfigMap', memo.name)))?.data?.[memo.key];
}

function serverSideApply(api: KubeClient, path: string, object: object): Promise<unknown> {
  return api.patch(`${path}?fieldManager=keelson&force=true&fieldValidation=Strict`, object, 'apply');
}

function noteApplied(api: KubeClient, digest: string): Promise<unknown> {
  const record = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: memo.name }, data: { [memo.key]: digest } };
  return serverSideApply(api, systemPath('ConfigMap', memo.name), record);
}

export async function applyManifests(api: KubeClient, { all, digest }: Manifests, operation: Operation): Promise<void> {
  const served = new Map<string, V1APIResourceList | undefined>();
  const unknownKind = failure('manifest', 'The cluster does not know this kind.', 'Add its CustomResourceDefinition.');

  async function apply({ apiVersion, kind, metadata, ...rest }: ApiObject): Promise<void> {
    const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${encodeURI(apiVersion)}`;
    const find = (): V1APIResourceList['resources'][number] | undefined =>
      served.get(group)?.resources.find((it) => it.kind === kind && !it.name.includes('/'));
    if (!find()) served.set(group, await api.get<V1APIResourceList>(group));
    const resource = find();
    if (!resource) throw unknownKind;
    const namespace = resource.namespaced ? metadata.namespace || 'default' : undefined;
    const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
    const path = `${group}${scope}/${resource.name}/${encodeURIComponent(metadata.name)}`;
    await serverSideApply(api, path, { apiVersion, kind, metadata: { ...metadata, namespace }, ...rest });
    operation.report({ type: 'change', description: `apply ${kind} ${metadata.name}` });
  }

  // A new kind takes a moment to be served, and a new namespace to get its account.
  const passes = (error: unknown): boolean => error === unknownKind || hasStatus(error, 403, 404);
  // If this fails halfway, going back to the earlier manifests must apply them again.
  await noteApplied(api, '');
  for (const { object, place } of all) {
    await retrying(() => apply(object), passes, newKindPatienceMs, operation.signal).catch((error: unknown) => {
      if (!(error instanceof KeelsonError)) throw error;
      // The lines of a Secret would be shown around the place.
      const at = object.kind === 'Secret' ? undefined : place;
      const message = `${object.kind} ${object.metadata.name} was not applied. ${error.message}`;
      throw failure('manifest', message, `Mend ${place?.source.name}, and run this again.`, { place: at });
    });
  }
  await noteApplied(api, digest);
}
