import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { keelson, outputOf, run } from './support/cli.ts';
import { initCluster, initConfig, waitForWorkingCluster } from './support/cluster.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts } from './support/hosts.ts';
import { newestMinor } from './support/matrix.ts';
import { programsOf } from './support/programs.ts';

const apiVersion = 'kubeadm.k8s.io/v1beta4';

describeOnClusters('unusual settings', () => {
  it('hold through a join, a phase, a reconfiguration and a reset', async ({ onTestFinished }) => {
    onTestFinished(removeTestHosts);
    const [plane, worker] = await testHosts(['plane', 'worker'], { podNetwork: true });
    const config = initConfig(plane, {
      init: { localAPIEndpoint: { bindPort: 7443 }, timeouts: { controlPlaneComponentHealthCheck: '10m' } },
      cluster: { controlPlaneEndpoint: null, certificatesDir: '/srv/pki' },
    });
    // Preflight has to go by the patch, which moves the kubelet off a port that is taken.
    await worker.sh(
      'mkdir /root/patches; echo port: 10350 >/root/patches/kubeletconfiguration.yaml; busybox httpd -p 10250',
    );
    await worker.sh(`keelson join --patches /root/patches ${(await initCluster(plane, { config })).joinArguments}`);
    // The test's own client looks for it there.
    await plane.sh('mkdir /etc/kubernetes/pki; cp /srv/pki/ca.crt /etc/kubernetes/pki');
    await waitForWorkingCluster([plane, worker]);

    await plane.sh('keelson init phase addon kube-proxy');
    expect(await plane.kubectl('-n kube-system get cm kube-proxy -o yaml')).toContain(`${plane.address}:7443`);
    expect(JSON.parse(await plane.sh('keelson reconfigure --dry-run -o json')).changes).toEqual([]);
    expect((await plane.attempt('keelson reset -f')).stderr).toContain('--cert-dir /srv/pki');
  });

  it('shape a local cluster and the nodes that are added to it', async ({ onTestFinished }) => {
    const folder = mkdtempSync('/var/tmp/keelson-settings-');
    const env = { KEELSON_STATE_DIR: folder, KUBECONFIG: join(folder, 'kubeconfig'), NO_PROXY: '*' };
    const command = (words: string, input?: string) => outputOf(keelson(words.split(' '), { env, input }), words);
    onTestFinished(async () => {
      await command('delete');
      rmSync(folder, { recursive: true });
    });
    const bootstrapTokens = [{ groups: ['system:bootstrappers:other'] }];
    const documents = [
      { apiVersion, kind: 'InitConfiguration', bootstrapTokens, skipPhases: ['addon/coredns'] },
      { apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: 'stable-1.33' },
    ];
    const config = documents.map((document) => JSON.stringify(document)).join('\n---\n');
    await command('start --driver namespace --isolated --nodes 2 --config -', config);
    await command('node add');

    const { kubectl } = await programsOf(newestMinor);
    const nodes = await outputOf(run([kubectl, `--cache-dir=${folder}`, 'get', 'nodes'], { env }));
    expect(nodes.match(/ Ready .* v1\.33\./g)).toHaveLength(3);
  });
});
