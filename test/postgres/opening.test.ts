import { once } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { refusalOf as driverRefusalOf } from '../../src/adapters/store/postgres/faults.js';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { pasteableLine } from '../../src/cli/invocation.js';
import { createProgram } from '../../src/cli/program.js';
import { open } from '../../src/index.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { hasNoServer, scratchStore, serverUrl, sql, uniqueName, urlWith } from './support.js';
import { wireTo } from './wire.js';

const SECRET = 'hunter2';

async function refusalOf(store) {
  const error = await open({ home: scratchFolder(), store }).then(
    (hr) => hr.close(),
    (thrown) => thrown,
  );
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain(SECRET);
  return `${error.code}: ${error.message}`;
}

test.for([
  [`postgres://ada:${SECRET}#x@db.invalid/app`, 'percent-encode'],
  [`postgres://ada:12/${SECRET}@db.invalid/app`, 'percent-encode'],
  [`postgres://ada:12?${SECRET}@db.invalid/app`, 'percent-encode'],
  [`postgres:/ada:${SECRET}@db.invalid/app`, 'malformed'],
  [`postgres//ada:${SECRET}@db.invalid/app`, 'malformed'],
  [`postgres://ada:${SECRET}@db.invalid/app?namespace=Team A`, 'namespace'],
  [`postgres://ada:${SECRET}/app`, 'malformed'],
  [`postgres://ada:${SECRET}@db.invalid:70000/app`, 'port'],
  [`postgres://ada:${SECRET}@/app?host=a.invalid,b.invalid&port=1,2,3`, '3 ports for 2 hosts'],
  [`postgres://ada:${SECRET}@/app?service=shop`, 'pg_service.conf'],
  [`mysql://ada:${SECRET}@db.invalid/app`, 'cannot be a mysql:// URL'],
  [`host=db.invalid password=${SECRET}`, 'address of a server'],
])('the URL %s is refused, and its password is not shown', async ([url, cause]) => {
  expect(await refusalOf(url)).toMatch(new RegExp(`^invalid_argument: .*${cause}`));
});

test('a URL in the place of a path, or of any other word, is refused without its password', async () => {
  const url = `postgres://ada:it's ${SECRET}@db.invalid/app`;
  const { hr } = await openRuntime({ store: ':memory:' });
  for (const act of [() => open({ home: url }), () => hr.export(url), () => hr.import(url)]) {
    const error = await act().catch((thrown) => thrown);
    expect(error.message).toContain('address of a server');
    expect(inspect(error)).not.toContain(SECRET);
  }
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  for (const words of [[url], ['inbox', `--stor=${url}`]])
    await expect(createProgram().parseAsync(words, { from: 'user' })).rejects.toThrow('unknown');
  expect(stderr.mock.calls.join()).toContain(`unknown option '--stor=postgres://…'`);
  expect(stderr.mock.calls.join()).not.toContain(SECRET);
});

test('a host whose name has "ssl" in it can be away like any other', () => {
  const notFound = Object.assign(new Error('getaddrinfo EAI_AGAIN db-ssl'), { syscall: 'getaddrinfo' });
  expect(driverRefusalOf(notFound, 'the store')).toBeUndefined();
});

test('a line to paste names the store without its password', () => {
  const line = pasteableLine(
    { home: '/h', store: `postgres://ada:${SECRET}@db/app?password=${SECRET}` },
    'inbox',
  );
  expect(line).toMatch(/--store '?postgres:\/\/ada@db\/app'?$/);
});

test.for(['/app?host=/run/db', 'a:1,[::1]:2/app', '%2Frun%2Fdb/app'])(
  'a line to paste keeps the hosts of %s',
  (rest) => {
    const line = pasteableLine({ home: '/h', store: `postgresql://ada:${SECRET}@${rest}` }, 'inbox');
    expect(line).toContain(`postgresql://ada@${rest}`);
  },
);

test.for([
  ['SASL authentication failed', 'store_denied'],
  ['password authentication failed', 'store_denied'],
  ['no such database: app', 'store_failed'],
  ['unsupported startup parameter: options', 'store_failed'],
  ['no more connections allowed (max_client_conn)', 'store_unreachable'],
])('PgBouncer\'s "%s" is %s', async ([message, code]) => {
  const fields = Buffer.from(`SFATAL\0C08P01\0M${message}\0\0`);
  const reply = Buffer.concat([Buffer.from([0x45, 0, 0, 0, fields.length + 4]), fields]);
  const pooler = createServer((client) => client.on('error', () => {}).once('data', () => client.end(reply)));
  await once(pooler.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void pooler.close());

  const refusal = await refusalOf(`postgres://ada:${SECRET}@127.0.0.1:${pooler.address().port}/app`);
  expect([refusal.split(':')[0], refusal]).toEqual([code, expect.stringContaining(message)]);
});

describe.skipIf(hasNoServer)('opening', () => {
  async function newUser() {
    const username = uniqueName();
    await sql(`CREATE USER ${username} PASSWORD '${SECRET}'`);
    onTestFinished(() => sql(`DROP OWNED BY ${username} CASCADE; DROP USER ${username}`));
    return { username, password: SECRET };
  }

  test('eight hosts that start at once make one store', async () => {
    const { url } = scratchStore();
    const stores = await Promise.all(Array.from({ length: 8 }, () => openPostgresStore(url)));
    await Promise.all(stores.map((store) => store.close()));
    expect(new Set(stores.map(({ id }) => id)).size).toBe(1);
  });

  test('a wrong password, a missing one, a missing database and a missing right are each named', async () => {
    vi.stubEnv('HOME', scratchFolder());
    const user = await newUser();
    const at = (parts) => refusalOf(urlWith(scratchStore().url, { ...user, ...parts }));
    expect(await at({ password: `${SECRET}x` })).toMatch(/^store_denied: .*password authentication failed/);
    expect(await at({ password: '' })).toMatch(/^store_denied: .*password/);
    expect(await at({ pathname: '/nowhere' })).toMatch(/database "nowhere" does not exist/);
    expect(await at({})).toMatch(/^store_denied: .*permission denied.*needs CREATE/);
  });

  test('a socket is reached by each way of naming it', async ({ skip }) => {
    if (process.env.HANDRAISE_TEST_POSTGRES) skip();
    const [{ unix_socket_directories: folder }] = await sql('SHOW unix_socket_directories');
    const { url, namespace } = scratchStore();
    const { port } = new URL(url);
    const idAt = async (where) => {
      const store = await openPostgresStore(`postgresql://${where}namespace=${namespace}`);
      await store.close();
      return store.id;
    };

    const ids = [
      await idAt(`postgres@127.0.0.1:${port}/postgres?`),
      await idAt(`postgres@/postgres?host=${folder}&port=${port}&`),
      await idAt(`postgres:${SECRET}@:${port}/postgres?host=${folder}&sslmode=verify-full&`),
      await idAt(`postgres@${encodeURIComponent(folder)}:${port}/postgres?`),
      await idAt(`/nowhere?host=${folder}&port=${port}&user=postgres&dbname=postgres&`),
    ];
    vi.stubEnv('PGHOST', folder).stubEnv('PGPORT', port);
    ids.push(await idAt('postgres@/postgres?'));
    expect(new Set(ids).size).toBe(1);
    expect(await refusalOf(`postgresql://ada:${SECRET}@/app?host=${folder}/gone`)).toMatch(
      `store_unreachable: Cannot reach the store at postgresql:///app?host=${folder}/gone:`,
    );
  });

  test('the password file is read as libpq reads it, and named when it is of no use', async () => {
    const [{ username }, { url, schema }, home] = [await newUser(), scratchStore(), scratchFolder()];
    await sql(`ALTER USER ${username} PASSWORD 'a:b\\c'; CREATE SCHEMA ${schema} AUTHORIZATION ${username}`);
    const store = urlWith(url, { username, password: '' });
    const { hostname, port } = new URL(url);
    const file = join(home, '.pgpass');
    vi.stubEnv('HOME', home).stubEnv('PGPASSFILE', '').stubEnv('PGPASSWORD', '');
    const warn = vi.spyOn(process, 'emitWarning');

    writeFileSync(file, `# Ours\r\nelsewhere:*:*:*:${SECRET}\r\n`, { mode: 0o600 });
    expect(await refusalOf(store)).toMatch(`${file} has no line for ${hostname}:${port}:`);
    writeFileSync(file, `${hostname}:${port}:*:${username}:a\\:b\\\\c\r\n*:*:*:*:${SECRET}\r\n`, {
      flag: 'a',
    });
    await (await openPostgresStore(store)).close();
    vi.stubEnv('HOME', scratchFolder());
    await (await openPostgresStore(`${store}&passfile=${file}`)).close();
    chmodSync(file, 0o644);
    expect(await refusalOf(`${store}&passfile=${file}`)).toMatch(/^store_denied: .*chmod it to 600/);
    expect(warn).not.toHaveBeenCalled();
  });

  test('a server that is too old is named, with the least that will do', async () => {
    // A function that comes first in the search path makes this server pass for an old one.
    const { url, schema } = scratchStore();
    await sql(`CREATE SCHEMA ${schema};
      CREATE FUNCTION ${schema}.current_setting(name text) RETURNS text LANGUAGE sql AS $$
        SELECT CASE name WHEN 'server_version' THEN '11.3' WHEN 'server_version_num' THEN '110003'
        ELSE pg_catalog.current_setting(name) END $$`);
    expect(await refusalOf(`${url}&options=-csearch_path=${schema},pg_catalog`)).toMatch(
      /^store_failed: .* is PostgreSQL 11.3, and handraise needs 13 or later/,
    );
  });

  test('a certificate that is missing, and one that the server cannot match, are not blamed on the login', async () => {
    const at = (search) => refusalOf(urlWith(serverUrl, { search }));
    expect(await at(`sslrootcert=${scratchFolder()}/ca.pem`)).toMatch(/^store_failed: .*ca\.pem.*parameters/);
    expect(await at('sslmode=verify-full')).toMatch(/^store_denied: .*Check `sslmode`/);
  });

  test('a server that is not there is named at once', async () => {
    const wire = await wireTo(serverUrl);
    wire.down();
    expect(await refusalOf(urlWith(wire.url, { password: SECRET }))).toMatch(
      /^store_unreachable: Cannot reach the store at postgres(ql)?:\/\/127.0.0.1:\d+\//,
    );
  });

  test('a user with no right but a schema of their own can make the store in it', async () => {
    const [user, { url, schema }] = [await newUser(), scratchStore()];
    await sql(`CREATE SCHEMA ${schema} AUTHORIZATION ${user.username}`);
    const { hr, session } = await openRuntime({ store: urlWith(url, user) });
    const { id } = await session.raise({ title: 'Go?' });
    expect(await hr.prompts.approve(id)).toEqual({ status: 'recorded' });
  });

  test("a user of somebody else's store is told which rights to get, and they are enough", async () => {
    const [user, { url, schema }] = [await newUser(), scratchStore()];
    await openRuntime({ store: url });
    const store = urlWith(url, user);
    expect(await refusalOf(store)).toMatch(
      /^store_denied: .*USAGE on the schema, and SELECT, INSERT, UPDATE and DELETE/,
    );
    await sql(`GRANT USAGE ON SCHEMA ${schema} TO ${user.username};
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO ${user.username}`);
    const { hr, session } = await openRuntime({ store });
    expect(await hr.prompts.deny((await session.raise({ title: 'Go?' })).id)).toEqual({ status: 'recorded' });
    expect(await hr.prune({ olderThan: 0 })).toMatchObject({ actors: { prompt: 1 } });
  });

  test('a schema that holds something else is refused untouched', async () => {
    const { url, schema } = scratchStore();
    await sql(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.store (shelf int)`);
    expect(await refusalOf(url)).toMatch(/^store_foreign: /);
    expect(await sql(`SELECT tablename FROM pg_tables WHERE schemaname = '${schema}'`)).toHaveLength(1);
  });

  test('a later format is refused, also by a process that is already open', async () => {
    const { url, schema } = scratchStore();
    const { session } = await openRuntime({ store: url });
    await sql(`UPDATE ${schema}.store SET format = 99`);
    await expect(session.raise({ title: 'Go?' })).rejects.toMatchObject({ code: 'store_too_new' });
    expect(await refusalOf(url)).toMatch(/^store_too_new: .*format 99/);
  });

  test("times are the server's, whatever this host believes", async () => {
    const serverTime = async () => (await sql('SELECT clock_timestamp() AS now'))[0].now.getTime();
    vi.spyOn(Date, 'now').mockReturnValue(0);
    const hr = await open({ home: scratchFolder(), store: scratchStore().url });
    onTestFinished(() => hr.close());
    const before = await serverTime();
    const { id } = await hr.session('s').raise({ title: 'Go?' });
    const raisedAt = Date.parse((await hr.prompts.get(id)).raisedAt);
    expect(raisedAt).toBeGreaterThanOrEqual(before - 1);
    expect(raisedAt).toBeLessThanOrEqual(await serverTime());
  });

  test('text that looks like SQL stays text', async () => {
    const { hr } = await openRuntime({ store: scratchStore().url });
    const text = `$$); DROP TABLE actors; -- $f$ \\$$ ' " \\u0000 \u0001\u0002`;
    await hr.board(text).add({ title: text, key: text, body: `${text}\0` });
    expect(await hr.board(text).get(text)).toMatchObject({ title: text, body: `${text}\0` });
  });
});
