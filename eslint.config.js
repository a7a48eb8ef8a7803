import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const programs = ['webhook', 'plugin', 'monitor'];
const libraries = ['facts', 'report', 'service'];
const source = ['core', ...libraries, ...programs];

const folders = (names) => ({
  regex: `^(\\.\\./)+(${[...names, 'test', 'bench', 'scripts'].join('|')})/`,
  message: 'Imports point one way: webhook, plugin, monitor -> facts, report, service -> core.',
});
const kafkaClient = { regex: '^kafkajs', message: 'kafkajs stays inside facts/kafka, behind our own types.' };
const io = { regex: '^(node:(?!crypto$)|@kubernetes/|fastify)', message: 'core is pure: no I/O, clock or environment.' };
const forbid = (files, ...patterns) => ({ files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } });

export default defineConfig(
  { ignores: ['dist', '.tap', '**/*.compiled.js'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: [...source, 'scripts', 'bench', 'test/lab'].map((folder) => `${folder}/**/*.ts`),
    ignores: ['**/*.test.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      'max-depth': ['error', 4],
      'max-lines': ['error', 300],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  forbid('core/**', folders([...libraries, ...programs]), kafkaClient, io),
  {
    files: ['core/**'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'performance', 'fetch', 'setTimeout', 'setInterval', 'console'],
      'no-restricted-properties': ['error', { object: 'Date', property: 'now' }, { object: 'Math', property: 'random' }],
    },
  },
  ...libraries.map((name) => forbid(`${name}/**`, folders(programs), kafkaClient)),
  forbid('facts/kafka/**', folders(programs)),
  ...programs.map((name) => forbid(`${name}/**`, folders(programs.filter((other) => other !== name)), kafkaClient)),
);
