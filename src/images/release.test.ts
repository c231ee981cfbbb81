import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fetchText } from './download.ts';
import { architecture } from './oci.ts';
import { ensureRelease } from './release.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };

test.runIf(process.platform === 'linux')('a release is kept only if its checksums are right', async () => {
  const sum = createHash('sha256').update('program').digest('hex');
  const files = {
    kubelet: 'program',
    'kubelet.sha256': sum,
    kubectl: 'changed',
    'kubectl.sha256': sum,
    kubeadm: 'program',
  };
  const server = createServer(({ url }, response) => {
    const body = files[url.replace(`/v1.34.3/bin/linux/${architecture}/`, '')];
    response.writeHead(body ? 200 : 404).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cache = mkdtempSync(join(tmpdir(), 'keelson-'));
  onTestFinished(() => {
    server.close();
    rmSync(cache, { recursive: true });
  });
  vi.stubEnv('KEELSON_CACHE_DIR', cache);
  vi.stubEnv('KEELSON_RELEASE_URL', `http://127.0.0.1:${server.address().port}/`);
  vi.stubEnv('no_proxy', '*');

  await expect(ensureRelease('1.34', ['kubelet'], operation)).rejects.toThrow('full version');
  await expect(ensureRelease('1.34.3', ['kubelet', 'kubectl'], operation)).rejects.toThrow(
    /kubectl has the SHA-256 \w+, not the published/,
  );
  await expect(ensureRelease('1.34.3', ['kubeadm'], operation)).rejects.toThrow(/download .*kubeadm.sha256/);
  expect(readdirSync(join(cache, 'v1')).filter((it) => !it.endsWith('.lock'))).toEqual([]);
  const folder = await ensureRelease('1.34.3', ['kubelet'], operation);
  expect(readFileSync(join(folder, 'kubelet'), 'utf8')).toBe('program');
});

test("a mirror's login is sent to it alone, and is never shown", async () => {
  const logins = [];
  const serve = async (answer) => {
    const server = createServer(({ headers }, response) => {
      logins.push(headers.authorization);
      answer(response);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    return `127.0.0.1:${server.address().port}`;
  };
  const store = await serve((response) => response.end('text'));
  const moved = await serve((response) => response.writeHead(302, { location: `http://${store}/a` }).end());
  const refusing = await serve((response) => response.writeHead(401).end());
  vi.stubEnv('no_proxy', '*');

  expect(await fetchText(`http://me:secret@${moved}/a`, operation)).toBe('text');
  expect(logins).toEqual([`Basic ${btoa('me:secret')}`, undefined]);
  await expect(fetchText(`http://me:secret@${refusing}/a`, operation)).rejects.toThrow(
    `download http://${refusing}/a:`,
  );
});
