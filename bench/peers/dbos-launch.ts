import { DBOS } from '@dbos-inc/dbos-sdk';

/** With its defaults, which wake a waiter by `LISTEN`. This version has no admin server. */
export async function launch(systemDatabaseUrl: string): Promise<void> {
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: 'error',
  });
  await DBOS.launch();
}
