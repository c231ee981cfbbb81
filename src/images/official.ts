import { join } from 'node:path';
import { fetchFile, fetchText, mirrored, notFetched, withoutLogin, type Fetching } from './download.ts';

/** By what `uname -m` prints. */
export const ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: 'amd64', aarch64: 'arm64' };

const [CONTAINERD, RUNC, CNI_PLUGINS] = ['2.1.5', '1.3.3', '1.8.0'];

export interface OfficialFile {
  /** Its name in a bundle. */
  readonly name: string;
  readonly url: string;
  readonly checksums: string;
}

export function officialFiles(kubernetesVersion: string, architecture: string): OfficialFile[] {
  const release = (project: string, version: string): string =>
    `https://github.com/${project}/releases/download/v${version}`;
  const kubelet = `https://dl.k8s.io/release/${kubernetesVersion}/bin/linux/${architecture}/kubelet`;
  const containerd = `${release('containerd/containerd', CONTAINERD)}/containerd-${CONTAINERD}-linux-${architecture}.tar.gz`;
  const runc = `${release('opencontainers/runc', RUNC)}/runc`;
  const plugins = `${release('containernetworking/plugins', CNI_PLUGINS)}/cni-plugins-linux-${architecture}-v${CNI_PLUGINS}.tgz`;
  return [
    { name: 'kubelet', url: kubelet, checksums: `${kubelet}.sha256` },
    { name: 'containerd.tar.gz', url: containerd, checksums: `${containerd}.sha256sum` },
    { name: 'runc', url: `${runc}.${architecture}`, checksums: `${runc}.sha256sum` },
    { name: 'cni-plugins.tar.gz', url: plugins, checksums: `${plugins}.sha256` },
  ];
}

/** Resolves to the file's SHA-256, which is the published one. */
export async function fetchOfficial(
  { name, url, checksums }: OfficialFile,
  folder: string,
  options: Fetching,
): Promise<string> {
  const list = await fetchText(mirrored(checksums, options.mirror), options);
  const lines = [...list.matchAll(/^([\da-f]{64})(?: +\*?(\S+))?\s*$/gm)];
  const [, sha256] = lines.find(([, , file]) => !file || url.endsWith(`/${file}`)) ?? [];
  if (!sha256) throw notFetched(url, `${withoutLogin(checksums)} has no checksum for it.`);
  await fetchFile(mirrored(url, options.mirror), join(folder, name), sha256, options);
  return sha256;
}
