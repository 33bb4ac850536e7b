/** One host's status: its files against its kernel and its daemon. It only reads. */
import { routerSummary, type RouterSummary } from '../../api/findings/router.ts';
import { formatPlace } from '../../manifests/diagnostic.ts';
import type { Manifests } from '../../manifests/parse.ts';
import { readJournal } from '../../node/guard/journal.ts';
import { lateFingerprint } from '../../node/guard/late.ts';
import type { Host } from '../../node/host.ts';
import { askDaemon } from '../../node/keeper/control.ts';
import { encodeDesired } from '../../node/state/desired.ts';
import { propose, type Proposal, type TargetOptions } from '../../node/target.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { hostRouting, type HostFacts } from './host-routing.ts';
import { stateAmong, statusOf, type Concern, type Look, type Parts } from './model.ts';
import { routerConcerns, routerFigures } from './router.ts';

export interface HostQuestion extends Pick<HostFacts, 'command'> {
  readonly manifests: Manifests;
  readonly options: TargetOptions;
  /** Whether the files have anything for a router to serve, and the fingerprint of what they have for it. */
  readonly routes: { readonly wanted: boolean; readonly fingerprint: string };
}

type Daemon =
  | { readonly is: 'running'; readonly router: RouterSummary | null }
  | { readonly is: 'absent' }
  | { readonly is: 'unknown'; readonly why: string }
  | { readonly is: 'failing'; readonly why: string };

const DAEMON_IS = {
  running: ', with a daemon',
  failing: ', with a daemon',
  absent: ', with no daemon',
  unknown: '',
} as const;

async function findDaemon({ folder }: Host): Promise<Daemon> {
  try {
    const answer = await askDaemon(folder, 'router', {});
    return answer === undefined ? { is: 'absent' } : { is: 'running', router: routerSummary.nullable().parse(answer) };
  } catch (error) {
    // A caller with no right to ask learns nothing. Any other failure is the daemon's: its router cannot start, say.
    const cause = error instanceof Error ? error.cause : undefined;
    const isDenied = cause instanceof Error && 'code' in cause && cause.code === 'EACCES';
    return { is: isDenied ? 'unknown' : 'failing', why: messageOf(error) };
  }
}

/** A rollback holds back only the state that it undid. `apply` records no fingerprint. */
async function rolledBackAt(host: Host, { target }: Proposal): Promise<string | undefined> {
  const journal = await readJournal(host, 'rolled-back');
  if (journal?.fingerprint === undefined || journal.fingerprint === lateFingerprint(host)) return journal?.startedAt;
  const { fingerprint } = await inTurns(encodeDesired(target.desired));
  return fingerprint === journal.fingerprint ? journal.startedAt : undefined;
}

function daemonStatus(daemon: Daemon, { routes, command }: HostQuestion): Partial<Parts> {
  const problem = (code: string, message: string, remedy: string): Concern[] => [
    { severity: 'problem', code, subject: 'the routes', message, remedy },
  ];
  if (daemon.is === 'unknown' || (daemon.is === 'failing' && !routes.wanted))
    return { unread: [`the router is not checked: ${daemon.why}`] };
  if (daemon.is === 'failing') return { concerns: problem('daemon-failing', daemon.why, "look in the daemon's log") };
  if (daemon.is === 'absent')
    return { concerns: routes.wanted ? problem('no-daemon', 'no daemon serves them', `start ${command('run')}`) : [] };
  const { router: summary } = daemon;
  const follows = summary ? (summary.router.input ?? routes.fingerprint) === routes.fingerprint : !routes.wanted;
  const stale = follows
    ? []
    : problem(
        'other-content',
        summary ? 'the daemon follows other content than these files have' : 'the daemon runs no router',
        'check that it was started with the same -f, and look in its log for an edit that it refused',
      );
  if (!summary) return { concerns: stale };
  const told = routerConcerns(summary, Date.now());
  const state = stateAmong([...stale, ...told.filter(({ code }) => code === 'router-unready')]);
  return { concerns: [...stale, ...told], shards: [{ name: summary.router.name, state, ...routerFigures(summary) }] };
}

/** A watch of a host ends when all is in force, or when a rollback holds. */
export async function hostStatus(host: Host, question: HostQuestion): Promise<Look> {
  const daemon = await findDaemon(host);
  // A trial may begin or end while the kernel is read.
  const unconfirmed = await readJournal(host, 'unconfirmed');
  const proposal = await propose(host, question.manifests, { ...question.options, follows: daemon.is === 'running' });
  const routing = hostRouting({
    proposal,
    daemonRuns: daemon.is === 'unknown' ? undefined : daemon.is !== 'absent',
    unconfirmed: unconfirmed ?? (await readJournal(host, 'unconfirmed')),
    rolledBackAt: await rolledBackAt(host, proposal),
    command: question.command,
  });
  const concerns = proposal.warnings.map((each): Concern => ({
    severity: 'warning',
    code: 'input',
    subject: formatPlace(each),
    message: each.message,
  }));
  const title = `Host ${proposal.target.memory.node?.name ?? ''}${DAEMON_IS[daemon.is]}`;
  const status = statusOf(title, [routing, daemonStatus(daemon, question), { concerns }]);
  return { status, final: status.inForce || status.concerns.some(({ code }) => code === 'rolled-back') };
}
