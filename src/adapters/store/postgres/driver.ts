import { loadPackage } from '../../packages.js';

export const pg = loadPackage('pg');
export const { parse: parseConnectionString } = loadPackage('pg-connection-string');
