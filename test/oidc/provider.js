// Serves npm's oidc-provider on loopback and prints its issuer. oidc.go passes the client and the accounts as JSON.

import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

/** @type {{ client: object, accounts: Record<string, { name: string, groups?: string[] }> }} */
const { client, accounts } = JSON.parse(process.argv[2]);

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
// To a browser, localhost is another site than the daemon's 127.0.0.1, as a real provider is.
const issuer = `http://localhost:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [client],
  claims: { openid: ['sub'], profile: ['name'], groups: ['groups'] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } }, // those pages load a font from the internet
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, ...accounts[id] }) }),
});

/** Asks for an account's id, and signs that account in with consent to the scopes that were asked for. */
async function interact(request, response) {
  const accountId = new URL(request.url, issuer).searchParams.get('account');
  if (accountId === null) {
    response.setHeader('Content-Type', 'text/html');
    response.end('<link rel="icon" href="data:,"><form><label>Account <input name="account"></label></form>');
    return;
  }
  if (!accounts[accountId]) {
    await provider.interactionFinished(request, response, { error: 'access_denied' });
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serveProtocol = provider.callback();
server.on('request', (request, response) => (request.url.startsWith('/interaction/') ? interact : serveProtocol)(request, response));
console.log(`issuer ${issuer}`);
process.stdin.on('end', () => process.exit()).resume();
