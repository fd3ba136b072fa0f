// GraphQL views of the query root, accounts, repositories and refs. graphql.mjs says what a view is.
import { resolveRef, rulesets } from './derive.mjs';
import { NO_ACCESS } from './faults.mjs';
import * as ci from './graphql-ci.mjs';
import * as pr from './graphql-pull.mjs';
import * as talk from './graphql-review.mjs';
import { protection, rules, ruleset } from './graphql-rules.mjs';
import { typedError } from './schema.mjs';
import { VIEWER, iso } from './world.mjs';

/** @typedef {import('./world.mjs').Item} Item */

/** @param {string | null} word */
export const upper = (word) => word?.toUpperCase() ?? null;

/** The fields that every stored record has. @param {Item} item */
export const basics = ({ kind, nodeId, id, createdAt, updatedAt }) => ({
  __typename: kind, id: nodeId, databaseId: id, fullDatabaseId: String(id), createdAt, updatedAt,
});

/** @param {string} what @returns {never} */
function notFound(what) {
  throw typedError('NOT_FOUND', `Could not resolve to ${what}.`);
}

/** A bot's login loses its `[bot]` here; a deleted account is null. @param {string | null} login @param {string} [type] */
export function actor(login, type = login?.endsWith('[bot]') ? 'Bot' : 'User') {
  if (login === null) return null;
  const bare = login.replace(/\[bot]$/, '');
  return { __typename: type, id: `${type[0]}_${bare}`, login: bare, name: null, url: `https://github.com/${bare}`, isViewer: login === VIEWER };
}

/** @param {Item} repo @param {string} name @param {Item} [head] */
export function ref(repo, name, head = repo.branches.get(name)) {
  if (!head) return null;
  const rule = repo.protections.get(name);
  return {
    __typename: 'Ref',
    id: `REF_${btoa(`${repo.id}:${encodeURIComponent(name)}`)}`,
    name,
    prefix: 'refs/heads/',
    repository: () => repository(repo),
    target: () => ci.commit(head),
    associatedPullRequests: (args) => pr.select(repo.pulls.filter((pull) => pull.branch === name && !pull.fork), args),
    refUpdateRule: () => (repo.world.faults.noRules ? typedError('FORBIDDEN', NO_ACCESS) : rule ? protection(rule) : null),
    branchProtectionRule: rule && repo.admin ? protection(rule) : null,
    rules: () => rulesets(repo, name).flatMap(rules),
  };
}

/** @param {Item} repo @param {string} [forkOwner] gives only the outline of that owner's fork */
export function repository(repo, forkOwner) {
  const [login, name] = repo.fullName.split('/');
  const nameWithOwner = `${forkOwner ?? login}/${name}`;
  const outline = {
    ...basics(repo), name, nameWithOwner, url: `https://github.com/${nameWithOwner}`, isFork: Boolean(forkOwner),
    owner: forkOwner ? actor(forkOwner) : actor(login, 'Organization'), isPrivate: true, isArchived: false,
  };
  if (forkOwner) return { ...outline, id: `${repo.nodeId}_${forkOwner}`, databaseId: null, parent: () => repository(repo) };
  const pull = ({ number }) =>
    pr.pullRequest(repo.pulls.find((each) => each.number === number) ?? notFound(`a PullRequest with the number of ${number}`));
  return {
    ...outline,
    parent: () => (repo.parent ? repository(repo.parent) : null),
    description: null,
    visibility: 'PRIVATE',
    hasIssuesEnabled: true,
    hasWikiEnabled: false,
    viewerPermission: repo.admin ? 'ADMIN' : 'WRITE',
    viewerCanAdminister: repo.admin,
    defaultBranchRef: () => ref(repo, repo.defaultBranch),
    ref: ({ qualifiedName }) => ref(repo, qualifiedName.replace(/^(refs\/)?heads\//, '')),
    refs: ({ refPrefix }) => (refPrefix === 'refs/heads/' ? [...repo.branches.keys()].sort().map((each) => ref(repo, each)) : undefined),
    object: ({ oid, expression }) => {
      const found = resolveRef(repo, oid ?? expression?.replace(/\^\{commit}$/, '') ?? '');
      return found ? ci.commit(found) : null;
    },
    pullRequest: pull,
    issueOrPullRequest: pull,
    pullRequests: (args) => pr.select(repo.pulls, args),
    branchProtectionRules: () => (repo.admin ? [...repo.protections.values()].map(protection) : []),
    mergeQueue: ({ branch }) => pr.mergeQueue(repo, branch ?? repo.defaultBranch),
  };
}

/** The view of any stored record. @param {Item} item */
export function view(item) {
  const views = {
    Repository: repository, BranchProtectionRule: protection, RepositoryRuleset: ruleset,
    Commit: ci.commit, App: ci.app, CheckSuite: ci.checkSuite, CheckRun: ci.checkRun, StatusContext: ci.statusContext,
    Workflow: ci.workflow, WorkflowRun: ci.workflowRun, PullRequest: pr.pullRequest, MergeQueueEntry: pr.queueEntry,
    IssueComment: talk.issueComment, PullRequestReview: talk.review,
    PullRequestReviewComment: talk.reviewComment, PullRequestReviewThread: talk.thread,
  };
  return (views[item.kind] ?? pr.timelineEvent)(item);
}

/** @param {import('./world.mjs').World} world @param {{cost: number, nodeCount: number}} bill */
export function query(world, { cost, nodeCount }) {
  const node = (id) =>
    world.nodes.has(id) ? view(world.nodes.get(id)) : typedError('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);
  let repositories = 0;
  return {
    viewer: () => (world.faults.noViewer ? typedError('FORBIDDEN', 'Resource not accessible by integration') : actor(VIEWER)),
    node: ({ id }) => node(id),
    nodes: ({ ids }) => ids.map(node),
    repository: ({ owner, name, followRenames }) => {
      if (++repositories > world.faults.heavyAbove) throw typedError('RESOURCE_LIMITS_EXCEEDED', 'Resource limits for this query exceeded.');
      const { repo, moved } = world.findRepo(`${owner}/${name}`);
      return (followRenames || !moved) && repo ? repository(repo) : notFound(`a Repository with the name '${owner}/${name}'`);
    },
    rateLimit: () => {
      const { limit, used, remaining, reset } = world.quota('graphql');
      return { cost, nodeCount, limit, used: used + cost, remaining: Math.max(0, remaining - cost), resetAt: iso(reset * 1000) };
    },
  };
}
