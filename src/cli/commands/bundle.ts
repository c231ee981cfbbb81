import { resolve } from 'node:path';
import { loadConfig } from '../../check/load.ts';
import { clusterSpecOf } from '../../config/defaults.ts';
import { imagesOf } from '../../config/images.ts';
import { readConfigFile } from '../../config/read.ts';
import { writeBundle } from '../../images/bundle.ts';
import { defineCommand } from '../command.ts';
import { usageError } from '../parse.ts';
import { withProgress } from '../progress.ts';
import { readSource } from '../read-source.ts';
import { printable } from '../terminal.ts';

export default defineCommand({
  description:
    "It downloads the official kubelet, containerd, runc, CNI plugins and the cluster's images, verifies their checksums, and packs them for a Fleet's install.bundle. skopeo pulls the images.",
  operands: { usage: '[ARCHIVE]', min: 0, max: 1 },
  flags: {
    config: {
      type: 'string',
      value: 'FILE',
      help: 'Take the version, the images and the mirror from this fleet or kubeadm file.',
    },
    'kubernetes-version': { type: 'string', value: 'VERSION', help: 'The release in full, such as v1.34.3.' },
    arch: { type: 'string', choices: ['amd64', 'arm64'], default: 'amd64', help: "The hosts' architecture." },
    image: { type: 'list', value: 'NAMES', help: "More images, such as a CNI plugin's." },
    mirror: {
      type: 'string',
      value: 'URL',
      help: 'Fetch each https://HOST/PATH, and pull each image HOST/PATH, as URL/HOST/PATH.',
    },
  },
  examples: ['keelson bundle --config fleet.yaml site.tar', 'keelson bundle --kubernetes-version v1.34.3 --arch arm64'],
  async run(invocation) {
    const { flags, operands, terminal } = invocation;
    const { config, arch: architecture } = flags;
    if (flags.mirror && !(/^https?:/.test(flags.mirror) && URL.canParse(flags.mirror)))
      throw usageError('--mirror takes an http or https URL.');
    const source = config ? await readSource(config) : undefined;
    const isFleet = source && readConfigFile(source).documents.some(({ type }) => type.name === 'fleet');
    const { documents } = loadConfig(source, { reader: isFleet ? 'apply' : 'init' });
    const mirror = flags.mirror ?? documents.fleet?.install?.mirror;
    const version = flags['kubernetes-version'] ?? documents.cluster?.kubernetesVersion ?? '';
    if (!/^v?\d+\.\d+\.\d/.test(version))
      throw usageError('A bundle needs a release in full.', 'Pass --kubernetes-version, or a --config that names one.');
    const cluster = clusterSpecOf(documents.cluster, version);
    const { kubernetesVersion } = cluster;
    const images = [...new Set([...Object.values(imagesOf(cluster)), ...(flags.image ?? [])])];
    const path = resolve(operands[0] ?? `keelson-${kubernetesVersion}-${architecture}.tar`);
    await withProgress(invocation, (it) => writeBundle(path, { kubernetesVersion, architecture, images, mirror }, it));
    terminal.print(printable(`Wrote ${path}. Name it in the Fleet as install.bundle.`));
  },
});
