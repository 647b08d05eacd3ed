import { HandraiseError } from '../../../base/error.js';

/** Where a store on a PostgreSQL server is. */
export interface Address {
  /** For the driver. It may hold a password, so it is never shown. */
  connectionString: string;
  /** A plain identifier, which needs no escaping inside double quotes. */
  schema: string;
  /** The name of the store in messages. */
  label: string;
  /** Whether to `LISTEN`, which a transaction pooler cannot pass on. */
  listens: boolean;
}

const NAMESPACE = /^[a-z0-9_-]{1,50}$/;

/** No message quotes the URL: in a malformed one, there is no telling which part is the password. */
export function parseAddress(text: string): Address {
  const url = URL.parse(text);
  // An unescaped `#`, `?` or `/` in a password ends the host early, and leaves the `@` further on.
  if (
    !url ||
    !/^\s*\w+:\/\//.test(text) ||
    url.hash ||
    url.pathname.includes('@') ||
    [...url.searchParams.keys()].some(isRestOfUrl)
  ) {
    throw invalid(
      'is malformed. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of / ? # @ % in the password',
    );
  }
  const namespace = takeParameter(url, 'namespace');
  const listen = takeParameter(url, 'listen') ?? 'true';
  if (namespace !== undefined && !NAMESPACE.test(namespace)) {
    throw invalid('has a namespace that is not 1 to 50 lower-case letters, digits, _ and -');
  }
  if (listen !== 'true' && listen !== 'false') throw invalid('has a `listen` that is neither true nor false');
  return {
    connectionString: url.href,
    schema: namespace === undefined ? 'handraise' : `handraise_${namespace}`,
    label: `${url.protocol}//${url.host}${url.pathname}${namespace === undefined ? '' : `?namespace=${namespace}`}`,
    listens: listen === 'true',
  };
}

const isRestOfUrl = (parameter: string) => parameter.includes('@');

function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name) ?? undefined;
  if (value !== undefined) url.searchParams.delete(name);
  return value;
}

const invalid = (what: string) => new HandraiseError('invalid_argument', `The store's URL ${what}.`);
