import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { busyboxImage } from '../src/images/pod-images.ts';
import { describeOnClusters } from './support/guard.ts';
import { removeTestHosts, testHosts, type TestHost } from './support/hosts.ts';
import { isFullMatrix } from './support/matrix.ts';

const config = `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
featureGates: {ContainerRestartRules: true}
kubeadmConfigPatchesJSON6902:
- {group: kubeadm.k8s.io, version: v1beta3, kind: ClusterConfiguration, patch: '[{op: add, path: /apiServer/certSANs/-, value: api.test}]'}
containerdConfigPatches:
- |
  [plugins."io.containerd.grpc.v1.cri".registry.mirrors."mirrored.test"]
    endpoint = ["http://127.0.0.1:5000"]
nodes:
- role: control-plane
  kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs:
        enable-admission-plugins: NodeRestriction,NamespaceAutoProvision
- role: worker
  labels: {tier: web}
  kubeadmConfigPatches:
  - |
    kind: JoinConfiguration
    nodeRegistration:
      kubeletExtraArgs:
      - {name: node-labels, value: ingress-ready=true}
  - |
    kind: KubeletConfiguration
    maxPods: 42
  extraPortMappings:
  - {containerPort: 30080, hostPort: 8080, listenAddress: 127.0.0.1}
  extraMounts:
  - {hostPath: /var/shared, containerPath: /shared, propagation: Bidirectional}
`;

/** It serves its volume, into which it writes once, as a user who is not root. */
const webOn = (image: string) => `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsUser: 1000}
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  containers:
  - name: web
    image: ${image}
    command: [sh, -c, 'cd /data; [ -e id ] || cat /proc/sys/kernel/random/uuid >id; trap exit TERM; httpd -p 8000; sleep inf & wait']
    volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 8000, nodePort: 30080}]}
`;

const patiently = <T>(ask: () => Promise<T>) => vi.waitFor(ask, { timeout: 120_000, interval: 500 });
const uuid = /^[\da-f-]{36}\n$/;

// A test host stands in for the user's machine, so that engines may run on it.
async function machineFor(driver: string): Promise<TestHost> {
  const [machine] = await testHosts(['machine'], { nodeImage: true, engines: driver === 'podman' });
  if (driver === 'docker') await machine.sh('systemctl start docker');
  return machine;
}

for (const driver of isFullMatrix ? ['namespace', 'docker', 'podman'] : ['namespace']) {
  describeOnClusters(`a kind config on ${driver}`, () => {
    let machine: TestHost, log: string, served: string;
    const onWorker = (script: string) => machine.sh('keelson ssh -p kind -n worker -- bash -e', script);
    const fetchId = () => patiently(() => machine.sh('curl -fsS --max-time 2 127.0.0.1:8080/id'));

    beforeAll(async () => {
      machine = await machineFor(driver);
      const create = `keelson create cluster --config - --driver ${driver} --isolated --wait 5m -v 100 2>&1`;
      log = await machine.sh(`mkdir /var/shared; ${create}`, config);
    });
    afterAll(removeTestHosts);

    it("is made without a warning or a secret, under kind's names", async () => {
      expect(log).toMatch(/kind-worker: Its config:[^]*ingress-ready/);
      expect(log).not.toMatch(/warning|\b[a-z\d]{6}\.[a-z\d]{16}\b|PRIVATE KEY/i);
      expect(await machine.sh('keelson get clusters; keelson get nodes; kubectl config current-context')).toBe(
        'kind\nkind-control-plane\nkind-worker\nkind-kind\n',
      );
      const again = await machine.attempt('keelson create cluster');
      expect([again.code, again.stderr]).toEqual([1, expect.stringContaining('The cluster kind exists')]);
    });

    it('has its feature gate, its admission plugin and its certificate name', async () => {
      await machine.sh('keelson get kubeconfig >/root/own');
      const kubectl = (args: string) => machine.kubectl(`--kubeconfig /root/own --tls-server-name api.test ${args}`);
      expect(await kubectl('get --raw /metrics')).toMatch(/feature_enabled\{name="ContainerRestartRules".*\} 1/);
      expect(await kubectl('create configmap made --namespace unheard-of')).toContain('created');
    });

    it("gives the worker alone its labels and its kubelet's settings", async () => {
      const fields = '{.metadata.labels.tier},{.metadata.labels.ingress-ready},{.status.capacity.pods};';
      expect(await machine.kubectl(`get nodes -o 'jsonpath={range .items[*]}${fields}{end}'`)).toBe(
        ',,110;web,true,42;',
      );
    });

    it('pulls through the mirror', async () => {
      await onWorker('systemd-run socat -u TCP-LISTEN:5000,fork,reuseaddr,bind=127.0.0.1 OPEN:/run/asked,creat,append');
      await machine.kubectl('run mirrored --image mirrored.test/app:1');
      await patiently(async () =>
        expect(await onWorker('cat /run/asked')).toContain('/v2/app/manifests/1?ns=mirrored.test'),
      );
      await machine.kubectl('delete pod mirrored --force');
    });

    it('lets a mount made in the node out to the machine', async () => {
      await onWorker('mkdir /shared/inner; mount -t tmpfs inner /shared/inner; echo out >/shared/inner/file');
      expect(await machine.sh('cat /var/shared/inner/file; umount /var/shared/inner')).toBe('out\n');
    });

    it('runs a loaded image on a claimed volume, behind the mapped port', async () => {
      const image = 'example.test/app:1';
      await machine.sh(
        `ctr -n k8s.io images tag ${busyboxImage} ${image}; ctr -n k8s.io images export /root/app.tar ${image}`,
      );
      if (driver !== 'namespace') await machine.sh(`${driver} load -i /root/app.tar`);
      const load = `keelson load ${driver === 'namespace' ? 'image-archive /root/app.tar' : `docker-image ${image}`}`;
      expect(await machine.sh(`${load} --nodes kind-worker`)).toBe(`kind-worker now has ${image}.\n`);
      expect(await machine.sh(load)).toBe(`kind-worker already has ${image}.\nkind-control-plane now has ${image}.\n`);
      const piped = 'keelson load image-archive <(cat /root/app.tar) --nodes kind-worker';
      expect(await machine.sh(piped)).toBe(`kind-worker now has ${image}.\n`);
      expect(await machine.sh('keelson image ls -p kind')).toContain(`${image}\n`);
      await machine.kubectl('apply -f -', webOn(image));
      expect((served = await fetchId())).toMatch(uuid);
      expect(await machine.sh('keelson service web --url -p kind')).toBe('http://127.0.0.1:8080\n');
    });

    it('lets a node make no volume but a folder of its own, and delete none that is in use', async () => {
      const refusalOf = async (node: string, args: string, input?: string) => {
        const asNode = `kubectl --as system:node:${node} --as-group system:nodes ${args} --dry-run=server`;
        return (await machine.attempt(asNode, input)).stderr;
      };
      const [{ metadata, spec }] = JSON.parse(await machine.kubectl('get pv -o json')).items;
      const volume = (source: object) =>
        JSON.stringify({
          ...{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'other' } },
          spec: { ...spec, local: undefined, ...source },
        });
      const own = volume({ local: { path: '/var/lib/keelson-volumes/other' } });
      expect(await refusalOf('kind-worker', 'create --validate=false -f -', own)).toBe('');
      for (const [node, input] of [
        ['kind-control-plane', own],
        ['kind-worker', volume({ local: { path: '/var/lib/other' } })],
        ['kind-worker', volume({ csi: { driver: 'other.test', volumeHandle: 'a' } })],
      ])
        expect(await refusalOf(node, 'create --validate=false -f -', input)).toContain('only volumes in its own');
      expect(await refusalOf('kind-worker', `delete pv ${metadata.name}`)).toContain('once its claim is gone');
    });

    it('exports logs', async () => {
      const read = 'cat "$(keelson export logs)"/kind-worker/logs/kubelet.log';
      expect(await machine.sh(read)).toContain('kind-worker');
    });

    it('keeps the volume through stop and start', async () => {
      await machine.sh('keelson stop -p kind');
      expect((await machine.attempt('keelson status')).stdout).toContain('kind: Stopped');
      expect(await machine.sh('keelson start -p kind')).toContain('running again');
      expect(await fetchId()).toBe(served);
    });

    it('gains a node, and loses one only when its volume is gone', async () => {
      expect(await machine.sh('keelson node add -p kind')).toContain('Added kind-worker2');
      expect((await machine.attempt('keelson node delete worker -p kind')).stderr).toContain('of default/data');
      await machine.kubectl('delete pod/web pvc/data');
      await patiently(async () => expect(await onWorker('ls /var/lib/keelson-volumes')).toBe(''));
      await machine.sh('keelson node delete worker -p kind');
      expect(await machine.kubectl('get nodes,pv -o name')).toBe('node/kind-control-plane\nnode/kind-worker2\n');
    });

    it('is deleted with its context', async () => {
      await machine.sh('keelson delete cluster');
      expect(await machine.sh('keelson get clusters; kubectl config get-contexts -o name')).toBe('');
    });
  });
}

if (isFullMatrix) {
  describeOnClusters('three control planes', () => {
    afterAll(removeTestHosts);

    it('keep their data and addresses through stop, and through the death of every node', async () => {
      const machine = await machineFor('namespace');
      await machine.sh(
        'keelson start --ha --driver namespace --isolated --ports 8099:30999 --extra-config apiserver.event-ttl=7m',
      );
      await machine.kubectl('create configmap kept --from-literal=word=still');
      await machine.kubectl('apply -f -', webOn(busyboxImage));
      const state = () =>
        patiently(() =>
          machine.sh(`curl -fsS --max-time 2 "$(keelson service web --url)/id"
            kubectl get configmap kept -o 'jsonpath={.data.word}'; keelson node list`),
        );
      const before = await state();
      expect(before).toMatch(/^[\da-f-]{36}\nstill.*\n.*\nkeelson-control-plane3\t/);
      const killAll = 'kill -KILL $(grep -h . /var/lib/keelson/clusters/keelson/*.pid)';
      for (const end of ['keelson stop', killAll]) {
        await machine.sh(end);
        await patiently(async () => expect((await machine.attempt('keelson status')).stdout).toContain(': Stopped'));
        expect(await machine.sh('keelson start')).toContain('running again');
        expect(await state()).toBe(before);
      }
      expect(await machine.sh('keelson node delete control-plane 2>&1')).toContain('have closed with it');
      await machine.sh('keelson node add --control-plane; keelson status');
      expect(await machine.sh('keelson ssh -- cat /etc/kubernetes/manifests/kube-apiserver.yaml')).toContain(
        '--event-ttl=7m',
      );
    }, 900_000);
  });
}

for (const driver of isFullMatrix ? ['namespace', 'docker', 'podman'] : []) {
  describeOnClusters(`minikube's flags on ${driver}`, () => {
    let machine: TestHost;
    const start = `keelson start --driver ${driver} --isolated`;
    beforeAll(async () => void (machine = await machineFor(driver)));
    afterAll(removeTestHosts);

    it('keep the nodes of a start that fails under --retain', async () => {
      // Only the node can tell that this file is missing.
      const absent = 'apiserver.audit-policy-file=/etc/kubernetes/pki/absent';
      const failed = await machine.attempt(`${start} --retain --extra-config ${absent}`);
      expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining('were kept')]);
      expect((await machine.attempt('keelson status')).stdout).toContain('keelson: Unfinished');
      expect(await machine.sh('keelson ssh -- hostname')).toBe('keelson-control-plane\n');
    });

    it('limit the node, mount a folder and publish a port', async () => {
      await machine.sh(`mkdir '/var/my files'; echo seen >'/var/my files/file'
        ${start} --cpus 1.5 --memory 3g --mount-string '/var/my files:/files:ro' --ports 127.0.0.1:8081:30080`);
      const inNode = `cd /sys/fs/cgroup; cat cpu.max memory.max || cat cpu/cpu.cfs_quota_us memory/memory.limit_in_bytes
        cat /files/file; touch /files/new 2>&1 || :`;
      expect(await machine.sh('keelson ssh -- bash', inNode)).toMatch(/^150000.*\n3221225472\nseen\n.*Read-only/);
      await machine.kubectl('apply -f -', webOn(busyboxImage));
      expect(await patiently(() => machine.sh('curl -fsS --max-time 2 127.0.0.1:8081/id'))).toMatch(uuid);
    });
  });
}
