import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { packTar, type TarSource } from 'modern-tar/fs';
import { failure } from '../findings/errors.ts';
import { asStep, type Operation } from '../findings/progress.ts';
import { withoutLogin } from './download.ts';
import { fetchOfficial, officialFiles } from './official.ts';
import { checkReference, qualified, runPull } from './pull.ts';
import { isInstalled } from './tools.ts';

// A bundle is a plain tar: bundle.json first, SHA256SUMS, the official files, and the images as an OCI layout.

const formatVersion = 1;
const infoName = 'bundle.json';
const tarHeaderBytes = 512;

export interface BundleInfo {
  readonly kubernetesVersion: string;
  readonly architecture: string;
}

export interface BundleRequest extends BundleInfo {
  readonly images: readonly string[];
  readonly mirror?: string;
}

export async function readBundleInfo(path: string): Promise<BundleInfo> {
  const head = await text(createReadStream(path, { end: 2 * tarHeaderBytes }));
  if (!head.startsWith(`${infoName}\0`)) throw new Error('it is not an archive from "keelson bundle"');
  const info = JSON.parse(head.slice(tarHeaderBytes).split('\0')[0] ?? '') as BundleInfo & { formatVersion: number };
  if (info.formatVersion !== formatVersion)
    throw new Error(`it has format ${info.formatVersion}, from a newer keelson`);
  return { kubernetesVersion: info.kubernetesVersion, architecture: info.architecture };
}

/** As the runtime looks it up: `nginx` is `docker.io/library/nginx:latest`. */
function fullName(image: string): string {
  const name = qualified(image).replace(/^docker\.io\/(?=[^/]+$)/, '$&library/');
  return /:[^/]+$/.test(name) ? name : `${name}:latest`;
}

function checkCanPull(path: string, images: readonly string[]): void {
  images.forEach(checkReference);
  if (!isInstalled('skopeo'))
    throw failure('missing-program', "Pulling a bundle's images needs skopeo.", 'Install the package skopeo.');
  if (dirname(path).includes(':'))
    throw failure('bundle', `skopeo cannot write in ${dirname(path)}, which has a colon.`, 'Choose another folder.');
}

function pullInto(
  layout: string,
  image: string,
  { architecture, mirror }: BundleRequest,
  operation: Operation,
): Promise<void> {
  const name = fullName(image);
  const source = mirror ? `${withoutLogin(mirror).replace(/^https?:\/\/|\/+$/g, '')}/${name}` : name;
  const copy = [
    ...['skopeo', '--override-os=linux', `--override-arch=${architecture}`, 'copy', '--remove-signatures'],
    ...(mirror?.startsWith('http:') ? ['--src-tls-verify=false'] : []),
    ...['--dest-oci-accept-uncompressed-layers', `docker://${source}`, `oci:${layout}:${name}`],
  ];
  const step = { step: `bundle/${name}`, title: `Pull ${name}` };
  return asStep(operation.report, step, () => runPull(source, copy, step.step, operation));
}

/** The archive appears whole or not at all. */
export async function writeBundle(path: string, request: BundleRequest, operation: Operation): Promise<void> {
  const { kubernetesVersion, architecture, images, mirror } = request;
  const { signal, report } = operation;
  if (images.length > 0) checkCanPull(path, images);
  const draft = await mkdtemp(join(dirname(path), '.keelson-'));
  try {
    const sums = new Map<string, string>();
    for (const file of officialFiles(kubernetesVersion, architecture)) {
      const step = { step: `bundle/${file.name}`, title: `Download ${file.url}` };
      sums.set(file.name, await asStep(report, step, () => fetchOfficial(file, draft, { mirror, signal })));
    }
    const names = [...sums.keys()];
    if (images.length > 0) {
      const layout = join(draft, 'images');
      for (const image of images) await pullInto(layout, image, request, operation);
      for (const sha256 of await readdir(join(layout, 'blobs', 'sha256')))
        sums.set(`images/blobs/sha256/${sha256}`, sha256);
    }
    const sources: TarSource[] = [
      {
        type: 'content',
        target: infoName,
        content: JSON.stringify({ formatVersion, kubernetesVersion, architecture }),
      },
      { type: 'content', target: 'SHA256SUMS', content: [...sums].map(([name, sum]) => `${sum}  ${name}\n`).join('') },
      ...names.map((target): TarSource => ({ type: 'file', target, source: join(draft, target) })),
    ];
    if (images.length > 0) sources.push({ type: 'directory', target: 'images', source: join(draft, 'images') });
    await pipeline(packTar(sources), createWriteStream(join(draft, 'bundle.tar'), { flush: true }), { signal });
    await rename(join(draft, 'bundle.tar'), path);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
