import { folded } from '../../../config/nearest.ts';
import { kubeletConfiguration } from '../../../config/schemas/kubelet.ts';
import { shapeBelow, type Shape } from '../../../config/schemas/shape.ts';
import { merged, nodeOf, withChild, type MapNode, type Node } from '../../../config/tree.ts';
import type { KubeletConfiguration } from '../../../config/types.ts';
import type { Config } from '../../rule.ts';
import { Setting } from '../../setting.ts';
import { booleanOf, integerOf, kubeletFlagsOf, partsOf, registrationsOf, type Flag } from './arguments.ts';
import { perConfig } from './context.ts';
import { gatesInFlags, gatesInMap, type Gate } from './gates.ts';

export type KubeletSettings = Setting<KubeletConfiguration | undefined>;

/** What one node's kubelet ends up with: the KubeletConfiguration, with the node's flags laid over it. */
export interface Kubelet {
  readonly settings: KubeletSettings;
  readonly flags: readonly Flag[];
  readonly gates: readonly Gate[];
  readonly isWindows: boolean;
}

/** Flags whose field is not simply their name in camel case. */
const FIELDS: Readonly<Record<string, string>> = {
  'anonymous-auth': 'authentication.anonymous.enabled',
  'authentication-token-webhook': 'authentication.webhook.enabled',
  'authorization-mode': 'authorization.mode',
  'client-ca-file': 'authentication.x509.clientCAFile',
  'event-qps': 'eventRecordQPS',
  'image-gc-high-threshold': 'imageGCHighThresholdPercent',
  'image-gc-low-threshold': 'imageGCLowThresholdPercent',
  'logging-format': 'logging.format',
  'manifest-url': 'staticPodURL',
  'minimum-image-ttl-duration': 'imageMinimumGCAge',
  'pod-manifest-path': 'staticPodPath',
  'pod-max-pids': 'podPidsLimit',
  'registry-qps': 'registryPullQPS',
  'reserved-cpus': 'reservedSystemCPUs',
  'rotate-server-certificates': 'serverTLSBootstrap',
};

/** What kind's generated KubeletConfiguration holds before it is patched, as far as other settings depend on it. */
const KIND_BASE = { cgroupRoot: '/kubelet', failSwapOn: false, imageGCHighThresholdPercent: 100 };

const fieldNames = kubeletConfiguration.type === 'fields' ? Object.keys(kubeletConfiguration.fields) : [];
let fieldsByFlag: Map<string, string> | undefined;

export function pairSeparatorOf(flag: string): string {
  return flag === 'eviction-hard' || flag === 'eviction-soft' ? '<' : '=';
}

function nodeFor({ name, text, value }: Flag, shape: Shape): Node | undefined {
  const common = { path: value.path, written: value.node?.written };
  const scalar = (given: string | number | boolean): Node => ({ ...common, type: 'scalar', value: given });
  if (!('of' in shape)) {
    const read = shape.type === 'boolean' ? booleanOf(text) : shape.type === 'integer' ? integerOf(text) : text;
    return read === undefined || shape.type === 'fields' ? undefined : scalar(read);
  }
  if (shape.of.type !== 'text') return undefined;
  // A list is read as CSV, where "" is the usual way to write an empty one.
  const items = partsOf(text)
    .map((part) => part.text.replace(/^"(.*)"$/, '$1'))
    .filter(Boolean);
  // The items share one text in the file, so a mend of one would overwrite the others.
  if (items.length > 1) common.written &&= { ...common.written, shared: true };
  if (shape.type === 'list') return { ...common, type: 'list', items: items.map(scalar) };
  const pairs = items.map((item) => item.split(pairSeparatorOf(name)).map((side) => side.trim()));
  return {
    ...common,
    type: 'map',
    entries: pairs.flatMap(([key = '', amount]) => (amount === undefined ? [] : [[key, scalar(amount)] as const])),
  };
}

function withFlag(tree: MapNode, flag: Flag): MapNode {
  fieldsByFlag ??= new Map([
    ...fieldNames.map((field) => [folded(field), field] as const),
    ...Object.entries(FIELDS).map(([name, path]) => [folded(name), path] as const),
  ]);
  const steps = fieldsByFlag.get(folded(flag.name))?.split('.');
  const shape = steps?.reduce<Shape | undefined>(
    (above, step) => above && shapeBelow(above, step),
    kubeletConfiguration,
  );
  const node = shape && nodeFor(flag, shape);
  return steps && node ? withChild(tree, steps, node) : tree;
}

function kubeletWith(config: Config, flags: readonly Flag[], isWindows: boolean): Kubelet {
  const base = nodeOf(config.kind.node ? KIND_BASE : {}, config.kubelet.path);
  const document = (config.kubelet.node ? merged(base, config.kubelet.node) : base) as MapNode;
  const settings = new Setting<KubeletConfiguration>(flags.reduce(withFlag, document), config.kubelet.path);
  return {
    settings,
    flags,
    gates: [...gatesInMap(config.kubelet.at('featureGates')), ...gatesInFlags(flags)],
    isWindows,
  };
}

/** One for each node that the file registers, or for the KubeletConfiguration alone. */
export const kubeletsOf = perConfig((config): readonly Kubelet[] => {
  const isWindows = config.os === 'windows';
  const kubelets = registrationsOf(config).map((registration) =>
    kubeletWith(
      config,
      kubeletFlagsOf(registration),
      isWindows && registration.node !== config.init.at('nodeRegistration').node,
    ),
  );
  if (kubelets.length === 0 && config.kubelet.node) kubelets.push(kubeletWith(config, [], isWindows));
  return kubelets;
});
