export const METADATA_ADDRESS = 'http://169.254.169.254';
