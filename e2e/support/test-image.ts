import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { cached, cacheDirectory } from '../../src/images/cache.ts';
import { debianRecipe, ensureDebian, extractDebian } from '../../src/images/debian.ts';
import { stackFolders, writeTree, type FileTree } from '../../src/images/file-tree.ts';
import { ensureHaproxyImage } from '../../src/images/haproxy.ts';
import { ensureNodeImage, type NodeImage } from '../../src/images/node-image.ts';
import { writePodImages, type PodImage } from '../../src/images/pod-images.ts';
import { ensureCoreDns, ensureKubernetesPrograms } from '../../src/images/programs.ts';
import { loadIntoStore } from '../../src/images/store.ts';
import { runTool, script } from '../../src/images/tools.ts';
import { quietly } from './operation.ts';

const testPackages = [
  'libatomic1',
  'docker.io',
  'docker-cli',
  'openssh-server',
  'openssl',
  'sudo',
  'keepalived',
  'haproxy',
];

const notAtBoot = [
  'multi-user.target.wants/docker.service',
  'sockets.target.wants/docker.socket',
  ...['ssh', 'haproxy', 'keepalived'].map((name) => `multi-user.target.wants/${name}.service`),
];

const files: FileTree = {
  'usr/local/bin/node': { program: 'node' },
  'usr/local/bin/keelson': { link: '/opt/keelson/dist/keelson.cjs' },
  ...Object.fromEntries(notAtBoot.map((unit) => [`etc/systemd/system/${unit}`, { link: '/dev/null' }])),
};

/** kubeadm writes `disable` lines into the Corefile whatever the tag, and conda-forge's CoreDNS is older than they are. */
function coreDnsForKubeadm(tag: string): PodImage {
  const start = 'busybox sed "/^ *disable /d" "$2" >/dev/shm/Corefile && exec /coredns -conf /dev/shm/Corefile';
  return {
    name: `registry.k8s.io/coredns/coredns:${tag}`,
    files: { coredns: { program: 'coredns' } },
    fromDebian: ['/usr/bin/busybox'],
    entrypoint: ['busybox', 'sh', '-c', start, 'coredns'],
  };
}

/** The node image with what only tests need: Node.js, Docker, sshd, a load balancer, and a CoreDNS that kubeadm can start. */
export async function ensureTestImage(kubernetesVersion: string): Promise<NodeImage> {
  const { signal } = quietly;
  const image = await ensureNodeImage({ kubernetesVersion }, quietly);
  const coreDns = coreDnsForKubeadm(image.metadata.dnsImageTag);
  const recipe = [basename(dirname(image.root)), debianRecipe(testPackages), files, coreDns, process.version];
  const entry = await cached({ kind: 'test', title: 'Build the test image', recipe }, quietly, async (draft) => {
    const [root, store, extras, layout] = ['root', 'store', 'extras', 'layout'].map((name) => join(draft, name));
    const debian = await ensureDebian(quietly, testPackages);
    const { folder } = await ensureCoreDns({}, quietly);
    const locate = (program: string) => (program === 'node' ? process.execPath : join(folder, program));
    await writeTree(extras, files, locate);
    await stackFolders(root, [debian.root, image.additions, extras], signal);
    await stackFolders(store, [image.store], signal);
    const ownDatabases = 'cd "$1"; cp --parents --remove-destination --preserve */*.db "$2"';
    await runTool("copy containerd's databases", script(ownDatabases, image.store, store), signal);
    await writePodImages(layout, [coreDns], { debianRoot: debian.root, locate }, signal);
    await loadIntoStore({ root, store, layout }, [coreDns.name], signal);
    await rm(layout, { recursive: true });
  });
  return { ...image, root: join(entry, 'root'), store: join(entry, 'store') };
}

/** Podman, skopeo and a registry as well. They are apart, because a host with Podman would choose it as its driver. */
export async function withEngines(image: NodeImage): Promise<NodeImage> {
  const packages = ['podman', 'netavark', 'aardvark-dns', 'skopeo', 'docker-registry'];
  const engines = await extractDebian(packages, 'rm -r "$1"/{dev,var}', quietly);
  const recipe = [image.root, engines.root].map((root) => basename(dirname(root)));
  const entry = await cached({ kind: 'engines', title: 'Add Podman', recipe }, quietly, (draft) =>
    stackFolders(join(draft, 'root'), [engines.root, image.root], quietly.signal),
  );
  return { ...image, root: join(entry, 'root') };
}

/** Fills another cache, by hard links, with all that `keelson start` looks up for a version. */
export async function shareNodeImage(kubernetesVersion: string, otherCache: string): Promise<void> {
  const { root } = await ensureNodeImage({ kubernetesVersion }, quietly);
  const programs = [await ensureKubernetesPrograms({ kubernetesVersion }, quietly), await ensureCoreDns({}, quietly)];
  const haproxy = await ensureHaproxyImage(quietly);
  const inEntries = [root, ...programs.map((it) => it.folder), haproxy.root, join(haproxy.layout, 'index.json')];
  const entries = inEntries.map((path) => relative(cacheDirectory(), dirname(path)));
  const share = 'mkdir -p "$2"; cd "$1"; cp --archive --link --parents "${@:3}" "$2"';
  await runTool('share the node image', script(share, cacheDirectory(), otherCache, ...entries), quietly.signal);
}
