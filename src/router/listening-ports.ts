import { readFileSync } from 'node:fs';

const LISTEN_STATE = '0A';
/** 127/8 and ::1, as /proc prints them on a little-endian machine. */
const LOOPBACK = /^(.{6}7F|0{24}01000000)$/;
const MAX_PORTS = 256;
const SCAN_INTERVAL_MS = 1000;

/** Tells the server which ports some guests listen on, because it cannot listen on every port of a wide range. */
export class ListeningPorts {
  /** What was last reported for each watched guest. */
  #reported = new Map<string, string>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly pidOf: (instanceId: string) => number | undefined,
    private readonly report: (instanceId: string, ports: number[]) => void,
  ) {}

  watch(instanceIds: string[]): void {
    this.#reported = new Map(instanceIds.map((id) => [id, 'nothing yet']));
    const scanAll = (): void => instanceIds.forEach((id) => this.scan(id));
    clearInterval(this.#timer);
    if (instanceIds.length > 0) this.#timer = setInterval(scanAll, SCAN_INTERVAL_MS);
    scanAll();
  }

  scan(instanceId: string): void {
    const pid = this.pidOf(instanceId);
    if (pid === undefined || !this.#reported.has(instanceId)) return;
    const ports = [...new Set([...portsIn(`/proc/${pid}/net/tcp`), ...portsIn(`/proc/${pid}/net/tcp6`)])];
    ports.sort((a, b) => a - b).splice(MAX_PORTS);
    if (this.#reported.get(instanceId) === ports.join()) return;
    this.#reported.set(instanceId, ports.join());
    this.report(instanceId, ports);
  }
}

function portsIn(table: string): number[] {
  let text: string;
  try {
    text = readFileSync(table, 'utf8');
  } catch {
    // The guest has ended, or the kernel has no IPv6.
    return [];
  }
  return [...text.matchAll(/^ *\d+: (\w+):(\w+) \S+ (\w+)/gm)]
    .filter(([, address = '', , state]) => state === LISTEN_STATE && !LOOPBACK.test(address))
    .map(([, , port = '']) => Number.parseInt(port, 16));
}
