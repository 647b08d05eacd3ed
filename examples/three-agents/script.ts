/** What an agent says in one turn. With a question, it stops and asks. */
export interface Line {
  text: string;
  question?: { title: string; ifYes: string; ifNo: string };
}

export const script: Record<string, Line[]> = {
  planner: [{ text: 'Today we move the orders to the new table.' }, { text: 'Next up is the release note.' }],
  coder: [
    {
      text: 'The migration is written, and every row is copied.',
      question: {
        title: 'May I drop the old table?',
        ifYes: 'Thank you. The old table is gone.',
        ifNo: 'Then the old table stays.',
      },
    },
    { text: 'My branch is ready for review.' },
  ],
  tester: [{ text: 'I have been waiting to say that the tests pass.' }, { text: 'Nothing more from me.' }],
};
