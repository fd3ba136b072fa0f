// REST bodies. They hold the fields that a watcher reads, which is fewer than GitHub sends.
import { avatarUrl, checkUrl, jobSteps, mergeable, pullUrl, shownTestMerge, visibleInline, webUrl } from './derive.mjs';
import { mergeState } from './merge-state.mjs';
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

/** @param {Item} item a ruleset */
export function rules({ id, repo, checks, approvals, strict, resolveThreads, signed, workflows }) {
  const required = checks.map(({ name, app }) => ({ context: name, integration_id: app?.id }));
  return [
    { type: 'required_status_checks', parameters: { required_status_checks: required, strict_required_status_checks_policy: strict } },
    { type: 'pull_request', parameters: { required_approving_review_count: approvals, required_review_thread_resolution: resolveThreads } },
    signed && { type: 'required_signatures' },
    workflows.length && { type: 'workflows', parameters: { workflows: workflows.map((path) => ({ path, repository_id: repo.id })) } },
  ].filter(Boolean).map((rule) => ({ ...rule, ruleset_id: id, ruleset_source_type: 'Repository', ruleset_source: repo.fullName }));
}

/** All that someone who is no admin sees of classic protection. @param {Item | undefined} rule */
export function protection(rule) {
  const checks = (rule?.checks ?? []).map(({ name, app }) => ({ context: name, app_id: app?.id ?? null }));
  const enforcement_level = checks.length ? 'non_admins' : 'off';
  return { enabled: Boolean(rule), required_status_checks: { enforcement_level, contexts: checks.map(({ context }) => context), checks } };
}

/** @param {Item} item */
export function gitCommit(item) {
  const link = ({ sha }) => ({ sha, html_url: webUrl(item.repo, `/commit/${sha}`) });
  const person = { name: VIEWER, email: `${VIEWER}@example.com`, date: item.createdAt };
  return { ...link(item), node_id: item.nodeId, message: item.message, author: person, committer: person, parents: item.parents.map(link) };
}

/** @param {Item} item */
export function pull(item) {
  const merged = item.state === 'merged';
  const side = (ref, { sha }, fork) => {
    const repo = { ...repository(item.repo, fork), stargazers_count: fork ? 0 : item.repo.stars };
    return { label: `${repo.owner.login}:${ref}`, ref, sha, user: repo.owner, repo };
  };
  return {
    ...basics(item), number: item.number, html_url: pullUrl(item), title: item.title, body: item.body, user: user(item.author),
    state: item.state === 'open' ? 'open' : 'closed', draft: item.draft, closed_at: item.closedAt, merged, merged_at: merged ? item.closedAt : null,
    mergeable: mergeable(item), mergeable_state: mergeState(item), merge_commit_sha: (item.mergeCommit ?? shownTestMerge(item))?.sha ?? null,
    comments: item.comments.length, review_comments: visibleInline(item.inline).length, commits: item.commits.length,
    head: side(item.branch, item.head, item.fork), base: side(item.base, item.baseCommit),
  };
}

/** @param {Item} item an entry of the repository's activity */
export const activity = (item) => ({
  id: item.id, node_id: item.nodeId, before: item.before?.sha ?? '0'.repeat(40), after: item.after.sha, ref: `refs/heads/${item.branch}`,
  timestamp: item.createdAt, activity_type: item.type, actor: user(item.actor),
});

/** @param {Item} item @param {string} anchor */
const writing = (item, anchor) => ({ ...basics(item), html_url: pullUrl(item.pull, `#${anchor}${item.id}`), user: user(item.author), body: item.body });

/** @param {Item} item */
export const issueComment = (item) => writing(item, 'issuecomment-');

/** @param {Item} item */
export const review = (item) => ({
  ...writing(item, 'pullrequestreview-'), state: item.state.toUpperCase(), commit_id: item.commit.sha, submitted_at: item.submittedAt ?? undefined,
});

/** @param {Item} item */
export const reviewComment = (item) => ({
  ...writing(item, 'discussion_r'), path: item.thread.path, line: item.thread.line,
  pull_request_review_id: item.review.id, in_reply_to_id: item.replyTo?.id,
});

/** @param {Item} item */
const app = (item) => ({ ...basics(item), slug: item.slug, name: item.name });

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
  const steps = jobSteps(check).map(({ startedAt, completedAt, ...step }) => ({ ...step, started_at: startedAt, completed_at: completedAt }));
  // A job that was cancelled in the queue names runner 0; one that waits or was skipped names none.
  const [runner_id, runner_name] = check.begunAt ? [7, 'GitHub Actions 7'] : check.conclusion === 'cancelled' ? [0, ''] : [null, null];
  return {
    ...result(check), created_at: check.createdAt, run_id: run.id, run_attempt: check.attempt,
    workflow_name: run.workflow.name, head_branch: run.branch, steps, runner_id, runner_name, labels: ['ubuntu-latest'],
  };
}

/** @param {Item} item */
export const status = (item) => ({
  ...basics(item), context: item.name, state: item.state, target_url: item.url, description: null, avatar_url: avatarUrl(item),
});

/** @param {ReturnType<typeof import('./derive.mjs').pendingDeployments>[number]} pending */
export const pendingDeployment = ({ holder, environment, minutes, since, reviewers }) => ({
  environment: { id: holder.id, name: environment }, wait_timer: minutes, wait_timer_started_at: since, current_user_can_approve: false,
  reviewers: reviewers.map((login) => ({ type: 'User', reviewer: user(login) })),
});

/** @param {Item} run @param {import('./rest-routes.mjs').Params} params */
export function workflowRun(run, { api, exclude_pull_requests }) {
  const head = run.suite.commit;
  return {
    ...basics(run), updated_at: run.suite.updatedAt, run_started_at: run.startedAt, status: run.status, conclusion: run.conclusion,
    name: run.title ?? run.workflow.name, display_title: run.title ?? head.message,
    path: run.workflow.path, workflow_id: run.workflow.id, event: run.event,
    run_number: run.number, run_attempt: run.attempt, check_suite_id: run.suite.id, check_suite_node_id: run.suite.nodeId,
    head_sha: head.sha, head_branch: run.branch, head_commit: { id: head.sha, message: head.message, timestamp: head.createdAt },
    url: `${api}/actions/runs/${run.id}`, jobs_url: `${api}/actions/runs/${run.id}/jobs`, html_url: webUrl(run.repo, `/actions/runs/${run.id}`),
    previous_attempt_url: run.attempt > 1 ? `${api}/actions/runs/${run.id}/attempts/${run.attempt - 1}` : null,
    actor: user(run.actor), triggering_actor: user(run.triggeringActor),
    pull_requests: exclude_pull_requests === 'true' ? [] : pullLinks(head), repository: repository(run.repo),
    head_repository: repository(run.repo, run.repo.pulls.find((item) => item.commits.includes(head))?.fork),
  };
}
