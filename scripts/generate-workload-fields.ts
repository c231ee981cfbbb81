// Lists the fields of pods and workloads, against which patches are checked: node scripts/generate-workload-fields.ts
import { writeFileSync } from 'node:fs';
import * as models from '@kubernetes/client-node';

interface Model {
  readonly attributeTypeMap: readonly { readonly baseName: string; readonly type: string }[];
}

// The client types quantities as text, but `cpu: 1` is one too.
const quantities = new Set(['limits', 'requests', 'overhead', 'sizeLimit', 'divisor']);
const table = new Map<string, Record<string, string>>();

function describe(name: string): void {
  const model = (models as unknown as Record<string, Model | undefined>)[name];
  if (!model?.attributeTypeMap || table.has(name)) return;
  const fields: Record<string, string> = {};
  table.set(name, fields);
  for (const { baseName, type } of model.attributeTypeMap) {
    const spelling = type
      .replace(/^Array<(.+)>$/, '[]$1')
      .replace(/^\{ \[key: string\]: (.+); \}$/, '{}$1')
      .replace('string', quantities.has(baseName) ? 'IntOrString' : 'string')
      .replace(/^Date$/, 'string');
    fields[baseName] = baseName === 'status' ? 'any' : spelling;
    describe(fields[baseName].replace(/^\W+/, ''));
  }
}

['V1Pod', 'V1Deployment', 'V1DaemonSet'].forEach(describe);
const lines = [...table].map(([name, fields]) => `${JSON.stringify(name)}:${JSON.stringify(fields)}`);
writeFileSync('src/config/patches/generated/workload-fields.json', `{\n${lines.join(',\n')}\n}\n`);
