// Where the API redirects for a job's log. Like GitHub's signed address, it needs no token.

/** @typedef {import('./world.mjs').Item} Item */

export const LOGS_PATH = '/_logs';

/** @param {Item} job a finished one @param {string} api any URL of this server */
export const logUrl = ({ name, conclusion, completedAt }, api) =>
  new URL(`${LOGS_PATH}?${new URLSearchParams({ name, conclusion, time: completedAt })}`, api).href;

/** @param {URL} url @returns {import('./world.mjs').Reply} */
export function logText({ searchParams }) {
  const { name, conclusion, time } = Object.fromEntries(searchParams);
  return { status: 200, headers: { 'content-type': 'text/plain' }, body: `${time} Job ${name} began.\n${time} It ended: ${conclusion}.\n` };
}
