// The REST endpoint: finding the repository and the route, paging, and conditional requests.
import { createHash } from 'node:crypto';
import { Page, Refusal, routes } from './rest-routes.mjs';
import { problem } from './world.mjs';

/** @typedef {import('./world.mjs').World} World */
/** @typedef {import('./world.mjs').Call} Call */
/** @typedef {import('./world.mjs').Reply} Reply */

// `:name` is one path segment; `*name` may span several, so a slash in a branch works raw or as %2F.
const PATTERNS = Object.entries(routes).map(([path, handler]) => ({
  pattern: new RegExp(`^${path.replace(/:(\w+)/g, '(?<$1>[^/]+)').replace(/\*(\w+)/g, '(?<$1>.+)')}$`),
  handler,
}));

/** @param {Page} list @param {URLSearchParams} params @param {string} address @returns {Reply} */
function paginate({ items, render, wrap }, params, address) {
  const positive = (name, fallback) => (parseInt(params.get(name)) > 0 ? parseInt(params.get(name)) : fallback);
  const size = Math.min(100, positive('per_page', 30));
  const page = positive('page', 1);
  const last = Math.max(1, Math.ceil(items.length / size));
  const link = Object.entries({ ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) })
    .map(([rel, number]) => `<${address}?${new URLSearchParams({ ...Object.fromEntries(params), page: number })}>; rel="${rel}"`)
    .join(', ');
  const shown = items.slice((page - 1) * size, page * size).map(render);
  return { status: 200, headers: link ? { link } : {}, body: wrap(shown, items.length) };
}

/** @param {World} world @param {Call} call @returns {Reply} */
function answer(world, { method, url }) {
  const [, prefix = '', path] = /^(\/api\/v3)?(.*?)\/?$/.exec(url.pathname);
  // Unlike a missing resource, a missing route is logged: it may well exist on GitHub.
  const unmodelled = () => problem(404, world.complain('unmodelled', `The simulator does not model ${method} ${url.pathname}`));
  if (method !== 'GET') return unmodelled();
  const [matched, fullName, id, tail = ''] = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(\/.*)?$/.exec(path) ?? [];
  const route = matched && PATTERNS.find(({ pattern }) => pattern.test(tail));
  if (!route) return unmodelled();
  const { repo, moved } = fullName ? world.findRepo(fullName) : { repo: world.repos.find((each) => each.id === Number(id)) };
  if (!repo) return problem(404, 'Not Found');
  const address = `${url.origin}${prefix}/repositories/${repo.id}${tail}`;
  if (moved) {
    const location = address + url.search;
    return { status: 301, headers: { location }, body: { message: 'Moved Permanently', url: location } };
  }

  try {
    const segments = Object.entries(route.pattern.exec(tail).groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    const api = `${url.origin}${prefix}/repos/${repo.fullName}`;
    const result = route.handler(repo, { ...Object.fromEntries([...url.searchParams, ...segments]), api });
    return result instanceof Page ? paginate(result, url.searchParams, address) : { status: 200, body: result };
  } catch (error) {
    if (error instanceof URIError) return problem(404, 'Not Found');
    if (error instanceof Refusal) return problem(error.status, error.message, error.headers);
    throw error;
  }
}

/** @param {World} world @param {Call} call @returns {Reply} */
export function rest(world, call) {
  const reply = { cost: 1, ...answer(world, call) };
  if (reply.status !== 200) return reply;
  const { accept, authorization, 'if-none-match': known = '' } = call.headers;
  const tag = `"${createHash('sha256').update(JSON.stringify([accept, authorization, reply.body])).digest('hex')}"`;
  const headers = { etag: `W/${tag}`, 'cache-control': 'private, max-age=60, s-maxage=60' };
  return known.includes(tag) ? { status: 304, cost: 0, headers } : { ...reply, headers: { ...reply.headers, ...headers } };
}
