import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { bundling } from './bundling.mjs';
import { noticesOf } from './notices.mjs';

rmSync('dist', { recursive: true, force: true });

// CommonJS chunks, because Node's ES module loader alone costs a third of Node's start-up.
// Every name holds a hash, because V8 matches cached code to its source by length alone.
const { output } = await build({
  input: 'src/cli/main.ts',
  ...bundling,
  output: {
    dir: 'dist/chunks',
    format: 'cjs',
    entryFileNames: '[name]-[hash].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    dynamicImportInCjs: false,
    minify: true,
    keepNames: true,
  },
});

await build({
  input: 'src/index.ts',
  ...bundling,
  output: { dir: 'dist/library', format: 'esm', minify: true, keepNames: true },
});

await build({
  input: 'src/index.ts',
  checks: bundling.checks,
  plugins: [dts({ dtsOnly: true })],
  output: { dir: 'dist/library' },
});

writeFileSync('dist/NOTICES.txt', noticesOf(output));

const entry = output.find((chunk) => chunk.isEntry).fileName;
writeFileSync('dist/keelson.cjs', readFileSync('scripts/launcher.cjs', 'utf8').replace('ENTRY', entry), {
  mode: 0o755,
});

// Checking is the work that start-up time dominates.
execFileSync(process.execPath, ['scripts/cache-code.mjs', 'check', 'scripts/warm-up'], {
  stdio: ['ignore', 'ignore', 'inherit'],
});
