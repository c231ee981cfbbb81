import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Imports point down this list, never up.
const layers = [
  'cli',
  'library',
  'local',
  'fleet',
  'workflows',
  'diagnose',
  'images',
  'clients',
  'hosts',
  'check',
  'render',
  'pki',
  'config',
  'platform',
  'releases',
  'findings',
];
const pureLayers = ['check', 'render', 'config', 'platform', 'releases', 'findings'];
const machineModules = '^node:(path$|fs|os$|process$|child_process$|net$|http|tls$|dns)';

function layerRules(layer, index) {
  const above = layers.slice(0, index).join('|');
  const patterns = [];
  if (above) {
    patterns.push({
      regex: `^(\\.\\./)+((${above})/|index\\.ts$)`,
      message: `${layer}/ may import only the layers below it.`,
    });
  }
  const rules = { 'no-restricted-imports': ['error', { patterns }] };
  if (pureLayers.includes(layer)) {
    const message = `${layer}/ is pure: it never asks what machine it runs on.`;
    patterns.push({ regex: machineModules, message });
    rules['no-restricted-globals'] = ['error', { name: 'process', message }];
  }
  if (layer !== 'cli') {
    rules['no-console'] = 'error';
    rules['no-restricted-properties'] = [
      'error',
      ...['stdout', 'stderr', 'exit'].map((property) => ({
        object: 'process',
        property,
        message: 'Only cli/ prints or exits.',
      })),
    ];
  }
  return { files: [`src/${layer}/**/*.ts`], ignores: ['**/*.test.ts'], rules };
}

export default defineConfig(
  { ignores: ['dist/', 'release/', '**/generated/'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['**/*.test.ts'],
    rules: {
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector: ":not(AwaitExpression) > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
          message: 'Await it, or the test ends before the property is tried.',
        },
      ],
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['**/*.test.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  layers.map(layerRules),
);
