/** The least metadata with which cloud-init runs this user data, as the argument of bare-router.cjs and bare-qemu.cjs. */
export function bareMetadata(userData) {
  const instanceId = 'i-00000000000000000';
  return JSON.stringify([
    ['api/token', 'token'],
    ['meta-data/', 'instance-id'],
    ['meta-data/instance-id', instanceId],
    ['dynamic/instance-identity', 'document'],
    ['dynamic/instance-identity/document', JSON.stringify({ instanceId })],
    ['user-data', userData],
  ]);
}
