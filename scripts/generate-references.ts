// Writes the JSON Schemas and the pages on rules and commands: node scripts/generate-references.ts
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { referenceFiles } from './reference-files.ts';

for (const [path, text] of Object.entries(await referenceFiles())) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
