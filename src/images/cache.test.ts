import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { cached, cacheDirectory } from './cache.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };
const entry = { kind: 'sample', title: 'Build a sample', recipe: { packages: ['a'] } };
const writing = (name) => vi.fn(async (folder) => writeFileSync(join(folder, name), ''));

describe.runIf(process.platform === 'linux')('the image cache', () => {
  beforeEach(() => void vi.stubEnv('KEELSON_CACHE_DIR', mkdtempSync(join(tmpdir(), 'keelson-cache-'))));
  afterEach(() => {
    rmSync(cacheDirectory(), { recursive: true });
    vi.unstubAllEnvs();
  });

  it('builds once for callers that ask together', async () => {
    const build = vi.fn(() => sleep(100));
    const folders = await Promise.all([1, 2, 3].map(() => cached(entry, operation, build)));
    expect(new Set(folders).size).toBe(1);
    expect(build).toHaveBeenCalledOnce();
  });

  it('builds beside the old entry when the recipe changes', async () => {
    const old = await cached(entry, operation, writing('old'));
    const changed = await cached({ ...entry, recipe: { packages: ['b'] } }, operation, writing('new'));
    expect([readdirSync(old), readdirSync(changed)]).toEqual([['old'], ['new']]);
  });

  it('keeps nothing of a build that failed', async () => {
    const failing = (folder) => writing('half')(folder).then(() => Promise.reject(new Error('no mirror')));
    await expect(cached(entry, operation, failing)).rejects.toThrow('no mirror');
    expect(readdirSync(await cached(entry, operation, writing('whole')))).toEqual(['whole']);
  });

  it('takes over from a builder that was killed', async () => {
    const builder = `
      import { writeFileSync } from 'node:fs';
      import { cached } from ${JSON.stringify(new URL('cache.ts', import.meta.url))};
      await cached(${JSON.stringify(entry)}, { signal: new AbortController().signal, report() {} }, (folder) => {
        writeFileSync(folder + '/half', '');
        console.log('building');
        return new Promise((resolve) => process.stdin.on('end', resolve).resume());
      });`;
    const child = spawn(process.execPath, ['--input-type', 'module', '--eval', builder]);
    await once(child.stdout, 'data');
    const waiting = cached(entry, operation, writing('whole'));
    child.kill('SIGKILL');
    expect(readdirSync(await waiting)).toEqual(['whole']);
  });
});
