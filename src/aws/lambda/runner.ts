import type { Compute } from '../../compute/compute.ts';
import { messageOf } from '../../lib/host-error.ts';
import { MASK } from '../../lib/mask.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { Masker } from '../../store/redactor.ts';
import type { Principal } from '../iam/identity.ts';
import type { Services } from '../services.ts';
import { type Environment, startEnvironment } from './environments.ts';
import { CANNOT_ASSUME } from './errors.ts';
import { executionSession } from './execution-role.ts';
import { deliverLog, FunctionLog } from './function-log.ts';
import { maskedInvocation, stackIdsOf } from './invocations.ts';
import type { Attempt, Invocation, InvokeResult, Obstacle, Outcome, Target } from './model.ts';
import { type Verdict, verdictOn } from './outcomes.ts';
import { type Lease, Pool, Withdrawn } from './pool.ts';
import { limitBehind, missingClientIn } from './runtime-limits.ts';

const KEPT = { obstacles: 20, drops: 20 };
/** Most providers print their event, and whoever has its ResponseURL can answer in their place. */
const URL_SIGNATURE = /(X-Amz-Signature(?:=|%3D))[\da-f]{64}/gi;

/** An invocation that is under way. */
interface Run {
  record: Invocation;
  log: FunctionLog;
  target?: Target;
  session?: Principal;
  lease?: Lease;
  leasedAt?: number;
  isReusable?: boolean;
}

/** Runs functions, and records how each attempt went. It is loaded with a server's first invocation. */
export class Runner {
  readonly pool: Pool;
  /** By the id of the sandbox. */
  private readonly running = new Map<string, Run>();
  /** The invocations that wait for a sandbox. */
  private readonly waiting = new Set<Invocation>();
  private closed = false;

  constructor(
    private readonly services: Services,
    private readonly compute: Compute | undefined,
  ) {
    this.pool = new Pool(services.context);
  }

  close(): void {
    this.closed = true;
    this.pool.close();
  }

  callerOf(sandboxId: string): Invocation | undefined {
    return this.running.get(sandboxId)?.record;
  }

  note(sandboxId: string, obstacle: Obstacle): void {
    const obstacles = this.callerOf(sandboxId)?.obstacles ?? [];
    // A resolver asks for a name several times.
    const isKnown = (each: Obstacle): boolean =>
      each.kind === 'blocked' && obstacle.kind === 'blocked' && each.host === obstacle.host;
    if (obstacles.some(isKnown)) return;
    obstacles.push({ ...obstacle, at: Date.now() });
    if (obstacles.length > KEPT.obstacles) obstacles.splice(KEPT.obstacles / 2, 1);
  }

  async dropsSoFar(requestId: string): Promise<Drop[]> {
    const run = [...this.running.values()].find(({ record }) => record.requestId === requestId);
    return run ? this.dropsOf(run) : [];
  }

  async run(attempt: Attempt): Promise<InvokeResult> {
    const { functions, invocations } = this.services.lambda;
    const { requestId, number, mode, request } = attempt;
    const { region, functionName, origin, parentId } = request;
    const target = functions.find(region, functionName);
    const record: Invocation = {
      requestId,
      attempt: number,
      mode,
      functionArn: target?.fn.arn ?? functions.arnOf(region, functionName),
      version: target?.version.version ?? '',
      owner: target?.fn.owner,
      origin,
      parentId,
      startedAt: Date.now(),
      obstacles: [],
    };
    const run: Run = { record, target, log: new FunctionLog() };
    invocations.start({ record: () => this.masked(record), log: () => run.log.masked(this.maskerOf(record)) });
    try {
      const verdict = await this.execute(run, attempt).catch((error: unknown) =>
        ended(error instanceof Withdrawn ? { kind: 'interrupted' } : { kind: 'not-run', reason: messageOf(error) }),
      );
      if (record.network) record.network.drops = await this.dropsOf(run);
      // The store may be closed by now. A queued event stays there, for the next server.
      if (this.closed) return { invocation: { ...record, outcome: { kind: 'interrupted' } }, payload: '', log: '' };
      return this.finish(run, verdict, attempt);
    } finally {
      this.waiting.delete(record);
      this.running.delete(run.lease?.environment.id ?? '');
      run.lease?.release(run.isReusable ?? false);
    }
  }

  private async execute(run: Run, { request, progress = this.services.context.log }: Attempt): Promise<Verdict> {
    const { services, compute } = this;
    const { target, record } = run;
    if (!target) return refused('ResourceNotFoundException', `Function not found: ${record.functionArn}`);
    const { fn, version } = target;
    const session = executionSession(services.iam, version.settings.Role, fn.name);
    if (!session) return refused('AccessDeniedException', CANNOT_ASSUME);
    if (fn.reservedConcurrency === 0) return refused('TooManyRequestsException', 'Rate Exceeded.');
    const limit = services.lambda.whyNotRun(target);
    if (limit || !compute) return ended({ kind: 'not-run', reason: limit! });
    run.session = session;
    this.waiting.add(record);
    run.lease = await this.pool.acquire({
      functionArn: fn.arn,
      key: [fn.arn, version.version, version.revisionId, session.userId].join(' '),
      limit: fn.reservedConcurrency,
      start: () => startEnvironment(services, compute, target, session, progress),
    });
    this.waiting.delete(record);
    run.leasedAt = Date.now();
    this.running.set(run.lease.environment.id, run);
    Object.assign(record, factsOf(run.lease.environment));
    return this.deliver(run, run.lease, target, request.payload);
  }

  private async deliver(run: Run, lease: Lease, { arn, version }: Target, payload: string): Promise<Verdict> {
    const { log, record } = run;
    const { requestId } = record;
    const { id, sandbox, image } = lease.environment;
    const { Timeout: seconds, MemorySize } = version.settings;
    let beganAt: number | undefined;
    const event = { requestId, functionArn: arn, payload, timeoutSeconds: seconds };
    const { ending, reusable, peakMemoryBytes } = await sandbox.invoke(event, (report) => {
      if (report.kind === 'output') {
        // A provider may catch the error, and report it as a failure of its own.
        const message = image.standIn && missingClientIn(report.text);
        if (message) this.note(id, { kind: 'refused', code: 'MissingPackage', message });
        return log.add(report.text);
      }
      beganAt = Date.now();
      lease.begin();
      log.addLine(`START RequestId: ${requestId} Version: ${version.version}`);
    });
    run.isReusable = reusable;
    const verdict = verdictOn(ending, { requestId, seconds, duringInit: beganAt === undefined });
    const duration = Date.now() - (beganAt ?? run.leasedAt!);
    const used = peakMemoryBytes > 0 ? `\tMax Memory Used: ${Math.ceil(peakMemoryBytes / 2 ** 20)} MB` : '';
    if (verdict.notice) log.addLine(verdict.notice);
    log.addLine(`END RequestId: ${requestId}`);
    log.addLine(`REPORT RequestId: ${requestId}\tDuration: ${duration} ms\tMemory Size: ${MemorySize} MB${used}`);
    const { outcome } = verdict;
    const reason =
      outcome.kind === 'failed'
        ? limitBehind(outcome.error, version, image)
        : outcome.kind === 'timed-out' && this.delayOf(record);
    return reason ? ended({ kind: 'not-run', reason }) : verdict;
  }

  /** Says so if an invocation is waiting for one that we have not yet begun, as it does while an image is built. */
  private delayOf({ requestId }: Invocation): string | undefined {
    const callee = [...this.waiting].find(({ parentId, mode }) => parentId === requestId && mode === 'RequestResponse');
    return (
      callee && `The function's time ran out while Stackyard was starting ${callee.functionArn} for it. Try again.`
    );
  }

  private finish({ record, log, target, session, lease }: Run, verdict: Verdict, { settle }: Attempt): InvokeResult {
    const { functions, invocations } = this.services.lambda;
    const region = target?.fn.region ?? '';
    const wasDeleted = verdict.outcome.kind === 'not-run' && !functions.find(region, record.functionArn);
    const outcome: Outcome = wasDeleted ? { kind: 'interrupted' } : verdict.outcome;
    const text = log.masked(this.maskerOf(record));
    const deniedLogAction =
      lease &&
      session &&
      deliverLog(this.services, { region, session, stackIds: stackIdsOf(record) }, lease.environment, log.events(text));
    const retryAt = settle?.(outcome);
    const invocation = this.masked({ ...record, outcome, endedAt: Date.now(), deniedLogAction, retryAt });
    invocations.end(invocation, text);
    return { invocation, payload: verdict.payload, log: text };
  }

  private async dropsOf({ record: { network }, leasedAt = 0 }: Run): Promise<Drop[]> {
    const drops = (network && (await this.compute?.networks.drops(network.vpcId).catch(() => []))) ?? [];
    // An earlier invocation may have had the address. The router's times are good to a moment.
    const isOwn = ({ from, attempts }: Drop): boolean =>
      from === network?.address && (attempts?.some((at) => at >= leasedAt - 100) ?? true);
    return drops.filter(isOwn).slice(-KEPT.drops);
  }

  private maskerOf(record: Invocation): Masker {
    const mask = this.services.redactor.maskerForAll(stackIdsOf(record));
    return (text) => mask(text).replace(URL_SIGNATURE, `$1${MASK}`);
  }

  private masked(record: Invocation): Invocation {
    return maskedInvocation(record, this.maskerOf(record));
  }
}

function ended(outcome: Outcome): Verdict {
  return { outcome, payload: '' };
}

function refused(code: string, message: string): Verdict {
  return ended({ kind: 'refused', code, message });
}

function factsOf({
  image: { substitution },
  networkInterface,
}: Environment): Pick<Invocation, 'substitution' | 'network'> {
  if (!networkInterface) return { substitution };
  const { vpcId, subnetId, privateAddress: address, securityGroupIds } = networkInterface;
  return { substitution, network: { vpcId, subnetId, address, securityGroupIds, drops: [] } };
}
