/** Derives a stack name from a file name: `my_café.cfn.yaml` gives `my-cafe-cfn`. */
export function stackNameOf(file: string): string {
  const plain = file
    .replace(/^.*\//s, '')
    .replace(/\.[^.]*$/, '')
    .normalize('NFD')
    .replace(/\p{M}/gu, '');
  const name = (plain.match(/[A-Za-z\d]+/g) ?? []).join('-');
  return (/^[A-Za-z]/.test(name) ? name : `stack-${name}`).slice(0, 128).replace(/-$/, '');
}
