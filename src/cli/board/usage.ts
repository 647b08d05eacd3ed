import { nameOf } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';
import { EXIT } from '../exit.js';
import { widthOf } from '../output/columns.js';
import { note, print, printJson } from '../output/print.js';
import type { BoardInvocation } from './lookup.js';

export async function usage({ board, json }: BoardInvocation): Promise<number> {
  const total = await board.usage();
  if (json) printJson(total ?? {});
  else if (!total) note(`No task on the board "${board.name}" has had an attempt.`);
  else {
    const tasks = (await board.list()).filter((task) => task.usage);
    const rows = [
      ...tasks.map((task) => ({ name: nameOf(task), sum: task.usage })),
      { name: 'In all', sum: total },
    ];
    const width = rows.reduce((widest, { name }) => Math.max(widest, widthOf([name])), 0);
    print(
      rows.map(({ name, sum }) => [
        name,
        ' '.repeat(width - widthOf([name]) + 2),
        usageInWords(sum) ?? 'unknown',
      ]),
    );
  }
  return EXIT.done;
}
