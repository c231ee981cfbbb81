import type { V1Container, V1Pod, V1Probe } from '@kubernetes/client-node';
import { timeoutsOf } from '../../config/defaults.ts';
import { imageOf, type ControlPlaneComponent } from '../../config/images.ts';
import { releaseOf } from '../../releases/release.ts';
import { commandFlags, remainingFlags, sortedByName, spelled } from '../flags.ts';
import { POD_TUNING } from '../tuning.ts';
import type { Component, StaticPodInput } from './input.ts';

export type StaticPodName = ControlPlaneComponent | 'etcd';

const PROBE_PORT = 'probe-port';
const NODE_CRITICAL_PRIORITY = 2_000_001_000;

export function staticPod(name: StaticPodName, component: Component, input: StaticPodInput): V1Pod {
  const { cluster } = input;
  const { flags, extraArgs, env, mounts, requests, annotations } = component;
  const release = releaseOf(cluster.kubernetesVersion);
  const container: V1Container = {
    name,
    image: imageOf(cluster, name),
    imagePullPolicy: 'IfNotPresent',
    command: [
      name,
      ...commandFlags(flags, extraArgs, release.extraArgsKeepTheirOrder),
      ...remainingFlags(POD_TUNING[name]?.flags ?? {}, extraArgs).map(spelled),
    ],
    ...(env.length > 0 && { env: [...env] }),
    resources: { requests },
    volumeMounts: mounts.map(({ name, mountPath, readOnly }) => ({ name, mountPath, ...(readOnly && { readOnly }) })),
    ...probes(name, component, input),
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace: 'kube-system',
      labels: { component: name, tier: 'control-plane' },
      ...(annotations && { annotations }),
    },
    spec: {
      containers: [container],
      hostNetwork: true,
      priority: NODE_CRITICAL_PRIORITY,
      priorityClassName: 'system-node-critical',
      securityContext: { seccompProfile: { type: 'RuntimeDefault' } },
      volumes: sortedByName(mounts).map(({ name, hostPath, pathType = '' }) => ({
        name,
        hostPath: { path: hostPath, type: pathType },
      })),
    },
  };
}

/** Of two flags the last counts, so a tuned one gives way where a patch has put the user's before it. */
export function withTuningBeneath(name: StaticPodName, pod: V1Pod): V1Pod {
  const tuned = remainingFlags(POD_TUNING[name]?.flags ?? {}, []).map(spelled);
  const nameIn = (word: string | null): string => (word ?? '').replace(/=.*/s, '').replaceAll('_', '-');
  const isKept = (word: string, index: number, words: string[]): boolean =>
    !tuned.includes(word) || words.map(nameIn).indexOf(nameIn(word)) === index;
  const containers = pod.spec?.containers.map((container) =>
    container.name === name && container.command
      ? { ...container, command: container.command.filter(isKept) }
      : container,
  );
  return containers ? { ...pod, spec: { ...pod.spec, containers } } : pod;
}

function probes(name: StaticPodName, { health }: Component, input: StaticPodInput): Partial<V1Container> {
  const { cluster, timeouts = timeoutsOf(undefined) } = input;
  const namedPort = releaseOf(cluster.kubernetesVersion).probesUseNamedPorts;
  const { scheme, host, port, livenessPath, readinessPath, startupPath } = health;
  const tuning = POD_TUNING[name];
  const probe = (path: string, timing: V1Probe): V1Probe => ({
    httpGet: { scheme, ...(host && { host }), port: namedPort ? PROBE_PORT : port, path },
    timeoutSeconds: 15,
    ...timing,
  });
  const slow = { initialDelaySeconds: 10, periodSeconds: 10 };
  const startup = { ...slow, ...tuning?.startupProbe };
  const startupTries = Math.ceil(timeouts.controlPlaneComponentHealthCheck / 1000 / startup.periodSeconds);
  return {
    ...(namedPort && { ports: [{ name: PROBE_PORT, containerPort: port, protocol: 'TCP' }] }),
    startupProbe: probe(startupPath, { ...startup, failureThreshold: startupTries }),
    livenessProbe: probe(livenessPath, { ...slow, failureThreshold: 8 }),
    ...(readinessPath && {
      readinessProbe: probe(readinessPath, { periodSeconds: 1, failureThreshold: 3, ...tuning?.readinessProbe }),
    }),
  };
}
