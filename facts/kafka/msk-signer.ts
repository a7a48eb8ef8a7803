// Imported lazily. The package is CommonJS, and a bundled `import()` of it would lose its named exports.
export { generateAuthToken, generateAuthTokenFromCredentialsProvider } from 'aws-msk-iam-sasl-signer-js';
