// Alone: npm run build && node bench/check.ts
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { builtCli } from '../e2e/support/cli.ts';
import { programsOf } from '../e2e/support/programs.ts';
import { alternate, median, peakMegabytesIn, peakMemoryHook, type Figure } from './measure.ts';

// Extra CA certificates double Node's start-up, and a check makes no connection.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
const fileCount = 500;

/** It names a release and an address, so that kubeadm looks nothing up. */
function configText(index: number, names = 2): string {
  const certSANs = Array.from({ length: names }, (_, name) => `  - api-${name}.example.test\n`).join('');
  return `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
clusterName: cluster-${index}
controlPlaneEndpoint: api.example.test:6443
networking:
  podSubnet: 10.244.0.0/16
apiServer:
  extraArgs:
  - name: profiling
    value: "false"
  - name: enable-admission-plugins
    value: NodeRestriction,AlwaysPullImages
  certSANs:
${certSANs}---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 198.51.100.10
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 150
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: iptables
`;
}

function output([program, ...args]: string[]): string {
  const { status, stdout, stderr } = spawnSync(program, args, { env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

function timed(...commands: string[][]): () => Promise<number> {
  return async () => {
    const start = performance.now();
    commands.forEach(output);
    return performance.now() - start;
  };
}

export async function checkFigures(): Promise<Figure[]> {
  const { kubeadm } = await programsOf('1.34');
  const folder = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
  const written = (name: string, text: string): string => (writeFileSync(join(folder, name), text), join(folder, name));
  const check = (path: string): string[] => [process.execPath, builtCli, 'check', path];
  const validate = (path: string): string[] => [kubeadm, 'config', 'validate', '--config', path];
  try {
    const many = join(folder, 'many');
    mkdirSync(many);
    const files = Array.from({ length: fileCount }, (_, index) => written(`many/${index}.yaml`, configText(index)));
    const [small, large] = [4_500, 36_000].map((names) => written(`${names}.yaml`, configText(0, names)));
    const [one, oneByKubeadm] = await alternate(40, timed(check(files[0])), timed(validate(files[0])));
    const [all, allByKubeadm] = await alternate(3, timed(check(many)), timed(...files.map(validate)));
    const [eighth, whole] = await alternate(5, timed(check(small)), timed(check(large)));
    const peak = peakMegabytesIn(output(check(many).toSpliced(1, 0, '--import', peakMemoryHook)));
    return [
      {
        name: 'check, one file',
        unit: 'ms',
        samples: one,
        baseline: { name: 'kubeadm config validate', samples: oneByKubeadm },
        atMost: 1.6,
      },
      {
        name: `check, ${fileCount} files`,
        unit: 'ms',
        samples: all,
        baseline: { name: 'kubeadm in a loop', samples: allByKubeadm },
        atMost: 1 / 20,
      },
      { name: `check, ${fileCount} files, peak memory`, unit: 'MB', samples: [peak], atMost: 200 },
      {
        name: 'check, a file near 1 MiB',
        unit: 'ms',
        samples: whole,
        baseline: { name: 'an eighth of it', samples: eighth },
        atMost: 8,
      },
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  console.table(
    (await checkFigures()).map(({ name, unit, samples, baseline, atMost }) => ({
      name,
      median: `${median(samples).toFixed(1)} ${unit}`,
      baseline: baseline && `${median(baseline.samples).toFixed(1)} ${unit}`,
      ratio: baseline && (median(samples) / median(baseline.samples)).toFixed(3),
      atMost,
    })),
  );
}
