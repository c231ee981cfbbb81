import { originOf } from '../config/source.ts';
import type { Argument } from '../config/types.ts';
import type { Finding } from '../findings/finding.ts';
import type { Host } from '../hosts/host.ts';
import type { NodeOs, NodePath } from '../platform/dialect.ts';
import { layoutOf } from '../platform/layout.ts';
import { causeOf } from './causes.ts';
import { unescaped } from './last-words.ts';
import { probe } from './probe.ts';
import { redact } from './redact.ts';
import { pointAt, registrationPaths, type Settings, type Symptom, type Target } from './target.ts';

type Pointer = Pick<Finding, 'path' | 'place'>;

/** A setting that a component was given. */
interface Suspect extends Pointer {
  readonly name: string;
  readonly value: string;
}

const sections = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
} as const;

function leavesOf(value: unknown, path: string, name = ''): { path: string; name: string; value: string }[] {
  if (typeof value !== 'object' || value === null) return [{ path, name, value: String(value) }];
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, `${path}[${index}]`, name));
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, `${path}.${key}`, key));
}

function suspectsInConfig(component: string, settings: Settings): Suspect[] {
  const { cluster, node, kubeletConfig } = settings;
  const flags = (list: readonly Argument[] = [], ...paths: string[]): Suspect[] =>
    list.map(({ name, value = '' }, index) => ({
      name,
      value,
      ...pointAt(settings, ...paths.map((path) => `${path}[${index}]`)),
    }));
  const fields = (value: unknown, path: string): Suspect[] =>
    leavesOf(value ?? {}, path).map((leaf) => ({
      name: leaf.name,
      value: leaf.value,
      ...pointAt(settings, leaf.path),
    }));
  if (component === 'kubelet') {
    return [
      ...flags(node?.kubeletExtraArgs, ...registrationPaths('kubeletExtraArgs')),
      ...fields(kubeletConfig, 'KubeletConfiguration'),
    ];
  }
  const key = sections[component as keyof typeof sections] as (typeof sections)[keyof typeof sections] | undefined;
  const section = key ? cluster?.[key] : component === 'etcd' ? cluster?.etcd.local : undefined;
  const path = `ClusterConfiguration.${key ?? 'etcd.local'}`;
  const { extraArgs, ...others } = section ?? {};
  return [...flags(extraArgs, `${path}.extraArgs`), ...fields(others, path)];
}

/** The flags and YAML fields in one of the node's own files. */
export function suspectsInFile(name: string, content: string): Suspect[] {
  const origin = originOf({ name, text: redact(content) });
  const isManifest = /^kind: Pod$/m.test(content);
  const settings = origin.text.matchAll(
    /^[ \t]*#.*|(?:--|\b(?=https_proxy=))(\w[\w.-]*)(?:=([^\s"']*))?|^ *(\w+): +(\S+)/gim,
  );
  return Array.from(settings).flatMap(({ 0: all, 1: flag, 2: flagValue, 3: key, 4: keyValue, index }) => {
    const place = origin.place({ start: index + all.search(/\S/), end: index + all.length });
    // The kubelet names its config file in every complaint about what is in it.
    if (flag === 'config' || !(flag ?? key)) return [];
    // Any complaint about a pod names it, so of a manifest's fields only these tell anything.
    if (key && isManifest && key !== 'path' && key !== 'image') return [];
    return [{ name: flag ?? key ?? '', value: unescaped(flagValue ?? keyValue ?? ''), place }];
  });
}

/** The files that give the kubelet its flags, the one that counts most first. */
const flagFiles: Record<NodeOs, (host: Host, signal?: AbortSignal) => Promise<NodePath[]>> = {
  async linux(host, signal) {
    const unit = 'systemctl show --value --property=FragmentPath,DropInPaths,EnvironmentFiles kubelet';
    const named = (await probe(host, { unit }, signal)).unit.match(/(?<!\S)\/\S+/g) ?? [];
    return named.map((path) => host.dialect.path(path)).reverse();
  },
  windows: (host) => Promise.resolve([layoutOf(host.dialect).kubeletFlags]),
};

async function suspectsOnNode(component: string, { host }: Target, signal?: AbortSignal): Promise<Suspect[]> {
  const layout = layoutOf(host.dialect);
  const paths =
    component === 'kubelet'
      ? [...(await flagFiles[host.dialect.os](host, signal)), layout.kubeletConfig]
      : [layout.manifest(component)];
  const files = await host.read(paths).catch(() => []);
  return paths.flatMap((path, index) => suspectsInFile(path, files[index]?.toString() ?? ''));
}

function mentions(words: string, term: string): boolean {
  if (
    term.length < 4 ||
    /^(true|false|null|none|file|directory|kubelet\w*|webhook|127\.0\.0\.1|0\.0\.0\.0)$/i.test(term)
  )
    return false;
  return new RegExp(String.raw`(?<![\w./]|\w-)${RegExp.escape(term)}(?![\w-]|\.\w)`).test(words);
}

/** The suspect that a component's words fit best, by its name, its value, or an item of its value. */
export function likeliest(suspects: readonly Suspect[], evidence: readonly string[]): Suspect | undefined {
  // klog either quotes a value, or writes it as it is with a tab after each line break.
  const logged = evidence.join('\n').replaceAll('\n\t', '\n');
  const words = `${logged}\n${unescaped(logged)}`;
  const fit = ({ name, value }: Suspect): number => {
    const isEverydayWord = /^[a-z]+$/.test(name) && !words.includes(`-${name}`);
    const byName = !isEverydayWord && mentions(words, name) ? 100 : 0;
    const terms = [value, ...value.split(/[,=]/)].filter((term) => mentions(words, term));
    return byName + Math.max(0, ...terms.map((term) => term.length));
  };
  return suspects.filter((it) => it.place && fit(it) > 0).sort((a, b) => fit(b) - fit(a))[0];
}

/** The line behind a symptom: in the user's config if it can be found there, or else in the node's files. */
export async function trace({ component, evidence }: Symptom, target: Target, signal?: AbortSignal): Promise<Pointer> {
  const setting = causeOf(evidence)?.setting;
  const among = (suspects: Suspect[]): Suspect | undefined =>
    setting ? suspects.find(({ name, place }) => place && setting.test(name)) : likeliest(suspects, evidence);
  const suspect = among(suspectsInConfig(component, target)) ?? among(await suspectsOnNode(component, target, signal));
  return { path: suspect?.path, place: suspect?.place };
}
