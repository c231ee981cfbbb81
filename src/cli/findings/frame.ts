import type { createColors } from 'picocolors';
import type { Place } from '../../findings/finding.ts';
import { printable } from '../terminal.ts';

const width = 120;
/** An entry of `extraEnvs`, whose name may be on the line above. */
const variable =
  /((?:token|password|secret|_key)["']?,?\s*["']?value["']?:[ \t]*["']?)((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"',{}[\]#]+)/gi;

/** Config files hold tokens and keys, and frames end up in CI logs. The length stays, so that the marker still lines up. */
function masked(line: string, above: string): string {
  const stars = (secret: string): string => '*'.repeat(secret.length);
  return `${above}\n${line}`
    .replace(variable, (_, name: string, secret: string) => name + stars(secret))
    .slice(above.length + 1)
    .replace(
      /((?:token|certificate-?key|key-data|password|secret|auth)["']?\s*[:=]\s*["']?)((?<=")[^"]+|(?<=')[^']+|[^\s"',{}[\]#]+)/gi,
      (_, key: string, secret: string) => key + stars(secret),
    )
    .replace(
      /(?<=\b[a-z0-9]{6}\.)[a-z0-9]{16}\b|(?<!sha256:)\b[0-9a-f]{64}\b|(?<=:\/\/[^\s/:@]{1,64}:)[^\s/@]+(?=@)/g,
      stars,
    );
}

/** Part of the line that starts at `start`. A margin is masked too, lest a cut hide what marks a secret. */
function excerpt(text: string, start: number, skip: number, above = ''): string {
  const margin = Math.min(skip, width);
  const [line = ''] = text.slice(start + skip - margin, start + skip + 2 * width).split(/[\r\n]/, 1);
  return masked(line, above).slice(margin, margin + width);
}

const shown = (text: string): string => printable(text).replaceAll('\t', ' ');

/** The line of a place, after the line above it, with a marker below. */
export function codeFrame(
  { source: { text }, start, end, line, column }: Place,
  colors: ReturnType<typeof createColors>,
): string[] {
  const lineStart = start - column + 1;
  const skip = column > width - 20 ? column - 40 : 0;
  const row = (label: number | string, content: string): string =>
    `${colors.dim(`  ${String(label).padStart(String(line).length)} |`)} ${content}`.trimEnd();
  const from = Math.max(lineStart - 2 * width, 0);
  const earlier = text
    .slice(from, lineStart)
    .split(/\r\n?|\n/)
    .slice(from > 0 ? 1 : 0, -1);
  const own = excerpt(text, lineStart, skip, earlier.at(-1));
  const above = skip === 0 ? excerpt(earlier.at(-1) ?? '', 0, 0, earlier.at(-2)) : '';
  const offset = column - 1 - skip;
  const marker = '^'.repeat(Math.max(shown(own.slice(offset, offset + end - start)).length, 1));
  return [
    ...(above.trim() ? [row(line - 1, shown(above))] : []),
    row(line, shown(own)),
    row('', ' '.repeat(shown(own.slice(0, offset)).length) + colors.red(marker)),
  ];
}
