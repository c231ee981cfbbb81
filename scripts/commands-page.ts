import { resolve, type Resolved } from '../src/cli/command-line.ts';
import type { Flags } from '../src/cli/command.ts';
import { flagRow } from '../src/cli/help.ts';
import { root } from '../src/cli/root.ts';

/** A command and all those below it, in the order of help. */
export async function allCommands(words: string[] = []): Promise<Resolved[]> {
  const here = await resolve(root, words);
  const below = (here.command.subcommands ?? []).map(({ name }) => allCommands([...words, name]));
  return [here, ...(await Promise.all(below)).flat()];
}

/** Help quotes commands, where Markdown sets them as code. */
const prose = (text: string): string =>
  text
    .split(/"([^"]+)"|(?<![\w-])(--[a-z][\w-]*|\$\w+|\S*\/\S*\w)/)
    .map((part = '', index) => (index % 3 === 0 ? part.replace(/[*_<\\[]/g, '\\$&') : part && `\`${part}\``))
    .join('');

const flagList = (flags: Flags): string =>
  Object.entries(flags)
    .map(flagRow)
    .map(([term, text]) => `- \`${term.trim()}\`: ${prose(text)}`)
    .join('\n');

function section({ path, entry, command, inherited }: Resolved): string[] {
  const { description = '', operands, flags = {}, examples = [] } = command;
  const isTop = path.split(' ').length === 2;
  const title = `${path}${operands ? ` ${operands.usage}` : ''}`;
  const own = { ...(command.run && flags), ...(isTop && inherited.rootfs && { rootfs: inherited.rootfs }) };
  return [
    `${isTop ? '###' : '####'} \`${title}\``,
    prose(`${entry.summary}. ${description}`),
    ...(command.run ? [['```sh', ...examples, '```'].join('\n')] : []),
    flagList(own),
  ];
}

export async function commandsPage(): Promise<string> {
  const [top, ...commands] = await allCommands();
  const parts = [
    '# Commands',
    'What `--help` says of each command. `node scripts/generate-references.ts` writes this page from the source. Phases are left out: `keelson init phase --help` lists those of `init`, and so on.',
    'Every command takes these flags:',
    flagList(top.inherited),
  ];
  let previous: Resolved | undefined;
  let group: string | undefined;
  for (const it of commands.filter(({ path }) => !path.split(' ').includes('phase'))) {
    if (it.entry.group && it.entry.group !== group) parts.push(`## ${(group = it.entry.group)}`);
    const isAlike = Object.keys(it.command.flags ?? {}).length > 3 && it.command.flags === previous?.command.flags;
    if (isAlike) parts.push(`\`${it.path}\` takes the same flags. ${prose(it.entry.summary)}.`);
    else parts.push(...section(it));
    previous = it;
  }
  return parts.join('\n\n');
}
