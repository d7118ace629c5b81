export { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
export { EditorView, keymap } from "@codemirror/view";
export { tags } from "@lezer/highlight";
export { graphql } from "cm6-graphql";
export { basicSetup } from "codemirror";
export { buildClientSchema, getIntrospectionQuery, getNamedType, getOperationAST, parse } from "graphql";
