import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';

const exactly = 'This rounds long numbers. Use src/api/json.ts.';

export default defineConfig(
  globalIgnores(['dist', 'src/api/schema.gen.ts', 'test-results', 'playwright-report']),
  js.configs.recommended,
  // The sample apps' pages, linted from the root, and the bridge. TypeScript knows their globals.
  { files: ['**/pages/*.js', '**/bridge.js'], rules: { 'no-undef': 'off' } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [hooks.configs.flat.recommended],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'JSON', property: 'parse', message: exactly },
        { object: 'JSON', property: 'stringify', message: exactly },
      ],
    },
  },
);
