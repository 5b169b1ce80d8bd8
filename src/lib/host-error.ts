/** Something about this machine stops Stackyard from working: no container runtime, a busy port, a home in use. */
export class HostError extends Error {
  constructor(
    problem: string,
    readonly cure: string,
    options?: ErrorOptions,
  ) {
    super(problem, options);
  }
}

export class HomeInUseError extends HostError {}

export class DiskError extends HostError {}

/** Matches the message, because the container runtime gives no error code. */
export function isDiskFull(error: unknown): boolean {
  return error instanceof Error && /no space left on device|disk quota exceeded|disk is full/i.test(error.message);
}

/** Adds advice to an error that a full disk caused. Any other error is returned unchanged. */
export function explainingFullDisk(error: unknown): unknown {
  if (error instanceof HostError || !isDiskFull(error)) return error;
  return new DiskError(`A disk is full: ${messageOf(error)}.`, 'Free some space, and try again.', { cause: error });
}

export function messageOf(error: unknown): string {
  if (error instanceof HostError) return `${error.message} ${error.cure}`;
  return error instanceof Error ? error.message : String(error);
}
