// Adds a release to the catalog, or replaces the one of the same minor. See docs/catalog.md.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { compare, minor } from 'semver';
import { readEtcd } from './catalog/etcd.ts';
import { readKubernetes } from './catalog/kubernetes.ts';
import type { Column } from './catalog/probe.ts';

interface Catalog {
  format: 1;
  versions: string[];
  /** Each name has one letter for each of the versions. */
  tables: Record<string, Column>;
}

function withRelease(old: Catalog, version: string, added: Record<string, Column>): Catalog {
  const versions = [...old.versions.filter((other) => minor(other) !== minor(version)), version].sort(compare);
  const tables: Record<string, Column> = {};
  for (const [table, column] of Object.entries(added)) {
    const before = old.tables[table] ?? {};
    const letter = (name: string, of: string) =>
      (of === version ? column[name] : before[name]?.[old.versions.indexOf(of)]) ?? '-';
    const rows = Object.keys({ ...before, ...column })
      .sort()
      .map((name) => [name, versions.map((of) => letter(name, of)).join('')]);
    tables[table] = Object.fromEntries(rows.filter(([, history]) => /[^-]/.test(history)));
  }
  return { format: 1, versions, tables };
}

const [product, path] = process.argv.slice(2);
const read = { kubernetes: readKubernetes, etcd: readEtcd }[product];
if (!read || !path) {
  console.error('Usage: node scripts/catalog.ts kubernetes BIN_FOLDER | etcd PROGRAM');
  process.exit(2);
}
const file = new URL(`../src/releases/catalog/generated/${product}.json`, import.meta.url);
const old: Catalog = existsSync(file)
  ? JSON.parse(readFileSync(file, 'utf8'))
  : { format: 1, versions: [], tables: {} };
const { version, tables } = await read(resolve(path), old.tables);
writeFileSync(file, `${JSON.stringify(withRelease(old, version, tables), null, 1)}\n`);
const counts = Object.entries(tables).map(
  ([table, column]) => `${Object.values(column).filter((code) => code !== '-').length} ${table}`,
);
console.log(`${product} ${version}: ${counts.join(', ')}`);
