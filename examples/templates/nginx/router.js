// Serves the Routes and Endpoints of a file through nginx, and follows the file.
//
//   kubectl get routes,endpoints --all-namespaces -o json >objects.json
//   ROUTER_SERVICE_HTTP_PORT=8080 ROUTER_SERVICE_HTTPS_PORT=8443 node router.js objects.json work
import { readFileSync, unwatchFile, watchFile } from 'node:fs';
import path from 'node:path';
import { newTemplatePlugin } from 'fairlead/template-router';

const [file, workingDir] = process.argv.slice(2);
if (!workingDir) {
  console.error('Usage: node router.js OBJECTS.json WORKING-FOLDER');
  process.exit(2);
}

const plugin = newTemplatePlugin({
  workingDir,
  templatePath: path.join(import.meta.dirname, 'nginx.conf.tmpl'),
  reloadScriptPath: path.join(import.meta.dirname, 'reload.sh'),
  reloadInterval: 500,
  allowWildcardRoutes: true,
  defaultCertificatePath: process.env.DEFAULT_CERTIFICATE_PATH,
  defaultDestinationCAPath: process.env.DEFAULT_DESTINATION_CA_PATH,
});

function handle(eventType, object) {
  try {
    if (object.kind === 'Route') plugin.handleRoute(eventType, object);
    if (object.kind === 'Endpoints') plugin.handleEndpoints(eventType, object);
  } catch (error) {
    console.error(error.message);
  }
}

let known = new Map();

async function load() {
  const { items } = JSON.parse(readFileSync(file, 'utf8'));
  const objects = new Map(items.map((item) => [`${item.kind} ${item.metadata.namespace}/${item.metadata.name}`, item]));
  for (const [key, object] of known) if (!objects.has(key)) handle('DELETED', object);
  for (const [key, object] of objects) handle(known.has(key) ? 'MODIFIED' : 'ADDED', object);
  known = objects;
  await plugin.commit();
  console.log(`nginx serves ${plugin.router.state.size} routes`);
}

const follow = () => load().catch((error) => console.error(`${file} is not in force: ${error.message}`));

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    unwatchFile(file);
    await plugin.stop();
  });
}
watchFile(file, { interval: 200 }, follow);
await follow();
