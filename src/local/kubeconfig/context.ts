import * as z from 'zod/mini';
import { failure } from '../../findings/errors.ts';
import type { Kubeconfig } from '../../render/kubeconfig.ts';
import { checkIsReplaceable, editKubeconfigFile, readKubeconfigFile, type KubeconfigFiles } from './file.ts';
import { lists, type Entry, type KubeconfigText, type List } from './text.ts';

const bodyKeys = { clusters: 'cluster', contexts: 'context', users: 'user' } as const;

// Each entry that keelson writes carries this extension, which kubectl keeps. No other entry is ever changed.
const markName = 'keelson';
const markSchema = z.object({
  formatVersion: z.literal(1),
  clusterId: z.string(),
  previousContext: z.optional(z.string()),
});
const bodySchema = z.object({ extensions: z.array(z.object({ name: z.string(), extension: z.unknown() })) });
type Mark = z.infer<typeof markSchema>;

function markOf(list: List, entry: Entry): Mark | undefined {
  const extensions = bodySchema.safeParse(entry[bodyKeys[list]]).data?.extensions;
  return markSchema.safeParse(extensions?.find((it) => it.name === markName)?.extension).data;
}

function refuseForeign({ contents, source }: KubeconfigText, name: string): void {
  const list = lists.find((it) => contents[it].some((entry) => entry.name === name && !markOf(it, entry)));
  if (!list) return;
  const message = `${source.name} already has a ${bodyKeys[list]} named ${name}, which keelson did not make.`;
  throw failure('kubeconfig', message, 'Choose another --name, or another file with --kubeconfig.');
}

/** Takes entries out, and goes back to the context that was current before them. */
function takeOut(text: KubeconfigText, isDoomed: (entry: Entry, mark: Mark) => boolean): void {
  const doomedIn = (list: List) => (entry: Entry) => {
    const mark = markOf(list, entry);
    return mark !== undefined && isDoomed(entry, mark);
  };
  const current = text.contents.contexts
    .filter(doomedIn('contexts'))
    .find((it) => it.name === text.contents['current-context']);
  if (current) text.setCurrent(markOf('contexts', current)?.previousContext ?? '');
  for (const list of lists) {
    for (let index; (index = text.contents[list].findIndex(doomedIn(list))) >= 0;) text.remove(list, index);
  }
}

export interface Context {
  readonly name: string;
  readonly clusterId: string;
  readonly access: Pick<Kubeconfig, 'server' | 'ca' | 'cert' | 'key'>;
}

export function entriesOf(
  { name, clusterId, access }: Context,
  previousContext?: string,
  namespace?: string,
): Record<List, Entry> {
  const data = (pem = ''): string => Buffer.from(pem).toString('base64');
  const marked = (more = {}): object => ({
    extensions: [{ name: markName, extension: { formatVersion: 1, clusterId, ...more } }],
  });
  return {
    clusters: { name, cluster: { server: access.server, 'certificate-authority-data': data(access.ca), ...marked() } },
    contexts: {
      name,
      context: { cluster: name, user: name, ...(namespace && { namespace }), ...marked({ previousContext }) },
    },
    users: {
      name,
      user: { 'client-certificate-data': data(access.cert), 'client-key-data': data(access.key), ...marked() },
    },
  };
}

function putIn(text: KubeconfigText, context: Context): void {
  refuseForeign(text, context.name);
  const earlier = text.contents.contexts.find(
    (it) => it.name === context.name && markOf('contexts', it)?.clusterId === context.clusterId,
  );
  // The user's choice: without it, kubectl would silently act on another namespace.
  const namespace = z.object({ namespace: z.string() }).safeParse(earlier?.context).data?.namespace;
  takeOut(text, (entry) => entry.name === context.name);
  const entries = entriesOf(context, text.contents['current-context'], namespace);
  for (const list of lists) text.add(list, entries[list]);
  text.setCurrent(context.name);
}

/** Finds now what would refuse the context once the cluster is up. */
export async function checkContext({ all, target }: KubeconfigFiles, name: string): Promise<void> {
  await checkIsReplaceable(target);
  for (const path of all) {
    const text = await readKubeconfigFile(path);
    // In a list of files, the first entry of a name hides the others.
    if (path === target) putIn(text, { name, clusterId: '', access: { server: '' } });
    else refuseForeign(text, name);
  }
}

/** Adds the context, in place of keelson's earlier one of that name, and makes it current. */
export function addContext(path: string, context: Context): Promise<void> {
  return editKubeconfigFile(path, (text) => putIn(text, context), true);
}

export async function removeContext(path: string, clusterId: string): Promise<void> {
  const { contents } = await readKubeconfigFile(path);
  if (!lists.some((list) => contents[list].some((entry) => markOf(list, entry)?.clusterId === clusterId))) return;
  await editKubeconfigFile(path, (text) => {
    const own = text.contents.contexts.find((entry) => markOf('contexts', entry)?.clusterId === clusterId);
    const previousContext = own && markOf('contexts', own)?.previousContext;
    takeOut(text, (_, mark) => mark.clusterId === clusterId);
    // A later cluster that would have gone back to this one goes back to where this one would have.
    for (const entry of text.contents.contexts) {
      const mark = markOf('contexts', entry);
      if (!own || !mark || mark.previousContext !== own.name) continue;
      const extensions = bodySchema
        .parse(entry.context)
        .extensions.map((it) => (it.name === markName ? { ...it, extension: { ...mark, previousContext } } : it));
      text.remove(
        'contexts',
        text.contents.contexts.findIndex((it) => it.name === entry.name),
      );
      text.add('contexts', { ...entry, context: { ...(entry.context as object), extensions } });
    }
  });
}
