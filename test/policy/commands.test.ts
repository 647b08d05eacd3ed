import { describe, expect, test, vi } from 'vitest';
import { verdictsBy } from './verdict.js';

const commands = (...list) => list.map((command) => ({ command }));

describe('an allow of git status', async () => {
  const verdict = await verdictsBy({ allow: 'shell', command: 'git status' });

  test.each(
    commands(
      'git status',
      '  git \t status  -s ',
      `"git" sta'tus' \\*`,
      `git status 'a; b' "c | d" '$HOME' "\\$x"`,
      'git status a#b HEAD~1 --x=y',
      'git status 2>&1',
      'git status *',
      'git status [ab]',
      'git status \\\n-s',
      ['git', 'status'],
      ['git', 'status', '$(x); *'],
    ),
  )('covers $command', (input) => {
    expect(verdict(input)).toBe('allow');
  });

  test.each(
    commands(
      '',
      'git',
      'git statusx',
      'git -C x status',
      './git status',
      'GIT status',
      'sudo git status',
      'git status; rm x',
      'git status && rm x',
      'git status | rm x',
      'git status &',
      '(git status)',
      'git status $(rm x)',
      'git status "$(rm x)"',
      'git status `rm x`',
      'git status "`rm x`"',
      'git status <(rm x)',
      'git status > x',
      'git status &>x',
      'git status <<x',
      'git status $X',
      'git status "${X}"',
      "git status $'a'",
      'git status {a,b}',
      'git status ~',
      'git status a=~',
      'git status =rm',
      'PAGER=x git status',
      'git status # x',
      'git status a#b; rm x',
      'git status\nrm x',
      'git status\r',
      'git status "x',
      "git status 'x",
      'git status \\',
      'git\u00a0status',
      'git status \0',
      ['git status'],
      ['sh', '-c', 'git status'],
      [],
    ),
  )('does not cover $command', (input) => {
    expect(verdict(input)).toBe('ask');
  });
});

describe('a deny of git push --force, beside an allow of the whole tool', async () => {
  const verdict = await verdictsBy({ allow: 'shell' }, { deny: '*', command: 'git push --force' });

  test.each(
    commands(
      'git push --force',
      'git push origin main --force',
      'git push --force=true',
      'FOO=1 sudo /usr/bin/git -C x push --force',
      'env -i A=b timeout 5 GIT push --force',
      `\\git "pu"sh '--force'`,
      'git pu\\\nsh \\\n --force',
      'cd x && git push --force | cat',
      'ls # note\ngit push --force',
      'echo a#b; git push --force',
      '2>/dev/null git push >log --force',
      'git push &>log --force',
      'cat <<< x; git push --force',
      '(git push --force)',
      '{ git push --force; }',
      'if true; then ! git push --force; fi',
      'for r in a b; do git push $r --force; done',
      'echo $(git push --force)',
      'echo "a $(echo ")"; git push --force) b"',
      'echo "`git push --force`"',
      'X=$(git push --force)',
      'cat <(git push --force)',
      'git push $(echo origin) --force',
      "sh -c 'git push --force'",
      `sudo bash -lc "cd x; sh -c 'git push --force'"`,
      "eval 'git push' --force",
      'find . -exec git push --force \\;',
      'git push --force "unbalanced',
      ['git', 'push', 'origin', '--force'],
      ['bash', '-c', 'ls; git push --force'],
    ),
  )('denies $command', (input) => {
    expect(verdict(input)).toBe('deny');
  });

  test.each(
    commands(
      'git push $FLAGS',
      '$GIT push --force',
      '"$(cat x)"',
      'sudo $X',
      'git push --f*',
      'gi? push --force',
      'git push --{force,all}',
      "git push $'--forc\\x65'",
      'echo ${X:-$(a)}',
      'eval ls',
      'alias g=git',
      'echo "x',
      "echo 'x",
      'echo `x',
      'echo $(x',
      'echo x)',
      'cat <<END\nx\nEND',
      'sh -c "ls $X"',
      'cat x | sh',
      'bash -s <x',
      'bash /dev/stdin',
      'cat x | xargs git push',
      'echo "$(case a in a) x;; esac)"',
      "ssh host 'git push --force'",
      "ssh host <<< 'git push --force'",
      ". /dev/stdin <<< 'git push --force'",
      'unknown-wrapper git push --force',
      'unknown-wrapper git push $FLAGS',
      `python -c 'run(["git", "push", "--force"])'`,
    ),
  )('doubts $command', (input) => {
    expect(verdict(input)).toBe('doubtful');
  });

  test.each(
    commands(
      'git push',
      'git push --force-with-lease',
      'git push; rm --force x',
      'git status # push --force',
      'legit push --force',
      'ls *.ts ~ $HOME "${USER}" > out',
      '[ -f x ] && echo $((1 + 2))',
      "sh -c 'git push'",
      'bash test.sh',
      'grep "end$" x',
      "find . -name '*.ts' -exec wc {} +",
      ['git', 'push', '$FLAGS', '*'],
    ),
  )('leaves $command alone', (input) => {
    expect(verdict(input)).toBe('allow');
  });

  test.each(['$(', '"$(', 'eval ', 'sudo sh -c ', 'sudo git $x ', '`', '{', '1'])(
    'comes to an end on %j repeated up to the length limit',
    (piece) => {
      expect(verdict({ command: `$x; ${piece.repeat(130_000 / piece.length)}` })).toBe('doubtful');
    },
  );
});

describe('a deny', () => {
  test.each([
    ['rm -rf', 'rm -fr x', 'deny'],
    ['rm -rf', 'rm -r x -vf', 'deny'],
    ['rm -rf', 'rm -r x', 'allow'],
    ['find -delete', 'find . -depth -ls', 'allow'],
    ['rm', 'git rm x', 'doubtful'],
    ['rm', 'npm run format', 'allow'],
    ['sudo', 'env sudo ls', 'deny'],
    ['/bin/rm', 'rm x', 'deny'],
    ["rm '~'", 'rm -r ~', 'deny'],
  ])('of %s, for %s: %s', async (rule, command, expected) => {
    expect((await verdictsBy({ allow: 'shell' }, { deny: 'shell', command: rule }))({ command })).toBe(
      expected,
    );
  });
});

describe('a deny holds however its path or option is spelt', () => {
  const cases = [
    {
      rule: 'rm -rf .git',
      deny: ['rm -rf ./.git/', 'rm -r -f .git//', 'rm -rf src/../.git', 'rm -rf -- .git/.'],
      doubtful: [
        'rm -rf /srv/shop/.git',
        'rm -rf ../shop/.git/',
        'rm -rf .GIT',
        'rm -rf .git/objects',
        'rm -Rf .git',
        'rm --recursive --force .git',
        'rm --rec -f .git',
        'cd .git && rm -rf .',
        "ssh host 'rm -rf ./.git/'",
      ],
      allow: ['rm -rf .github', 'rm -rf build', 'rm -r .git', 'rm -rf x.git', 'ls .git; rm -rf dist'],
    },
    {
      rule: 'sed -i',
      deny: ['sed -i.bak s/a/b/ x', "sed -i'' s/a/b/ x", 'sed -Ei s/a/b/ x'],
      doubtful: ['sed -Ei.bak s/a/b/ x', 'sed --in-place s/a/b/ x', 'sed --in-place=.bak s/a/b/ x'],
      allow: ['sed -n 1p x', 'sed --quiet -E s/i/j/ x'],
    },
    {
      rule: 'cat .env',
      deny: ['cat ./.env', 'cat -n ".//.env"'],
      doubtful: [
        'cat /srv/shop/.env',
        'cat ../.env',
        'cat < .env',
        '<./.env cat',
        'cat < $F',
        "sh -c 'cat <.env'",
      ],
      allow: ['cat .env.example', 'cat env', 'cat README.md > $OUT 2>/dev/null'],
    },
    {
      rule: 'cat /etc/shadow',
      deny: ['cat /etc//shadow', 'cat /tmp/../etc/./shadow'],
      doubtful: ['cd /etc; cat shadow', 'cat ../../etc/shadow'],
      allow: ['cat /etc/hosts'],
    },
    {
      rule: 'rm -rf /',
      deny: ['rm -rf //', 'rm -rf /tmp/..'],
      doubtful: ['rm -rf ../..'],
      allow: ['rm -rf /tmp/x'],
    },
    { rule: "rm -rf '~'", deny: ['rm -rf ~/'], doubtful: ['rm -rf /home/ada/'], allow: ['rm -rf /tmp/x'] },
    {
      rule: 'git add .',
      deny: ['git add ./'],
      doubtful: ['git add /srv/shop'],
      allow: ['cd /srv && git add a.ts'],
    },
    {
      rule: 'git push --force',
      doubtful: ['git push -f', 'git push -uf origin main', 'git push --forc', 'git push origin +main'],
      allow: ['git push -u origin main', 'git push --follow-tags'],
    },
    { rule: 'git commit --amend', doubtful: ['git commit --am'], allow: ['git commit -am x'] },
    {
      rule: 'git clean -xfdq',
      doubtful: ['git clean -fdxq', 'git clean -x -f -d -q'],
      allow: ['git clean -n'],
    },
    {
      rule: 'kubectl --namespace=prod',
      deny: ['kubectl get pods --namespace=prod'],
      doubtful: ['kubectl --namespace prod', 'kubectl -n prod', 'kubectl -nprod', 'kubectl -n=prod'],
      allow: ['kubectl --namespace=test'],
    },
    {
      rule: 'curl -X DELETE',
      doubtful: ['curl -XDELETE x', 'curl -sSXDELETE x', 'curl --request=delete x'],
      allow: ['curl -X GET x'],
    },
    { rule: 'curl .env', doubtful: ['curl -d @.env x', 'curl -T.env x', 'curl -F f=@./.env x'] },
    {
      rule: 'terraform -auto-approve',
      deny: ['terraform -auto-approve=true'],
      doubtful: ['terraform --auto-approve'],
    },
    {
      rule: 'tar -x',
      deny: ['tar -xzf a'],
      doubtful: ['tar xzf a', 'sudo tar fx a'],
      allow: ['tar cf x.tar x'],
    },
    { rule: 'tar xf', deny: ['tar xf a'], doubtful: ['tar -xf a', 'tar xvf a'], allow: ['tar tf a'] },
    { rule: 'kill -9', doubtful: ['kill -KILL 12', 'kill -s SIGKILL 12'], allow: ['kill 12'] },
  ];

  test.for(cases)('$rule', async ({ rule, ...expected }) => {
    const verdict = await verdictsBy({ allow: 'shell' }, { deny: 'shell', command: rule });
    const lines = Object.values(expected).flat();
    const got = Object.keys(expected).map((name) => [
      name,
      lines.filter((command) => verdict({ command }) === name),
    ]);
    expect(Object.fromEntries(got)).toEqual(expected);
  });
});

test.for([
  ['one long command', (n) => `git ${n}`, ' '],
  ['many short ones', (n) => `git ${n}`, ';'],
])('a line of %s is read no more for 200 rules than for one', async ([, piece, between]) => {
  const command = Array.from({ length: 500 }, (_, n) => piece(n)).join(between);
  async function wordsReadUnder(count) {
    const denials = Array.from({ length: count }, (_, n) => ({ deny: 'shell', command: `git verb${n} -f` }));
    const verdict = await verdictsBy({ allow: 'shell' }, ...denials);
    // Each look at a word folds its case.
    const reads = vi.spyOn(String.prototype, 'toLowerCase');
    const [result, { length }] = [verdict({ command }), reads.mock.calls];
    reads.mockRestore();
    expect([result, length > 500]).toEqual(['allow', true]);
    return length;
  }
  expect(await wordsReadUnder(200)).toBe(await wordsReadUnder(1));
});

describe('an ask of git push, beside an allow of the whole tool', async () => {
  const verdict = await verdictsBy({ allow: 'shell' }, { ask: 'shell', command: 'git push' });

  test.each(['git push origin', 'cd x && git push', 'git -C x push', 'git $X'])(
    'asks about %s',
    (command) => {
      expect(verdict({ command })).toBe('ask');
    },
  );

  test('leaves other commands alone', () => {
    expect(verdict({ command: 'git status | head' })).toBe('allow');
  });
});
