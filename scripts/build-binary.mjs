// Puts the command inside a copy of Node.js, for nodes that have none.
// Usage: npm run build:binary [-- NODE], where NODE is another platform's build of this same Node.js version.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { bundling } from './bundling.mjs';
import { linkLibatomicInto } from './libatomic.mjs';

const runtime = process.argv[2] ?? process.execPath;
const isOwnRuntime = runtime === process.execPath;
const executable = runtime.endsWith('.exe') ? 'release/keelson.exe' : 'release/keelson';

if (isOwnRuntime && process.config.variables.node_shared) {
  console.error('This Node.js keeps its code in a shared library, so a copy of it would not run alone.');
  console.error('Build with a release from nodejs.org.');
  process.exit(1);
}

await build({
  input: 'scripts/binary-entry.cjs',
  ...bundling,
  output: {
    file: 'release/work/main.cjs',
    format: 'cjs',
    codeSplitting: false,
    dynamicImportInCjs: false,
    minify: true,
    keepNames: true,
  },
});
const config = {
  main: 'release/work/main.cjs',
  executable: runtime,
  output: executable,
  disableExperimentalSEAWarning: true,
  // Compiled code suits only the build of V8 that made it.
  useCodeCache: isOwnRuntime,
};
writeFileSync('release/work/config.json', JSON.stringify(config));
execFileSync(process.execPath, ['--build-sea', 'release/work/config.json']);
linkLibatomicInto(executable);
// macOS runs nothing unsigned.
if (isOwnRuntime && process.platform === 'darwin') execFileSync('codesign', ['--force', '--sign', '-', executable]);
rmSync('release/work', { recursive: true });
console.log(executable);
