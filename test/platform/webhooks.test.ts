import { expect, test } from 'vitest';
import { ADMISSION, configMap, DECKHOUSE, platformCluster, shellHook } from '../lab/platform.ts';

const REGISTRATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const WIDGET_CRD = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com';
const MAPS = '/api/v1/namespaces/default/configmaps';
const RULES = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];

const widgetCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: ['v1alpha1', 'v1beta1', 'v1'].map((name) => ({
      name,
      served: true,
      storage: name === 'v1',
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    })),
  },
};

const widget = (version: string, name: string, spec: object) => ({
  apiVersion: `example.com/${version}`,
  kind: 'Widget',
  metadata: { name },
  spec,
});

test('the API server refuses a bad ModuleConfig by the current schema, but only while it can reach the controller', async () => {
  const lab = await platformCluster();
  const { addModule, tryConfig } = lab;
  const schema = (more = {}) => ({
    type: 'object',
    required: ['host'],
    properties: {
      host: { type: 'string' },
      size: {
        type: 'integer',
        'x-deckhouse-validations': [{ expression: 'self >= oldSelf', message: 'may only grow' }],
      },
      ...more,
    },
  });
  addModule('demo', { 'openapi/config-values.yaml': schema(), 'values.yaml': '' });
  addModule('vital', { 'module.yaml': { name: 'vital', disable: { confirmation: true, message: 'Traffic stops.' } } });
  lab.addExample();
  const controller = await lab.startPlatform(ADMISSION);
  await lab.isReady('vital');
  const verdict = async (name: string, spec: object, annotations?: object) => {
    const { status, stderr } = await tryConfig(name, spec, annotations);
    return `${status === 0 ? 'stored' : 'refused'} ${stderr.replace(/.*denied the request: /s, '')}`.trim();
  };
  await expect
    .poll(
      async () =>
        (
          await lab.kubectl(
            'create --dry-run=server -f -',
            JSON.stringify({
              apiVersion: 'deckhouse.io/v1alpha1',
              kind: 'ModuleConfig',
              metadata: { name: 'demo' },
              spec: { enabled: true },
            }),
          )
        ).stderr,
    )
    .toContain('spec.settings.host is required');

  expect(await verdict('demo', { settings: { host: 'a' } })).toMatch(/^refused spec.settings needs spec.version/);
  expect(await verdict('demo', { version: 7, settings: { host: 'a' } })).toMatch(/^refused spec.version 7 is unknown/);
  expect(await verdict('demo', { version: 1, settings: { host: 'a', port: 1 } })).toMatch(
    /^refused .*port is not a known/,
  );
  expect(await verdict('demo', { enabled: false, version: 1 })).toMatch(/^stored Warning: spec.version has no effect/);
  expect(await verdict('demo', { enabled: true, version: 1, settings: { host: 'a', size: 2 } })).toBe('stored');
  expect(await verdict('demo', { enabled: true, version: 1, settings: { host: 'a', size: 1 } })).toMatch(
    /^refused .*may only grow/,
  );
  addModule('demo', { 'openapi/config-values.yaml': schema({ port: { type: 'integer' } }) });
  expect(await verdict('demo', { version: 1, settings: { host: 'a', port: 1 } })).toBe('stored');

  expect(await verdict('greeter', { version: 1, settings: { message: 'Hi' } })).toMatch(/^stored Warning: .*is old/);
  expect(await verdict('greeter', { version: 1, settings: { message: 'Hi', greeting: 3 } })).toMatch(
    /^refused .*cannot be converted/,
  );
  expect(await verdict('greeter', { source: 'elsewhere' })).toMatch(/^refused .*does not offer greeter/);
  expect(await verdict('greeter', { updatePolicy: 'weekly' })).toMatch(
    /^stored Warning: .*no ModuleUpdatePolicy weekly/,
  );
  expect(await verdict('greter', { enabled: true })).toMatch(/^stored Warning: .*did you mean greeter/);
  expect(await verdict('deckhouse', { version: 1, settings: { bundle: 'Big' } })).toMatch(/^refused .*must be one of/);
  expect(await verdict('vital', { enabled: false })).toMatch(/^refused .*allow-disabling=true. Traffic stops/);
  expect(await verdict('vital', { enabled: false }, { 'modules.deckhouse.io/allow-disabling': 'true' })).toBe('stored');

  await controller.stop();
  expect(await verdict('demo', { version: 9, settings: { any: 1 } })).toBe('stored');
  await lab.startPlatform();
  await expect.poll(async () => (await lab.get(REGISTRATIONS)).items).toEqual([]);
});

test("a module's hooks validate, mutate and convert, through a standby too, until the module goes", async () => {
  const lab = await platformCluster();
  const { request, send } = lab;
  const answer = (filter: string, file = 'VALIDATING') =>
    `jq '.[0] | ${filter}' $BINDING_CONTEXT_PATH >$${file}_RESPONSE_PATH`;
  const binding = { name: 'maps.demo.example.com', rules: RULES, labelSelector: { matchLabels: { checked: 'yes' } } };
  const steps = [
    ['v1beta1', 'v1'],
    ['v1', 'v1beta1'],
  ].map(([fromVersion, toVersion]) => ({ fromVersion, toVersion }));
  lab.addModule('demo', {
    'crds/widgets.yaml': widgetCrd,
    'templates/a.yaml': configMap('demo'),
    'hooks/validate': shellHook(
      { kubernetesValidating: [binding] },
      answer('{allowed: (.review.request.name != "bad"), message: "by name"}'),
    ),
    'hooks/mutate': shellHook(
      { kubernetesMutating: [binding] },
      answer('{allowed: true, patch: ([{op: "add", path: "/data", value: {seen: .type}}] | @base64)}'),
    ),
    'hooks/convert': shellHook(
      { kubernetesCustomResourceConversion: [{ name: 'widgets', crdName: 'widgets.example.com', conversions: steps }] },
      answer(
        '.review.request as $r | {convertedObjects: [$r.objects[] | .apiVersion = $r.desiredAPIVersion | .spec.as = .apiVersion]}',
        'CONVERSION',
      ),
    ),
  });
  const other = await lab.addHost(2);
  const flags = '--admission-url https://192.0.2.12:4223';
  await lab.startPlatform(flags, { POD_NAME: 'one', POD_IP: '192.0.2.1' });
  await lab.startPlatform(flags, { POD_NAME: 'two', POD_IP: '192.0.2.12' }, other);
  await lab.isReady('demo');
  await expect.poll(() => lab.page('http://192.0.2.12:4222/readyz')).toMatchObject({ status: 200 });

  const create = async (name: string, query = '') =>
    (await request('POST', MAPS + query, { metadata: { name, labels: { checked: 'yes' } } })).body;
  await expect
    .poll(() => create('bad', '?dryRun=All'))
    .toMatchObject({ code: 403, message: expect.stringContaining('by name') });
  await expect.poll(() => create('good', '?dryRun=All')).toMatchObject({ data: { seen: 'Mutating' } });
  await send('POST', '/apis/example.com/v1/widgets', widget('v1', 'a', {}));
  await expect
    .poll(() => lab.get('/apis/example.com/v1beta1/widgets/a'))
    .toMatchObject({ spec: { as: 'example.com/v1beta1' } });

  await lab.configure('demo', { enabled: false });
  await expect.poll(() => create('bad', '?dryRun=All')).toMatchObject({ metadata: { name: 'bad' } });
  await expect.poll(async () => (await lab.get(WIDGET_CRD)).spec.conversion).toEqual({ strategy: 'None' });
});

async function handlerCluster() {
  const lab = await platformCluster();
  const start = async () => {
    const handler = lab.daemon('webhook-handler');
    await expect.poll(() => lab.page('http://127.0.0.1:9115/readyz')).toMatchObject({ status: 200 });
    return handler;
  };
  const handler = await start();
  async function save(kind: string, name: string, fields: object) {
    const object = { apiVersion: 'deckhouse.io/v1alpha1', kind, metadata: { name }, ...fields };
    expect(await lab.kubectl('apply -f -', JSON.stringify(object))).toMatchObject({ status: 0 });
    const read = () => lab.get(`${DECKHOUSE}/${kind.toLowerCase()}s/${name}`);
    await expect.poll(read).toSatisfy(({ metadata, status }) => status?.observedGeneration === metadata.generation);
    return (await read()).status.conditions[0];
  }
  return { ...lab, handler, start, save };
}

test('a ValidationWebhook decides with its snapshots, within its time, and a broken edit leaves it in force', async () => {
  const lab = await handlerCluster();
  const { request, send } = lab;
  const validationObject = {
    name: 'names.policy.example.com',
    rules: RULES,
    timeoutSeconds: 2,
    group: 'main',
    namespace: { labelSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } } },
  };
  const context = [{ name: 'nodes', kubernetes: { kind: 'Node', group: 'main', jqFilter: '{name: .metadata.name}' } }];
  const policy = (python: string, more = {}) =>
    lab.save('ValidationWebhook', 'names', { validationObject, context, handler: { python }, ...more });
  const code = `import time
def validate(ctx: DotMap) -> tuple[Optional[str], bool]:
    name = ctx.review.request.object.metadata.name
    print("looking at", name)
    if name == "slow": time.sleep(100)
    if name == "odd": raise KeyError('"""odd"""')
    if name in [each.filterResult.name for each in ctx.snapshots.nodes]:
        return f"{name} is a node's name", False
    return (None if ctx.review.request.object.data.note else "it has no note"), True`;
  const verdict = async (name: string) =>
    (await request('POST', `${MAPS}?dryRun=All`, { metadata: { name } })).body.message ?? 'allowed';

  expect(await policy('def validate(ctx:\n')).toMatchObject({
    status: 'False',
    reason: 'HandlerBroken',
    message: expect.stringMatching(/line 1: SyntaxError/),
  });
  expect(await policy('x = 1')).toMatchObject({ message: 'handler.python must define validate(ctx)' });
  expect(await policy(code, { context: [{ name: 'a', kubernetes: { kind: 'Nod' } }] })).toMatchObject({
    reason: 'ContextUnavailable',
  });
  expect((await lab.get(REGISTRATIONS)).items).toEqual([]);
  expect(await policy(code)).toMatchObject({ status: 'True' });
  await send('POST', '/api/v1/nodes', { metadata: { name: 'edge' } });
  await expect
    .poll(() => verdict('edge'))
    .toMatch(/"names.policy.example.com" denied the request: edge is a node's name/);
  expect(await lab.kubectl('create configmap fine')).toMatchObject({ status: 0, stderr: 'Warning: it has no note\n' });
  expect(await verdict('odd')).toMatch(/denied the request: handler.python, line 6: KeyError: '"""odd"""'/);
  const slow = verdict('slow');
  await lab.handler.printed('looking at slow');
  expect(await verdict('other')).toBe('allowed');
  expect(await slow).toMatch(/failed calling webhook/);

  expect(await policy('import nowhere')).toMatchObject({
    status: 'False',
    message: expect.stringMatching(/nowhere.*Generation 4 stays in force/),
  });
  await lab.handler.stop();
  await send('DELETE', '/api/v1/namespaces/d8-system/secrets/webhook-handler-ca');
  await lab.start();
  await expect.poll(() => verdict('edge')).toMatch(/a node's name/);
  await send('DELETE', REGISTRATIONS);
  await expect.poll(async () => (await lab.get(REGISTRATIONS)).items).toHaveLength(1);
  const { body } = await lab.page('http://127.0.0.1:9115/metrics');
  expect(body).toContain('fairlead_webhook_ready{kind="ValidationWebhook",name="names"} 0');
  expect(body).toMatch(/^fairlead_webhook_reviews_total\{.*result="denied"\} [1-9]/m);

  await policy('def validate(ctx, output):\n  output.deny("the early form")');
  await expect.poll(() => verdict('any')).toMatch(/the early form/);
  await send('DELETE', `${DECKHOUSE}/validationwebhooks/names`);
  await expect.poll(() => verdict('any')).toBe('allowed');
});

test('a ConversionWebhook converts both ways, in chained steps, and its errors reach the user', async () => {
  const lab = await handlerCluster();
  const { request, send } = lab;
  const step = (from: string, to: string, body: string) => ({
    from,
    to,
    handler: {
      python: `def ${from}_to_${to}(self, o: dict) -> typing.Tuple[str | None, dict]:\n    o["apiVersion"] = "example.com/${to}"\n    ${body}\n    return None, o`,
    },
  });
  const conversions = [
    step('v1alpha1', 'v1beta1', 'o["spec"] = {"size": o["spec"]["count"]}'),
    step('v1beta1', 'v1alpha1', 'o["spec"] = {"count": o["spec"]["size"]}'),
    step(
      'v1beta1',
      'v1',
      'if o["spec"]["size"] < 0: return "the size is negative", o\n    o["spec"] = {"text": base64.b64encode(yaml.dump(o["spec"]).encode()).decode()}',
    ),
    step('v1', 'v1beta1', 'o["spec"] = yaml.safe_load(base64.b64decode(o["spec"]["text"]))'),
  ];
  const name = 'widgets.example.com';
  expect(await lab.save('ConversionWebhook', name, { conversions })).toMatchObject({
    status: 'False',
    message: expect.stringContaining('no CustomResourceDefinition'),
  });
  await lab.kubectl('apply -f -', JSON.stringify(widgetCrd));
  await lab.kubectl(`wait --for=condition=Ready cwhc/${name} --timeout=50s`);

  const create = async (id: string, count: number, query = '') =>
    (await request('POST', `/apis/example.com/v1alpha1/widgets${query}`, widget('v1alpha1', id, { count }))).body;
  await expect.poll(async () => (await create('b', -1, '?dryRun=All')).message).toContain('the size is negative');
  await create('a', 3);
  expect((await lab.get('/apis/example.com/v1/widgets/a')).spec).toEqual({ text: btoa('size: 3\n') });
  await send('POST', '/apis/example.com/v1/widgets', widget('v1', 'c', { text: btoa('size: 5') }));
  await expect
    .poll(async () => (await lab.get('/apis/example.com/v1alpha1/widgets')).items.map(({ spec }) => spec))
    .toEqual([{ count: 3 }, { count: 5 }]);

  await send('DELETE', `${DECKHOUSE}/conversionwebhooks/${name}`);
  await expect.poll(async () => (await lab.get(WIDGET_CRD)).spec.conversion).toEqual({ strategy: 'None' });
});
