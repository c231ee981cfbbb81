import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { apiVersionOf, documentTypes } from '../config/document-types.ts';
import { migrate } from '../config/migrate/migrate.ts';
import { documentsOf, readConfigFile, treesOf } from '../config/read.ts';
import { KeelsonError } from '../findings/errors.ts';
import { checkConfig } from './check.ts';
import { fixConfig } from './fix.ts';

const settings = {
  seed: Number(process.env.KEELSON_TEST_SEED ?? 3),
  numRuns: Number(process.env.KEELSON_TEST_RUNS ?? 150),
};
const source = (text) => ({ name: 'f', text });
const word = fc.constantFrom(
  'a',
  'v',
  'yes',
  '10',
  '',
  'a: b',
  'x,y',
  'two\nlines\n',
  '10.0.0.0/8',
  '::1',
  '/etc/a',
  'feature-gates',
  'A=true',
);
const scalars = {
  text: word,
  boolean: fc.boolean(),
  integer: fc.nat(70_000),
  number: fc.constant(0.5),
  duration: fc.constantFrom('5m', '0', '1h0m0s'),
  'duration-or-nanoseconds': fc.constant('5s'),
  quantity: fc.constant('1Gi'),
  time: fc.constant('2030-01-01T00:00:00Z'),
};
const sometimes = (rare, usual, odds) => fc.oneof({ arbitrary: rare, weight: 1 }, { arbitrary: usual, weight: odds });

/** Values of a shape; when `faulty`, with the slips that --fix mends and some that it cannot. */
function valuesOf(shape, faulty) {
  const slip = fc.constantFrom(true, 2, '7', 'false', null, { v: 2, a: 'b' }, [{ name: 'v', value: '2' }]);
  return faulty ? sometimes(slip, fitting(shape, faulty), 4) : fitting(shape, faulty);
}

function fitting(shape, faulty) {
  if (shape.type === 'list') return fc.array(valuesOf(shape.of, faulty), { maxLength: 2 });
  if (shape.type === 'map') return fc.dictionary(word, valuesOf(shape.of, faulty), { maxKeys: 3 });
  if (shape.type !== 'fields') return shape.choices ? fc.constantFrom(...shape.choices) : scalars[shape.type];
  const names = Object.keys(shape.fields).filter(
    (name) => !['apiVersion', 'kind', 'type', 'useHyperKubeImage'].includes(name),
  );
  const entries = Object.fromEntries(
    Object.entries(shape.fields).map(([name, below]) => [
      name,
      fc.tuple(
        faulty ? sometimes(fc.constant(name.toLowerCase()), fc.constant(name), 5) : fc.constant(name),
        valuesOf(below, faulty),
      ),
    ]),
  );
  return fc
    .shuffledSubarray(names, { maxLength: Math.min(names.length, 7) })
    .chain((chosen) => fc.tuple(...[...chosen, ...shape.required].map((name) => entries[name])))
    .map(Object.fromEntries);
}

function documentOf(name, version, faulty) {
  const type = documentTypes.find((it) => it.name === name)!;
  const own = type.versions.has(version) ? version : type.latest;
  return fitting(type.versions.get(own), faulty).map((body) => ({
    apiVersion: apiVersionOf(type, own),
    kind: type.kind,
    ...body,
  }));
}

const style = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  collectionStyle: fc.constantFrom('any', 'any', 'flow'),
});

/** Comments go on lines that are no part of a multi-line string. */
function commented(text, every, lineBreak) {
  const lines = text.split('\n').map((line, index, all) => {
    if (index % every > 0 || /^ *[[{]/.test(all[index + 1]) || !/^[ -]*\w+:( [\w./]+)?$/.test(line)) return line;
    return index % 2 ? `${line} # c${index}` : `${/^ */.exec(line)}# c${index}\n${line}`;
  });
  return lines.join('\n').replaceAll('\n', lineBreak);
}

function files(faulty, wrap = (texts) => texts.join('---\n')) {
  const documents = fc
    .tuple(
      fc.constantFrom('v1beta1', 'v1beta2', 'v1beta3', 'v1beta4'),
      fc.shuffledSubarray(['cluster', 'init', 'join', 'kubelet', 'kubeProxy'], { minLength: 1, maxLength: 3 }),
    )
    .chain(([version, names]) => fc.tuple(...names.map((name) => documentOf(name, version, faulty))));
  return fc
    .tuple(documents, style, fc.integer({ min: 1, max: 3 }), fc.constantFrom('\n', '\r\n'))
    .map(([all, options, every, lineBreak]) =>
      commented(wrap(all.map((it) => stringify(it, { ...options, compat: 'yaml-1.1' }))), every, lineBreak),
    );
}

const kindFiles = files(true, (texts) =>
  stringify({ apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', kubeadmConfigPatches: texts, nodes: [{}, {}] }),
);
const faultyFiles = fc.oneof(files(true), kindFiles);
const kindClusters = documentOf('kind', '', true).map((it) => stringify(it));
const commentsIn = (text) => [...new Set(text.match(/# c\d+/g))].sort();
const meaningOf = (text) => documentsOf(treesOf(readConfigFile(source(text)).documents, []));

test('--fix leaves nothing to mend, and keeps comments', async () => {
  const property = fc.property(faultyFiles, (text) => {
    const once = fixConfig(source(text));
    expect(once.findings.filter(({ fix }) => fix)).toEqual([]);
    expect(fixConfig(once.source).source.text).toBe(once.source.text);
    expect(commentsIn(once.source.text)).toEqual(commentsIn(text));
  });
  await fc.assert(property, settings);
});

test('migrate is idempotent, and keeps comments and meaning', async () => {
  const property = fc.property(files(false), (text) => {
    const once = migrate(source(text)).text;
    expect(once).not.toMatch(/kubeadm.k8s.io\/v1beta[123]/);
    expect(migrate(source(once)).text).toBe(once);
    expect(commentsIn(once)).toEqual(commentsIn(text));
    expect(meaningOf(once)).toEqual(meaningOf(text));
  });
  await fc.assert(property, settings);
});

test('no input crashes the reader, and every place is in the file', async () => {
  const debris = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom(
      ...'\n\t :-[]{}"\'#|>?,%',
      '&a ',
      '*a',
      '<<: ',
      '\n---\n',
      '\n...\n',
      '!!set ',
      '? ',
      '\nkind: Cluster\n',
    ),
  );
  const damaged = fc
    .tuple(
      fc.oneof(faultyFiles, files(false), kindClusters),
      fc.array(fc.tuple(fc.nat(), fc.nat(4), debris), { maxLength: 3 }),
    )
    .map(([text, cuts]) =>
      cuts.reduce(
        (it, [at, length, put]) => it.slice(0, at % it.length) + put + it.slice((at % it.length) + length),
        text,
      ),
    );
  const property = fc.property(damaged, (text) => {
    for (const { place } of checkConfig(source(text)).findings) {
      if (place) expect(text.slice(0, place.start).split(/\r\n?|\n/)).toHaveLength(place.line);
    }
    fixConfig(source(text));
    try {
      migrate(source(text));
    } catch (error) {
      expect(error).toBeInstanceOf(KeelsonError);
    }
  });
  await fc.assert(property, settings);
});
