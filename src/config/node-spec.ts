import { failure } from '../findings/errors.ts';
import type { Dialect } from '../platform/dialect.ts';
import { argumentValue } from './arguments.ts';
import type { NodeSpec } from './spec.ts';
import type { NodeRegistration, Taint } from './types.ts';

/** What stands where the user's registration is silent. */
export interface NodeDefaults {
  readonly hostname: string;
  readonly criSocket: () => string;
  readonly taints: readonly Taint[];
}

export function completeNode(dialect: Dialect, given: NodeRegistration, defaults: NodeDefaults): NodeSpec {
  const { kubeletExtraArgs = [] } = given;
  return {
    name: (argumentValue(kubeletExtraArgs, 'hostname-override') || given.name || defaults.hostname)
      .trim()
      .toLowerCase(),
    hostname: defaults.hostname,
    criSocket: dialect.endpoint(
      given.criSocket || argumentValue(kubeletExtraArgs, 'container-runtime-endpoint') || defaults.criSocket(),
    ),
    taints: given.taints ?? defaults.taints,
    kubeletExtraArgs,
    ignorePreflightErrors: given.ignorePreflightErrors ?? [],
    imagePullPolicy: given.imagePullPolicy ?? 'IfNotPresent',
    imagePullSerial: given.imagePullSerial ?? false,
  };
}

export function requireControlPlaneOs({ os }: Dialect): void {
  if (os === 'linux') return;
  throw failure(
    'windows-control-plane',
    'A Windows node cannot be a control plane.',
    'Make the control plane on Linux, and join this node as a worker.',
  );
}
