import { failure, KeelsonError } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import { canBuild } from '../images/debian.ts';
import { ensureHaproxyImage } from '../images/haproxy.ts';
import { metadataPath } from '../images/node-files.ts';
import { ensureNodeImage, findNodeImage, type NodeImageMetadata } from '../images/node-image.ts';
import { publishedHaproxy, publishedNodeImage } from '../images/published.ts';
import { checkReference, mayPull } from '../images/pull.ts';
import { matchesVersion } from '../releases/version.ts';
import type { BuiltImage } from './driver.ts';
import { drivers } from './drivers.ts';
import { kindMarker } from './node-boot.ts';
import type { DriverName, StoredImage } from './state.ts';

export interface ImageRequest {
  /** Of a kindest/node image, or of one of ours. */
  readonly reference?: string;
  readonly kubernetesVersion?: string;
}

/** An image that a driver can boot, and what a cluster on it must know. */
export interface BootImage extends StoredImage, Partial<Pick<NodeImageMetadata, 'etcdImageTag' | 'dnsImageTag'>> {
  readonly flavour: 'keelson' | 'kind';
  readonly kubernetesVersion: string;
  readonly containerdConfig: string;
  readonly cniManifest?: string;
  readonly storageManifest?: string;
}

/** The published image if it is here or can be pulled, and else one built from packages. */
async function usualImage(
  driver: DriverName,
  published: string | undefined,
  build: () => Promise<BuiltImage>,
  operation: Operation,
): Promise<StoredImage> {
  const { images } = drivers[driver];
  try {
    const image =
      published &&
      ((await images.find(published)) ?? (mayPull(published) && (await images.pull(published, operation))));
    if (image) return image;
  } catch (error) {
    if (!(error instanceof KeelsonError) || !canBuild()) throw error;
    for (const finding of error.findings) {
      const hint =
        'keelson uses an image built from packages instead. With KEELSON_OFFLINE=1 it does so without asking.';
      operation.report({ type: 'finding', finding: { ...finding, severity: 'warning', hint } });
    }
  }
  return images.adopt(await build(), operation);
}

async function describe(driver: DriverName, image: StoredImage): Promise<BootImage> {
  const manifests = ['cni', 'storage'].map((it) => `/kind/manifests/default-${it}.yaml`);
  const paths = [metadataPath, kindMarker, '/etc/containerd/config.toml', ...manifests];
  const [metadata, kindVersion, containerdConfig = '', cni, storage] = await drivers[driver].images.read(image, paths);
  const common = { ...image, containerdConfig, cniManifest: cni || undefined, storageManifest: storage || undefined };
  const { kubernetesVersion, etcdImageTag, dnsImageTag } = JSON.parse(metadata || '{}') as Partial<NodeImageMetadata>;
  const tags = { ...common, etcdImageTag, dnsImageTag };
  if (kindVersion) return { ...tags, flavour: 'kind', kubernetesVersion: kindVersion.trim() };
  if (kubernetesVersion) return { ...tags, flavour: 'keelson', kubernetesVersion };
  const hint = 'Use a kindest/node image, or one from "keelson build node-image".';
  throw failure(
    'node-image',
    `${image.name} is not a node image: it has no ${kindMarker} and no ${metadataPath}.`,
    hint,
  );
}

async function namedImage(driver: DriverName, reference: string, operation: Operation): Promise<StoredImage> {
  const { images } = drivers[driver];
  checkReference(reference);
  const found = await images.find(reference);
  if (found) return found;
  const ours = await findNodeImage(reference, operation);
  return ours ? images.adopt(ours, operation) : images.pull(reference, operation);
}

/** Finds, pulls or builds a node image. */
export async function prepareImage(
  driver: DriverName,
  request: ImageRequest,
  operation: Operation,
): Promise<BootImage> {
  const { reference, kubernetesVersion } = request;
  const build = (): Promise<BuiltImage> => ensureNodeImage({ kubernetesVersion }, operation);
  const stored = await (reference === undefined
    ? usualImage(driver, publishedNodeImage(kubernetesVersion), build, operation)
    : namedImage(driver, reference, operation));
  const image = await describe(driver, stored);
  checkRelease(image, kubernetesVersion);
  return image;
}

export function checkRelease(image: Pick<BootImage, 'name' | 'kubernetesVersion'>, asked: string | undefined): void {
  if (!asked || matchesVersion(image.kubernetesVersion, asked)) return;
  const message = `${image.name} holds Kubernetes ${image.kubernetesVersion}, not ${asked}.`;
  throw failure('kubernetes-version', message, 'Leave out the version or the image.');
}

export function prepareBalancerImage(driver: DriverName, operation: Operation): Promise<StoredImage> {
  return usualImage(driver, publishedHaproxy(), () => ensureHaproxyImage(operation), operation);
}
