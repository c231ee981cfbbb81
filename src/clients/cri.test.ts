import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { localHost } from '../hosts/local-host.ts';
import { withCri } from './cri.ts';

/** Removes a sandbox through a runtime that refuses the removal with each of `refusals` in turn. */
async function removal(...refusals: string[]) {
  const [folder, calls] = [mkdtempSync(join(tmpdir(), 'keelson-cri-')), [] as string[]];
  const server = createServer((request, response) => {
    calls.push(request.url.replace(/.*\//, ''));
    const refusal = calls.at(-1) === 'RemovePodSandbox' && refusals.shift();
    response.setHeader('content-type', 'application/grpc');
    response.addTrailers(refusal ? { 'grpc-status': 2, 'grpc-message': encodeURI(refusal) } : { 'grpc-status': 0 });
    response.end(Buffer.alloc(refusal ? 0 : 5));
  });
  await once(server.listen(join(folder, 'cri.sock')), 'listening');
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  await withCri(localHost(), `unix://${folder}/cri.sock`, undefined, (cri) => cri.removeSandbox('id'));
  return calls;
}

it.runIf(process.platform !== 'win32')('waits out a container that is starting, and nothing else', async () => {
  const both = ['StopPodSandbox', 'RemovePodSandbox'];
  expect(await removal("container is in starting state, can't be removed")).toEqual([...both, ...both]);
  await expect(removal('device or resource busy')).rejects.toMatchObject({ detail: 'device or resource busy' });
});
