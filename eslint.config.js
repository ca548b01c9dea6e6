import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import globals from "globals";

export default [js.configs.recommended, {
    languageOptions: {globals: {...globals.browser, Chart: "readonly"}},
    plugins: {stylistic},
    rules: {
        "eqeqeq": "error",
        "max-lines-per-function": ["error", 100],
        "no-eval": "error",
        "no-restricted-properties": ["error", {property: "innerHTML"}, {property: "outerHTML"},
            {property: "insertAdjacentHTML"}],
        "no-var": "error",
        "prefer-const": "error",
        "stylistic/max-len": ["error", 120],
        "stylistic/semi": "error",
    },
}];
