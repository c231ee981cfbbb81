import { format, resolveConfig } from 'prettier';
import { allRules } from '../src/check/silence.ts';
import { jsonSchemas } from '../src/config/schemas/json-schema.ts';
import { commandsPage } from './commands-page.ts';

function rulesPage(): string {
  const rules = allRules().sort((a, b) => (a.id < b.id ? -1 : 1));
  return [
    '# Rules',
    'What [`keelson check`](check.md) looks for, with the usual severity of each rule. `node scripts/generate-references.ts` writes this page from the source.',
    ...rules.map(
      ({ id, severity, description }) => `- **\`${id}\`** (${severity}): ${description.replace(/[*_<\\]/g, '\\$&')}`,
    ),
  ].join('\n\n');
}

/** The files that are generated from the source, by path. */
export async function referenceFiles(): Promise<Record<string, string>> {
  const schemas = Object.entries(jsonSchemas()).map(([name, schema]) => [`schemas/${name}`, JSON.stringify(schema)]);
  const files: Record<string, string> = {};
  for (const [filepath, text] of [
    ...schemas,
    ['docs/rules.md', rulesPage()],
    ['docs/commands.md', await commandsPage()],
  ]) {
    files[filepath] = await format(text, { ...(await resolveConfig(filepath)), filepath });
  }
  return files;
}
