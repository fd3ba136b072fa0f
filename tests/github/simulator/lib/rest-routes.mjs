// What each path under /repos/OWNER/NAME answers. The first match wins.
import { combine, isVisible, latestChecks, latestStatuses, newestFirst, pendingDeployments, resolveRef, rulesets, visibleInline } from './derive.mjs';
import { NO_ACCESS } from './faults.mjs';
import { logUrl } from './job-logs.mjs';
import * as json from './rest-json.mjs';

/** @typedef {import('./world.mjs').Item} Item */
/** @typedef {Record<string, string>} Params path segments, query parameters, and `api`, the repository's API URL */

const RUN_FILTERS = ['actor', 'branch', 'check_suite_id', 'created', 'event', 'head_sha', 'status'];
const MOST_FOUND = 1000;

/** Any answer but a 200. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message @param {Record<string, string>} [headers] */
  constructor(status, message, headers) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

/** A list still to be paged. With a `key` it is sent as `{total_count, ...extra, [key]: [...]}`. */
export class Page {
  /** @param {Item[]} items @param {(item: Item) => object} render @param {string} [key] @param {object} [extra] */
  constructor(items, render, key, extra) {
    const wrap = (shown, total) => (key ? { total_count: total, ...extra, [key]: shown } : shown);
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
const pullOf = (repo, { number }) => found(repo.pulls.find((pull) => is(number, pull.number)));
const commitOf = (repo, { ref }) => found(resolveRef(repo, ref), 422, `No commit found for SHA: ${ref}`);

/** @param {Item[]} suites @param {Params} params */
function checkRuns(suites, { filter, check_name, status, app_id }) {
  const checks = suites.filter((suite) => is(app_id, suite.app.id)).flatMap((suite) => (filter === 'all' ? suite.checks : latestChecks(suite)));
  return new Page(checks.filter((check) => is(check_name, check.name) && is(status, check.status)).sort(newestFirst), json.checkRun, 'check_runs');
}

/** @param {string | undefined} range in the search syntax: `>=T`, `<T`, `A..B` or a day @param {string} time */
function isWithin(range, time) {
  if (range === undefined) return true;
  const [, sign = '', bound, upTo] = /^([<>]=?)?(.*?)(?:\.\.(.*))?$/.exec(range);
  if (upTo) return (bound === '*' || isWithin(`>=${bound}`, time)) && (upTo === '*' || isWithin(`<=${upTo}`, time));
  const ahead = Date.parse(bound.includes('T') ? time : time.slice(0, 10)) - Date.parse(bound);
  return ahead === 0 ? !['<', '>'].includes(sign) : sign.startsWith(ahead > 0 ? '>' : '<');
}

/** A filter turns the list into a search, which has a cap and an index that can be stale. @param {Item} repo @param {Params} params */
function workflowRuns(repo, params) {
  const { actor, branch, check_suite_id, created, event, head_sha, status } = params;
  const isSearch = RUN_FILTERS.some((name) => name in params);
  const known = (isSearch && repo.world.faults.index?.filter((run) => run.repo === repo)) || repo.runs;
  const runs = known.filter((run) =>
    is(head_sha, run.suite.commit.sha) && is(branch, run.branch) && is(status, run.status, run.conclusion) && is(event, run.event) &&
    is(actor, run.actor) && is(check_suite_id, run.suite.id) && isWithin(created, run.createdAt)).sort(newestFirst);
  return new Page(isSearch ? runs.slice(0, MOST_FOUND) : runs, (run) => json.workflowRun(run, params), 'workflow_runs', { total_count: runs.length });
}

/** @param {Item} repo @param {Params} params @returns {Item} the run as that attempt left it */
function attemptOf(repo, { id, number }) {
  const run = byId(repo.runs, id);
  return found([...run.earlierAttempts, run].find(({ attempt }) => is(number, attempt)));
}

/** Once a new attempt has jobs, those that were not run again are carried into it. @param {Item} run @returns {Item[]} */
const latestJobs = ({ suite, attempt }) => (suite.checks.some((check) => check.attempt === attempt) ? latestChecks(suite) : []);

/** @param {Item} repo @param {Params} params @returns {Item} */
const jobOf = (repo, { id }) => byId(repo.runs.flatMap((run) => run.suite.checks), id);

/** @type {Record<string, (repo: Item, params: Params) => object>} */
export const routes = {
  '/commits/*ref/check-runs': (repo, params) => checkRuns(commitOf(withChecks(repo), params).suites, params),
  '/commits/*ref/status': (repo, { ref }) => {
    const commit = found(resolveRef(repo, ref));
    const statuses = latestStatuses(commit);
    return new Page(statuses, json.status, 'statuses', { state: combine(statuses), sha: commit.sha, repository: json.repository(repo) });
  },
  '/git/commits/:sha': (repo, { sha }) => json.gitCommit(found(/^[0-9a-f]{40}$/i.test(sha) && resolveRef(repo, sha))),
  '/activity': (repo, { ref }) => {
    if (repo.world.faults.noActivity) throw new Refusal(403, NO_ACCESS, { 'x-accepted-github-permissions': 'contents=read' });
    return new Page(repo.activity.filter(({ branch }) => is(ref, branch, `refs/heads/${branch}`)).reverse(), json.activity);
  },
  '/issues/comments/:id': (repo, { id }) => json.issueComment(byId(repo.pulls.flatMap((pull) => pull.comments), id)),
  '/pulls/comments/:id': (repo, { id }) => json.reviewComment(byId(repo.pulls.flatMap((pull) => visibleInline(pull.inline)), id)),
  '/pulls/:number': (repo, params) => json.pull(pullOf(repo, params)),
  '/pulls/:number/reviews/:id': (repo, params) => json.review(byId(pullOf(repo, params).reviews.filter(isVisible), params.id)),
  '/actions/workflows/:id': (repo, params) => {
    const { id, name, path } = byId(repo.workflows, params.id);
    return { id, name, path, state: 'active' };
  },
  '/actions/runs': workflowRuns,
  '/actions/runs/:id': (repo, params) => json.workflowRun(byId(repo.runs, params.id), params),
  '/actions/runs/:id/attempts/:number': (repo, params) => {
    const attempt = attemptOf(repo, params);
    return { ...json.workflowRun(attempt, params), created_at: attempt.startedAt };
  },
  '/actions/runs/:id/attempts/:number/jobs': (repo, params) => new Page(latestJobs(attemptOf(repo, params)), json.job, 'jobs'),
  '/actions/runs/:id/jobs': (repo, { id, filter }) => {
    const run = byId(repo.runs, id);
    return new Page(filter === 'all' ? run.suite.checks : latestJobs(run), json.job, 'jobs');
  },
  '/actions/runs/:id/pending_deployments': (repo, { id }) => pendingDeployments(byId(repo.runs, id)).map(json.pendingDeployment),
  '/actions/jobs/:id': (repo, params) => json.job(jobOf(repo, params)),
  '/actions/jobs/:id/logs': (repo, params) => {
    const job = jobOf(repo, params);
    found(job.begunAt && job.status === 'completed');
    throw new Refusal(302, 'Found', { location: logUrl(job, params.api) });
  },
  '/branches/*branch': (repo, { branch }) => {
    const { sha } = found(repo.branches.get(branch), 404, 'Branch not found');
    const rule = repo.protections.get(branch);
    return { name: branch, commit: { sha }, protected: Boolean(rule ?? rulesets(repo, branch)[0]), protection: json.protection(rule) };
  },
  '/rules/branches/*branch': (repo, { branch }) => new Page(rulesets(repo, branch).flatMap(json.rules), (rule) => rule),
};
