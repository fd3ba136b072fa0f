// What each path under /repos/OWNER/NAME answers. The first match wins.
import { combine, latestChecks, latestStatuses, newestFirst, resolveRef, rulesets } from './derive.mjs';
import { NO_ACCESS } from './faults.mjs';
import * as json from './rest-json.mjs';

/** @typedef {import('./world.mjs').Item} Item */
/** @typedef {Record<string, string>} Params path segments, query parameters, and `api`, the repository's API URL */

export class Refusal extends Error {
  /** @param {number} status @param {string} message @param {Record<string, string>} [headers] */
  constructor(status, message, headers) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

/** A list still to be paged. With a `key` it is sent as `{...extra, total_count, [key]: [...]}`. */
export class Page {
  /** @param {Item[]} items @param {(item: Item) => object} render @param {string} [key] @param {object} [extra] */
  constructor(items, render, key, extra) {
    const wrap = (shown, total) => (key ? { ...extra, total_count: total, [key]: shown } : shown);
    Object.assign(this, { items, render: (item) => render(item), wrap });
  }
}

function found(value, status = 404, message = 'Not Found') {
  if (!value) throw new Refusal(status, message);
  return value;
}

/** @param {Item} repo @returns {Item} the same, if the token may read its checks */
function withChecks(repo) {
  if (repo.world.faults.fineGrained) throw new Refusal(403, NO_ACCESS, { 'x-accepted-github-permissions': 'checks=read' });
  return repo;
}

const is = (wanted, ...actual) => wanted === undefined || actual.map(String).includes(wanted);
const byId = (items, id) => found(items.find((item) => is(id, item.id)));
const commitOf = (repo, { ref }) => found(resolveRef(repo, ref), 422, `No commit found for SHA: ${ref}`);

/** @param {Item[]} suites @param {Params} params */
function checkRuns(suites, { filter, check_name, status, app_id }) {
  const checks = suites.filter((suite) => is(app_id, suite.app.id)).flatMap((suite) => (filter === 'all' ? suite.checks : latestChecks(suite)));
  return new Page(checks.filter((check) => is(check_name, check.name) && is(status, check.status)).sort(newestFirst), json.checkRun, 'check_runs');
}

/** @param {Item[]} runs @param {Params} params */
function workflowRuns(runs, { head_sha, branch, status, api }) {
  const matches = (run) => is(head_sha, run.suite.commit.sha) && is(branch, run.branch) && is(status, run.status, run.conclusion);
  return new Page(runs.filter(matches).sort(newestFirst), (run) => json.workflowRun(run, api), 'workflow_runs');
}

/** @type {Record<string, (repo: Item, params: Params) => object>} */
export const routes = {
  '/commits/*ref/check-runs': (repo, params) => checkRuns(commitOf(withChecks(repo), params).suites, params),
  '/commits/*ref/status': (repo, { ref }) => {
    const commit = found(resolveRef(repo, ref));
    const statuses = latestStatuses(commit);
    return new Page(statuses, json.status, 'statuses', { state: combine(statuses), sha: commit.sha, repository: json.repository(repo) });
  },
  '/actions/runs': (repo, params) => workflowRuns(repo.runs, params),
  '/actions/runs/:id/jobs': (repo, { id, filter }) => {
    const run = byId(repo.runs, id);
    // Once a new attempt has jobs, those that were not run again are carried into it.
    const begun = run.suite.checks.some((check) => check.attempt === run.attempt);
    return new Page(filter === 'all' ? run.suite.checks : begun ? latestChecks(run.suite) : [], json.job, 'jobs');
  },
  '/branches/*branch': (repo, { branch }) => {
    found(repo.branches.get(branch), 404, 'Branch not found');
    return { name: branch, protection: { required_status_checks: { contexts: repo.protections.get(branch)?.checks ?? [] } } };
  },
  '/rules/branches/*branch': (repo, { branch }) => new Page(rulesets(repo, branch).flatMap(json.rules), (rule) => rule),
};
