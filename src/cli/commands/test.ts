import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Home } from '../../lib/home.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { ServerOptions } from '../../protocol/control/control.ts';
import { usualOptions } from '../connection/connect.ts';
import { serverOptions } from '../connection/server-options.ts';
import { styled } from '../render/text.ts';
import { type CaseFlags, findCases } from '../testing/find-cases.ts';
import { junitReport } from '../testing/junit.ts';
import type { ClusterFlags, ClusterRunner } from '../testing/kubernetes/cluster-runner.ts';
import { type CaseResult, describeCase, tally } from '../testing/results.ts';
import { runCase } from '../testing/run-case.ts';
import { jobsFor, sideBySide } from '../testing/side-by-side.ts';
import { markdownSummary } from '../testing/summary.ts';
import { removeAbandonedServers, stopOnSignals } from '../testing/throwaway-server.ts';
import { UsageError } from '../usage-error.ts';

type Flags = Omit<CaseFlags, 'regions'> &
  ClusterFlags & {
    kubernetes?: boolean;
    region?: string[];
    jobs?: string;
    output: string;
    junit?: string;
    json?: boolean;
    boot: boolean;
    egressAllow?: string[];
  };

/** The exit status of a run in which a case has no verdict, so that CI can tell the cluster's fault from a template's. */
const NO_VERDICT = 3;

export async function test(paths: string[], flags: Flags): Promise<void> {
  const junit = flags.junit ?? join(flags.output, 'junit.xml');
  const summary = join(flags.output, 'summary.md');
  await emptyReports([junit, summary]);
  const cases = await findCases(paths, { ...flags, regions: flags.region && [...new Set(flags.region)] });
  const options = await optionsFor(flags);
  const cluster = await clusterFor(flags, options);
  const kind = cluster ? 'cluster' : options.boot ? 'boot' : 'records';
  const jobs = Math.min(jobsFor(flags.jobs, kind), cases.length);

  const stop = stopOnSignals();
  await removeAbandonedServers();
  await cluster?.start(stop);
  if (jobs > 1) console.error(`Running ${cases.length} cases, ${jobs} at a time.`);
  const results = await sideBySide(cases, jobs, async (planned, print) => {
    const logFolder = join(flags.output, 'logs', planned.logName);
    const result = cluster
      ? await cluster.run(planned, logFolder, print)
      : await runCase(planned, { ...options, sideBySide: jobs }, logFolder, {
          stop,
          print: jobs > 1 ? print : undefined,
        });
    for (const warning of result.warnings) print(`${styled('yellow', 'warning:')} ${warning}`);
    return result;
  });
  cluster?.close();

  await writeFile(junit, junitReport(results));
  await writeFile(summary, markdownSummary(results));
  const passed = results.every((result) => result.passed);
  process.exitCode ??= passed ? 0 : results.some(({ noVerdict }) => noVerdict) ? NO_VERDICT : 1;
  // Results are printed after the cleanup, because a reader that has closed standard output ends this process.
  if (flags.json) console.log(JSON.stringify({ passed, junit, summary, cases: results }, null, 2));
  else console.log(report(results, junit));
}

/** Why cases were not run has been said once already. */
function report(results: CaseResult[], junit: string): string {
  const described = results.filter(({ noVerdict }) => noVerdict !== 'not-run').map(describeCase);
  const blocks = [described.join('\n'), `${tally(results)}. The report is ${junit}.`];
  return `\n${blocks.filter(Boolean).join('\n\n')}`;
}

/** Kubernetes' client library is large, so only this option loads it. */
async function clusterFor(flags: Flags, options: ServerOptions): Promise<ClusterRunner | undefined> {
  if (flags.kubernetes) {
    const { ClusterRunner } = await import('../testing/kubernetes/cluster-runner.ts');
    return new ClusterRunner(flags, options);
  }
  if ((flags.runnerImage ?? flags.namespace ?? flags.pendingTimeout) === undefined) return undefined;
  throw new UsageError('--runner-image, --namespace and --pending-timeout need --kubernetes.');
}

/** The cases' servers take after the home's, but they boot unless this very command is told not to. */
async function optionsFor({ boot, egressAllow }: Flags): Promise<ServerOptions> {
  const usual = await usualOptions(new Home());
  const asked = serverOptions({ boot, egress: usual.egress, egressAllow });
  return { ...usual, boot: asked.boot, egressAllow: egressAllow ? asked.egressAllow : usual.egressAllow };
}

/** The reports are emptied at once, so that an earlier run's cannot be taken for this one's. */
async function emptyReports(files: string[]): Promise<void> {
  try {
    for (const file of files) {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, '');
    }
  } catch (error) {
    throw new UsageError(`Cannot write the results: ${messageOf(error)}.`);
  }
}
