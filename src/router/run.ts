import { execFile } from 'node:child_process';

/** Runs a program with these lines as its input. A failure carries what the program said. */
export function run([program = '', ...args]: string[], lines: string[] = []): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, (error, _stdout, stderr) => {
      if (error) reject(new Error(`${program} failed: ${stderr.trim() || error.message}`));
      else resolve();
    });
    child.stdin?.on('error', () => {}).end(lines.map((line) => `${line}\n`).join(''));
  });
}

export const IP_BATCH = ['ip', '-batch', '-'];
