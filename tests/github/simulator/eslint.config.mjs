import { createRequire } from 'node:module';

// The packages are installed under target/, not beside this file.
const js = createRequire(`${process.env.THATCH_TEST_MODULES}/`)('@eslint/js');
const globals = Object.fromEntries(['Buffer', 'URL', 'URLSearchParams', 'btoa', 'console', 'process'].map((name) => [name, 'readonly']));

export default [js.configs.recommended, { languageOptions: { globals }, rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_' }] } }];
