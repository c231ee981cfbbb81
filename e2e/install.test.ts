import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { outputOf, run } from './support/cli.ts';
import { initCluster, waitForWorkingCluster } from './support/cluster.ts';
import { contentsOf } from './support/folder.ts';
import { describeOnClusters } from './support/guard.ts';
import { copyToHost, removeTestHosts, testHosts } from './support/hosts.ts';
import { inFullMatrix } from './support/matrix.ts';
import { installPackage, project } from './support/package.ts';

let scratch: string;
const packed = (...path: string[]) => join(scratch, 'with spaces', ...path);

beforeAll(async () => {
  // Not in /tmp, which is often in memory.
  scratch = mkdtempSync('/var/tmp/keelson-install-');
  await installPackage(packed(), scratch);
});
afterAll(() => rmSync(scratch, { recursive: true }));

describe('the package', () => {
  it('holds only what runs, needs no other package and has no install script', () => {
    const files = contentsOf(packed('node_modules/keelson'));
    const expected = /^(dist\/.*\.(c?js|v8|d\.ts|txt)|schemas\/.*\.json|package\.json|README\.md|LICENSE)$/;
    expect(Object.keys(files).filter((path) => !expected.test(path))).toEqual([]);
    expect(files['dist/NOTICES.txt']).toMatch(/==== yaml .*\n\nCopyright/);
    const { packages } = JSON.parse(readFileSync(packed('package-lock.json'), 'utf8'));
    expect(Object.keys(packages)).toEqual(['', 'node_modules/keelson']);
    expect(packages['node_modules/keelson']).not.toHaveProperty('hasInstallScript');
  });

  it('gives the command and the library', async () => {
    const input = 'apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nclustername: a\n';
    const command = await run([packed('node_modules/.bin/keelson'), 'check', '-'], { input });
    expect(command).toMatchObject({ code: 1, stdout: expect.stringContaining('[unknown-key]') });
    const program = "import { check } from 'keelson'; console.log(check(process.argv[1])[0].rule)";
    const library = run([process.execPath, '--input-type=module', '--eval', program, input], { cwd: packed() });
    expect(await library).toEqual({ code: 0, stdout: 'unknown-key\n', stderr: '' });
  });

  it("has types that the manual's examples compile against", async () => {
    const blocks = [...readFileSync(join(project, 'docs/library.md'), 'utf8').matchAll(/^```ts\n(.*?)^```/gms)];
    expect(blocks).not.toEqual([]);
    const files = blocks.map(([, code], index) => {
      writeFileSync(packed(`example-${index}.mts`), code);
      return `example-${index}.mts`;
    });
    for (const name of ['vitest', '@types'])
      symlinkSync(join(project, 'node_modules', name), packed('node_modules', name));
    const options = '--noEmit --strict --skipLibCheck --module nodenext --types node'.split(' ');
    const tsc = join(project, 'node_modules/.bin/tsc');
    expect(await run([tsc, ...options, ...files], { cwd: packed() })).toMatchObject({ code: 0, stdout: '' });
  });
});

async function startsCluster(command: readonly string[]): Promise<void> {
  const env = { KEELSON_STATE_DIR: join(scratch, 'state'), KUBECONFIG: join(scratch, 'kubeconfig') };
  const keelson = (words: string) => outputOf(run([...command, ...words.split(' ')], { env, cwd: scratch }));
  try {
    // A second process of the same program carries the mapped port.
    await keelson('start --name installed --driver namespace --isolated --ports 127.0.0.1::6443');
    expect(await keelson('status')).toMatch(/^installed: Running/);
  } finally {
    await keelson('delete --all');
  }
}

inFullMatrix(describeOnClusters)('outside the checkout', () => {
  it('the package starts a cluster', () => startsCluster([packed('node_modules/.bin/keelson')]));

  it('an install from git starts a cluster', async () => {
    const folder = join(scratch, 'git');
    await outputOf(run(['npm', 'install', '--no-audit', '--no-fund', '--prefix', folder, `git+file://${project}`]));
    await startsCluster([join(folder, 'node_modules/.bin/keelson')]);
  });

  it('so does a global one, which is how pre-commit installs the hook', async () => {
    const folder = join(scratch, 'global');
    await outputOf(run(['npm', 'install', '--global', '--install-links', '--prefix', folder, `git+file://${project}`]));
    await startsCluster([join(folder, 'bin/keelson')]);
  });
});

describeOnClusters('the single executable', () => {
  const executable = join(project, 'release/keelson');
  beforeAll(async () => {
    await outputOf(run(['npm', 'run', 'build:binary'], { cwd: project }));
  });
  afterAll(removeTestHosts);

  it('makes a cluster on a node without Node.js or libatomic', async () => {
    const [node] = await testHosts(['bare'], { podNetwork: true });
    await node.sh('rm -r /opt/keelson /usr/local/bin/keelson /usr/lib/*/libatomic.so*');
    expect((await node.attempt('node --version')).stderr).toContain('libatomic.so.1');
    await copyToHost(executable, node.host, '/usr/local/bin');
    await initCluster(node);
    await waitForWorkingCluster([node]);
  });

  inFullMatrix(it)('starts a local cluster', () => {
    copyFileSync(executable, join(scratch, 'keelson'));
    return startsCluster([join(scratch, 'keelson')]);
  });
});
