// Stands in for an agent. The dispatcher starts one for each attempt, in the task's worktree.
import { readdir, writeFile } from 'node:fs/promises';
import { open } from 'handraise';

const { HANDRAISE_TASK = '', HANDRAISE_ATTEMPT = '' } = process.env;

// The environment says where the store is. An agent CLI would run `handraise task complete` instead.
const hr = await open();
const attempt = await hr.board().attempt(HANDRAISE_TASK, HANDRAISE_ATTEMPT);
const { key = '', title, comments, attempts } = attempt.task;

switch (key) {
  case 'greet':
    // The first try forgets the name, and the task's check sends it back.
    await writeFile('greet.sh', attempts.length === 0 ? 'echo "Hello."\n' : 'echo "Hello, $1."\n');
    await finish('Added greet.sh.');
    break;
  case 'part':
    await writeFile('part.sh', 'echo "Goodbye, $1."\n');
    await finish('Added part.sh.');
    break;
  case 'license':
    if (attempts.some(({ outcome }) => outcome === 'blocked')) {
      // The worktree is as the earlier attempt left it, and the human's note has come with the task.
      const note = comments.at(-1)?.text;
      if (note) await writeFile('LICENSE', `${note}\n`);
      await finish(note ? `Added LICENSE: ${note}.` : 'Added LICENSE as drafted.');
    } else {
      await writeFile('LICENSE', 'MIT\n');
      await attempt.block({ reason: 'Please review: my draft says MIT. Which license do you want?' });
    }
    break;
  case 'readme': {
    // Its branch starts from its parents' work, so their files are here.
    const files = (await readdir('.')).filter((name) => /^LICENSE$|\.sh$/.test(name)).toSorted();
    await writeFile('README.md', `# Manners\n\n${files.map((name) => `- ${name}\n`).join('')}`);
    await finish(`Listed ${files.join(', ')}.`);
    break;
  }
  default:
    await attempt.fail({ reason: `This stand-in has no script for "${title}".` });
}
await hr.close();

/** It need not commit: the dispatcher puts whatever it leaves on the task's branch. */
async function finish(summary: string): Promise<void> {
  await attempt.complete({ summary });
}
