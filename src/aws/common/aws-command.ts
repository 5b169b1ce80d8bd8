/**
 * A command of the AWS CLI for the user to run, ending in a resource's id. It names the endpoint so that, in a shell
 * without the variables of `stackyard env`, it fails and does not act on a real account.
 */
export function awsCommand(region: string, words: string, id: string): string {
  const word = /^[\w@%+=:,./-]+$/.test(id) ? id : `'${id.replaceAll("'", String.raw`'\''`)}'`;
  return `aws ${words} ${word} --region ${region} --endpoint-url "$AWS_ENDPOINT_URL"`;
}
