// GitHub's published schema, adjusted where graphql-js and the real server differ.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

const modules = resolve(process.env.THATCH_TEST_MODULES);

// graphql-js reads this as it loads. Its development checks only slow down every query.
process.env.NODE_ENV = 'production';

/** @type {typeof import('graphql')} */
export const gql = createRequire(`${modules}/`)('graphql');

const introspection = JSON.parse(readFileSync(join(modules, '@octokit/graphql-schema/schema.json'), 'utf8'));
export const schema = gql.buildClientSchema(introspection.data ?? introspection, { assumeValid: true });

// GitHub puts 64-bit ids in Int fields, and may add a conclusion that today's schema lacks.
gql.GraphQLInt.serialize = (value) => value;
schema.getType('CheckConclusionState').serialize = (value) => value;

/** @param {unknown} value */
function parseOid(value) {
  if (!/^[0-9a-f]{40}$/i.test(value)) throw new gql.GraphQLError(`Could not coerce value ${JSON.stringify(value)} to GitObjectID`);
  return value.toLowerCase();
}
Object.assign(schema.getType('GitObjectID'), { parseValue: parseOid, parseLiteral: (node) => parseOid(node.value) });

/**
 * GitHub lets two fragments give one name different types; gh's own queries rely on it.
 * @param {import('graphql').DocumentNode} document @returns {Error[]}
 */
export const validate = (document) =>
  gql.validate(schema, document).filter(({ message }) => !/conflicting types/.test(message) || /different fields|differing arg/.test(message));

/** @param {import('graphql').GraphQLType} type */
export const isConnection = (type) => gql.getNamedType(type).name.endsWith('Connection');

/** An error with GitHub's `type` beside its message. @param {string} type @param {string} message */
export const typedError = (type, message) => Object.assign(new Error(message), { type });
