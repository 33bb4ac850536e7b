/** Go's text/template. */
export { TemplateError } from './error.ts';
export { func, method } from './func.ts';
export { parse, type Template } from './template.ts';
export { toBytes } from './utf8.ts';
export { Complex, Float, Func, GoMap, isSlice, Struct, structType, type Param, type Value } from './values.ts';
