// REST bodies. They hold the fields that a watcher reads, which is fewer than GitHub sends.
import { checkUrl, webUrl } from './derive.mjs';
import { VIEWER } from './world.mjs';

/** @typedef {import('./world.mjs').Item} Item */

/** @param {Item} item */
const basics = (item) => ({ id: item.id, node_id: item.nodeId, created_at: item.createdAt, updated_at: item.updatedAt });

/** @param {string | null} login null for a deleted account */
export const user = (login) => login && {
  login,
  id: [...login].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 1e8, 0),
  type: login.endsWith('[bot]') ? 'Bot' : 'User',
  html_url: `https://github.com/${login}`,
};

/** @param {Item} repo @param {string | null} [forkOwner] */
export function repository(repo, forkOwner) {
  const [owner, name] = repo.fullName.split('/');
  const full_name = `${forkOwner ?? owner}/${name}`;
  return {
    ...basics(repo), id: repo.id + (forkOwner ? 1e6 : 0), name, full_name, owner: user(forkOwner ?? owner), private: true,
    fork: Boolean(forkOwner), html_url: `https://github.com/${full_name}`, default_branch: repo.defaultBranch,
    permissions: { admin: repo.admin, push: true, pull: true },
  };
}

/** @param {Item} item */
export const rules = (item) => [
  { type: 'required_status_checks', parameters: { required_status_checks: item.checks.map((context) => ({ context })) } },
  { type: 'pull_request', parameters: { required_approving_review_count: item.approvals } },
];

/** @param {Item} item */
const app = (item) => ({ ...basics(item), slug: item.slug, name: item.slug === 'github-actions' ? 'GitHub Actions' : item.slug });

/** GitHub leaves out pull requests from forks here. @param {Item} head a commit */
const pullLinks = (head) =>
  head.repo.pulls.filter((item) => item.head === head && item.state === 'open' && !item.fork).map((item) => ({
    id: item.id, number: item.number, head: { ref: item.branch, sha: head.sha }, base: { ref: item.base, sha: item.baseCommit.sha },
  }));

/** @param {Item} check */
const result = (check) => ({
  id: check.id, node_id: check.nodeId, name: check.name, head_sha: check.suite.commit.sha, html_url: checkUrl(check),
  status: check.status, conclusion: check.conclusion, started_at: check.createdAt, completed_at: check.completedAt,
});

/** @param {Item} check */
export const checkRun = (check) => ({
  ...result(check), details_url: checkUrl(check), external_id: null, check_suite: { id: check.suite.id }, app: app(check.suite.app),
  output: { title: null, summary: null, text: null, annotations_count: 0 }, pull_requests: pullLinks(check.suite.commit),
});

/** @param {Item} check */
export function job(check) {
  const { run } = check.suite;
  return {
    ...result(check), created_at: check.createdAt, run_id: run.id, run_attempt: check.attempt,
    workflow_name: run.workflow.name, head_branch: run.branch, steps: [],
  };
}

/** @param {Item} item */
export const status = (item) => ({ ...basics(item), context: item.name, state: item.state, target_url: item.url, description: null });

/** @param {Item} run @param {string} api the repository's API URL */
export function workflowRun(run, api) {
  const head = run.suite.commit;
  return {
    ...basics(run), updated_at: run.suite.updatedAt, run_started_at: run.startedAt, status: run.status, conclusion: run.conclusion,
    name: run.workflow.name, path: run.workflow.path, workflow_id: run.workflow.id, display_title: head.message, event: run.event,
    run_number: run.number, run_attempt: run.attempt, check_suite_id: run.suite.id, check_suite_node_id: run.suite.nodeId,
    head_sha: head.sha, head_branch: run.branch, head_commit: { id: head.sha, message: head.message, timestamp: head.createdAt },
    url: `${api}/actions/runs/${run.id}`, jobs_url: `${api}/actions/runs/${run.id}/jobs`, html_url: webUrl(run.repo, `/actions/runs/${run.id}`),
    actor: user(VIEWER), triggering_actor: user(VIEWER), pull_requests: pullLinks(head), repository: repository(run.repo),
    head_repository: repository(run.repo, run.repo.pulls.find((item) => item.commits.includes(head))?.fork),
  };
}
