// Runs the oidc-provider package, from the folder in COUNTERSIGN_OIDC, on loopback.
// Its arguments are Countersign's return address and a JSON file of claims by login, which a test may rewrite.
// The package's own development page takes any password.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const [redirect, people] = process.argv.slice(2);
const entry = createRequire(resolve(process.env.COUNTERSIGN_OIDC, 'index.js')).resolve('oidc-provider');
const { default: Provider } = await import(entry);

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  clients: [{ client_id: 'countersign', client_secret: 'the-client-secret', redirect_uris: [redirect] }],
  claims: { email: ['email', 'email_verified'], profile: ['name', 'preferred_username'], staff: ['groups', 'hr'] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...JSON.parse(readFileSync(people))[sub] }) }),
  // As for a company's own application, nobody is asked to consent.
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: 'countersign', accountId: oidc.session.accountId });
    grant.addOIDCScope('openid email profile staff');
    await grant.save();
    return grant;
  },
});
// Its pages would load a font from elsewhere.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/g, '');
});
server.on('request', provider.callback());
console.log(`issuer ${issuer} ready`);
