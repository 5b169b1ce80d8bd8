import type { Container } from 'dockerode';

/** Recognises the runtime's "no such container, image or file". Podman gives it as 500 if the container goes meanwhile. */
export function isNotFound(error: unknown): boolean {
  const { statusCode, message } = error as Error & { statusCode?: number };
  return statusCode === 404 || (statusCode === 500 && /no such container|has already been removed/.test(message));
}

/** Turns an absence into undefined. */
export async function unlessAbsent<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** Removes a container at once, and says whether it existed. */
export async function discard(container: Container): Promise<boolean> {
  // Podman's forced removal would wait for a clean shutdown. Killing fails if the container is not running.
  await container.kill().catch(() => {});
  return (await unlessAbsent(container.remove({ force: true, v: true }).then(() => true))) ?? false;
}
