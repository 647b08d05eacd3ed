import type { RefObject } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { TaskDiff } from '../../../index.js';
import {
  nameOfFile,
  OMISSIONS,
  shortCommit,
  summaryNotice,
  uncommittedHeading,
  type Changes,
} from '../../../text/describe-diff.js';
import { Diff } from '../inbox/call-view.js';
import { More } from '../parts/more.js';
import { Exact, Text } from '../parts/text.js';
import { filesOf } from './patch-files.js';

const FILES_AT_FIRST = 12;

/** What a review is of. The accept is bound to this commit. */
export function TaskChanges({ diff }: { diff: TaskDiff }) {
  const { commit, own, sinceReview, uncommitted } = diff;
  return (
    <>
      {sinceReview && (
        <Section heading="Changes since your last review" changes={sinceReview} commit={commit} />
      )}
      <Section heading={`Its own changes, at commit ${shortCommit(commit)}`} changes={own} commit={commit} />
      {uncommitted.length > 0 && (
        <>
          <h2>{uncommittedHeading(diff)}</h2>
          <p class="prose code">
            <Text>{uncommitted.join('\n')}</Text>
          </p>
        </>
      )}
    </>
  );
}

function Section({ heading, changes, commit }: { heading: string; changes: Changes; commit: string }) {
  const diffs = useRef<HTMLDivElement>(null);
  const notice = summaryNotice(changes, commit);
  const omissions = changes.files.flatMap((file) =>
    file.omitted ? `${nameOfFile(file)}: ${OMISSIONS[file.omitted]}` : [],
  );
  const unnamed = omissions.splice(FILES_AT_FIRST).length;
  if (unnamed > 0) omissions.push(`And ${unnamed} more, which are grey in the list.`);
  const drawn = useMemo(() => filesOf(changes).map((file) => <Diff {...file} />), [changes.patch]);
  return (
    <>
      <h2>{heading}</h2>
      {changes.fileCount === 0 && <p class="prose">It changed nothing.</p>}
      {notice && (
        <p class="callout amber">
          <Text>{[notice, ...omissions].join('\n')}</Text>
        </p>
      )}
      {changes.fileCount > 1 && <FileList changes={changes} diffs={diffs} />}
      <div class="call" ref={diffs}>
        {drawn}
      </div>
    </>
  );
}

/** Each name leads to its diff. */
function FileList({ changes: { files }, diffs }: { changes: Changes; diffs: RefObject<HTMLElement | null> }) {
  const [count, setCount] = useState(FILES_AT_FIRST);
  const drawn = files.filter(({ omitted }) => !omitted);
  return (
    <div class="files">
      <ol aria-label="Changed files">
        {files.slice(0, count).map((file) => (
          <li key={file.path}>
            <button
              disabled={Boolean(file.omitted)}
              onClick={() => diffs.current?.children[drawn.indexOf(file)]?.scrollIntoView()}
            >
              <span class="grow">
                <Exact>{nameOfFile(file)}</Exact>
              </span>
              {file.added !== undefined && <span class="green">+{file.added}</span>}
              {file.removed !== undefined && <span class="red">−{file.removed}</span>}
            </button>
          </li>
        ))}
      </ol>
      <More list={{ hasMore: files.length > count, showMore: () => setCount(4 * count) }} of="files" />
    </div>
  );
}
