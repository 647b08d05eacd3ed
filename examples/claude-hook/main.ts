// `npm run example:hook`. It installs the hook in a scratch project, and then plays Claude Code and the human.
import { exec, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { open } from 'handraise';
import { filter } from 'rxjs';
import * as z from 'zod';

const bin = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'handraise-example-'));
const store = join(project, 'handraise.db');
writeFileSync(join(project, 'config.yaml'), 'rules: [{ allow: Bash, command: git status }]\n');

const install = [bin, 'hook', 'install', '--home', project, '--store', store, '--json'];
const report = execFileSync(process.execPath, install, { cwd: project, encoding: 'utf8' });
const { file, command } = z.object({ file: z.string(), command: z.string() }).parse(JSON.parse(report));
console.log(`${file}\n${readFileSync(file, 'utf8')}`);

// The human, who would use `handraise inbox`.
const hr = await open({ home: project, store });
hr.events({ kind: 'prompt', after: 0 })
  .pipe(filter(({ to }) => to === 'pending'))
  .subscribe(({ id }) => void hr.prompts.deny(id, { reason: 'Release freeze.' }));

for (const [index, line] of ['git status', 'make release'].entries()) {
  const hook = promisify(exec)(command);
  hook.child.stdin?.end(
    JSON.stringify({
      hook_event_name: 'PreToolUse',
      session_id: 'example',
      cwd: project,
      tool_name: 'Bash',
      tool_input: { command: line },
      tool_use_id: `toolu_${index}`,
    }),
  );
  console.log(`Claude wants: ${line}\n${(await hook).stdout}`);
}

await hr.close();
rmSync(project, { recursive: true });
