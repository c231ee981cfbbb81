#!/usr/bin/env node
// Becomes dist/keelson.cjs. It loads the chunks itself, so as to hand V8 the code that was compiled at build time.
/* eslint-disable @typescript-eslint/no-require-imports */
const { existsSync, readFileSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

// npm only warns of this, and an older one would fail halfway through a command.
if (parseInt(process.versions.node) < 26) {
  console.error(`error: keelson needs Node.js 26 or later, and this is ${process.version}.`);
  process.exit(1);
}

// V8 checks only its own version, and crashes on code from another build of it, such as Linux's on Windows.
// Any Node.js but the one that built the package compiles the source.
const nodeBuild = [process.version, process.platform, process.arch, statSync(process.execPath).size].join('-');
const chunks = new Map();

function load(request) {
  if (!request.startsWith('./')) return require(request);
  const filename = join(__dirname, 'chunks', request);
  if (!chunks.has(filename)) {
    const cacheFile = `${filename}.${nodeBuild}.v8`;
    const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
    const source = `(function (exports, require, module, __filename) {${readFileSync(filename, 'utf8')}\n})`;
    const chunk = { script: new Script(source, { filename, cachedData }), cacheFile, exports: {} };
    chunks.set(filename, chunk);
    chunk.script.runInThisContext()(chunk.exports, load, chunk, filename);
  }
  return chunks.get(filename).exports;
}

module.exports = chunks;
load('./ENTRY');
