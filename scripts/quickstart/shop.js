// The application behind the Route.
import { once } from 'node:events';
import { createServer } from 'node:http';

export async function startShop() {
  const server = createServer(({ headers }, response) =>
    response.end(`Hello ${headers['x-forwarded-for']}, this is ${headers.host}.\n`),
  );
  await once(server.listen(3000, '127.0.0.1'), 'listening');
}
