import { execFile } from 'node:child_process';

/** Runs a program with these lines as its input. Gives its output; a failure carries what the program said. */
export function run([program = '', ...args]: string[], lines: string[] = []): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${program} failed: ${stderr.trim() || error.message}`));
      else resolve(stdout);
    });
    child.stdin?.on('error', () => {}).end(lines.map((line) => `${line}\n`).join(''));
  });
}

export const IP_BATCH = ['ip', '-batch', '-'];
