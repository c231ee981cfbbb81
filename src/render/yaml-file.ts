import { isDeepStrictEqual } from 'node:util';
import { isMapping } from '../config/values.ts';
import { toYaml } from '../config/yaml-writer.ts';
import { parseYamlValues } from '../config/yaml/parse.ts';
import { KeelsonError } from '../findings/errors.ts';
import type { NodePath } from '../platform/dialect.ts';
import type { FileArtifact } from './artifact.ts';

/** A file that is current whenever it holds the same value, however that is laid out, and whichever tool wrote it. */
export function yamlFile(path: NodePath, value: unknown, mode: number): FileArtifact {
  const sameAs = (text: string): boolean => {
    try {
      return isDeepStrictEqual(meaningOf(parseYamlValues({ name: path, text })), meaningOf([value]));
    } catch (error) {
      if (error instanceof KeelsonError) return false;
      throw error;
    }
  };
  return { path, content: toYaml(value), mode, sameAs };
}

/** Fields that Go writes even when they are unset. Elsewhere an empty value can matter, as in `emptyDir: {}`. */
const ALWAYS_WRITTEN = new Set([
  ...['status', 'resources', 'containerRuntimeEndpoint', 'webhook', 'memorySwap', 'crashLoopBackOff'],
  ...['logging', 'flushFrequency', 'verbosity', 'options', 'json', 'text', 'infoBufferSize'],
]);

function isUnset(key: string, value: unknown): boolean {
  if (value === null || value === undefined || (value === '0s' && key !== 'value')) return true;
  return ALWAYS_WRITTEN.has(key) && [{}, '', 0, '0'].some((zero) => isDeepStrictEqual(value, zero));
}

/** Maps whose keys are the user's own, and in which every value but null counts. */
const FREE_MAPS = new Set(['evictionSoftGracePeriod', 'labels', 'annotations']);

export function meaningOf(value: unknown): unknown {
  return meaningUnder('', value);
}

function meaningUnder(parent: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map(meaningOf);
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [key, meaningUnder(key, child)] as const);
  return Object.fromEntries(
    entries.filter(([key, child]) => (FREE_MAPS.has(parent) && typeof child === 'string') || !isUnset(key, child)),
  );
}
