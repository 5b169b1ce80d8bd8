import type { Fault } from '../../bootstrap/fault.ts';
import type { Call, Script } from '../../bootstrap/shell/script.ts';
import { sendsSignal } from '../../bootstrap/signals.ts';
import { shown } from '../../bootstrap/text.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

/** Scripts whose failure is never signalled, or is signalled as success. */
export function signalStatusFaults({ boots }: Machines): Fault[] {
  return [...boots.values()].flatMap(({ scripts }) =>
    [...scripts.keys()].flatMap((script) => [...skipped(script), ...masked(script)]),
  );
}

function skipped({ calls }: Script): Fault[] {
  const signals = calls.filter(sendsSignal);
  if (signals.some(({ deferred }) => deferred)) return [];
  const signal = signals.find(({ statusOf }) => statusOf?.fatal) ?? signals.at(-1);
  const before = signal && calls.slice(0, calls.indexOf(signal));
  const fatal = signal?.statusOf?.fatal ? signal.statusOf : before?.findLast((call) => call.fatal && isInit(call));
  if (signals.length === 1 && signal?.after && isInit(signal.after)) {
    const message =
      'If cfn-init fails, && skips this signal, and the stack waits out its time-out. Signal -e $? on a line of its own.';
    return [warning('skipped-signal', signal.place, message)];
  }
  if (!signal || !fatal) return [];
  const name = isInit(fatal) ? 'cfn-init' : 'a command';
  const cure = signal.statusOf
    ? 'Signal from a trap on EXIT, or drop -e if only the last status matters.'
    : 'Signal the failure from a trap on ERR.';
  const message = `If ${name} fails, -e ends the script before this signal, and the stack waits out its time-out. ${cure}`;
  return [warning('skipped-signal', signal.place, message)];
}

function masked({ calls }: Script): Fault[] {
  const signal = calls.findLast((call) => sendsSignal(call) && !call.conditional);
  const ignored =
    signal && calls.slice(0, calls.indexOf(signal)).findLast((call) => isInit(call) && !call.heeded && !call.tested);
  if (!ignored) return [];
  const sent = signal.statusOf
    ? `the status of ${shown(signal.statusOf.program) || 'an assignment'}`
    : 'the same status';
  const message = `This signals ${sent} whether or not cfn-init failed. Keep $? straight after cfn-init, and pass that to -e.`;
  return [warning('masked-failure', signal.place, message)];
}

function isInit({ program, deferred }: Call): boolean {
  return program === 'cfn-init' && !deferred;
}
