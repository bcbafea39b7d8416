import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }], "max-len": ["error", 120] } },
  {
    files: ["explorer.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      "no-restricted-syntax": ["error", ...markup.map((name) => ({
        selector: `Identifier[name=${name}]`,
        message: "Text from models stays text: build nodes instead.",
      }))],
    },
  },
  { files: ["tests/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
