import js from "@eslint/js";
import globals from "globals";

const page = "shared/api/page/**";

export default [
  { ignores: ["target", "dist", "**/vendor"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: [`${page}/*.js`], languageOptions: { globals: { ...globals.browser, ...globals.serviceworker } } },
  { ignores: [page], languageOptions: { globals: globals.node } },
  // These also hold functions that run in the page.
  { files: ["tests/browser/**/*.js"], languageOptions: { globals: globals.browser } },
];
