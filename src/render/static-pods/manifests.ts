import type { ControlPlaneComponent } from '../../config/images.ts';
import { applyPatches } from '../../config/patches/apply.ts';
import { failure } from '../../findings/errors.ts';
import { layoutOf } from '../../platform/layout.ts';
import { gateEnabled } from '../../releases/release.ts';
import type { FileArtifact } from '../artifact.ts';
import { holdsCredential } from '../environment.ts';
import { yamlFile } from '../yaml-file.ts';
import { apiServer } from './api-server.ts';
import { controllerManager, scheduler } from './controllers.ts';
import { etcd, type EtcdPeer } from './etcd.ts';
import type { Component, StaticPodInput } from './input.ts';
import { staticPod, withTuningBeneath, type StaticPodName } from './pod.ts';

const COMPONENTS = {
  'kube-apiserver': apiServer,
  'kube-controller-manager': controllerManager,
  'kube-scheduler': scheduler,
};

export function controlPlaneManifest(name: ControlPlaneComponent, input: StaticPodInput): FileArtifact {
  return manifest(name, COMPONENTS[name](input), input);
}

/** `initialCluster` lists every member, this one included, when it joins others; without it, it founds a cluster. */
export function etcdManifest(input: StaticPodInput, initialCluster: readonly EtcdPeer[] = []): FileArtifact {
  return manifest('etcd', etcd(input, initialCluster), input);
}

function manifest(name: StaticPodName, component: Component, input: StaticPodInput): FileArtifact {
  const { dialect, cluster, patches } = input;
  if (gateEnabled(cluster, 'RootlessControlPlane')) {
    throw failure(
      'rootless-control-plane',
      "keelson does not implement kubeadm's deprecated RootlessControlPlane gate, and would run the control plane as root.",
      'Remove the gate. To run a component as another user, set its securityContext in a patch.',
      { path: 'ClusterConfiguration.featureGates.RootlessControlPlane' },
    );
  }
  const pod = withTuningBeneath(name, applyPatches(name, staticPod(name, component, input), patches));
  const secret = pod.spec?.containers.some(({ env }) => env?.some(holdsCredential));
  return { ...yamlFile(layoutOf(dialect).manifest(name), pod, 0o600), secret };
}
