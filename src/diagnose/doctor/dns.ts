import { addAbortSignal } from 'node:stream';
import { familyOf } from '../../config/network.ts';
import type { Host } from '../../hosts/host.ts';

const [typeA, typeAAAA, classInternet] = [1, 28, 1];
const headerBytes = 12;
const lengthBytes = 2;

/** Whether a name server has an address for `name`. It is asked over TCP, which every host can dial. */
export async function hasRecord(
  host: Host,
  server: string,
  name: string,
  signal: AbortSignal,
  family = familyOf(server),
): Promise<boolean> {
  const labels = name.split('.').filter(Boolean);
  const question = [
    ...labels.flatMap((label) => [label.length, ...Buffer.from(label)]),
    ...[0, 0, family === 6 ? typeAAAA : typeA, 0, classInternet],
  ];
  // Query 1, recursion desired, one question.
  const query = Buffer.from([0, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, ...question]);
  query.writeUInt16BE(query.length - lengthBytes);
  const stream = addAbortSignal(signal, await host.connect({ host: server, port: 53 }, signal));
  stream.write(query);
  let reply = Buffer.alloc(0);
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    reply = Buffer.concat([reply, chunk]);
    if (reply.length >= lengthBytes + headerBytes) return reply.readUInt16BE(lengthBytes + 6) > 0;
  }
  throw new Error('the connection closed with no answer');
}
