import { backlogSetup } from './setup.js';

/** The events of one session that a consumer has yet to handle. One runner at a time takes them, in order. */
export const backlogMachine = backlogSetup.createMachine({
  id: 'handraise-backlog',
  options: { maxIterations: 10 },
  context: ({ input }) => ({ spans: [], leaseMs: 0, triesBeforeAsking: 1, failures: 0, ...input }),
  initial: 'idle',
  on: {
    add: { actions: 'addSeqs' },
    ask: { guard: 'needsAsking', actions: 'recordQuestion' },
    retry: { guard: 'endsQuestion', actions: 'forgetQuestion' },
    drop: { guard: 'endsQuestion', actions: 'dropOldest' },
  },
  states: {
    idle: { tags: 'finished', on: { add: { target: 'due', actions: 'addSeqs' } } },

    due: {
      description: 'It waits for a process that has the consumer.',
      tags: 'claimable',
      always: { guard: 'isEmpty', target: 'idle' },
      on: { claim: { target: 'running', actions: ['recordRunner', 'receipt'] } },
    },

    running: {
      tags: 'owned',
      initial: 'leased',
      exit: 'forgetRunner',
      on: {
        renew: { guard: 'showsToken', target: '.leased', actions: 'recordProgress' },
        release: { guard: 'showsToken', target: 'due', actions: 'recordProgress' },
        fail: { guard: 'showsToken', target: 'backingOff', actions: ['recordProgress', 'countFailure'] },
        ownerProbed: { guard: 'runnerIsGone', target: 'backingOff', actions: 'countFailure' },
        imported: 'due',
      },
      states: {
        leased: { after: { lease: 'overdue' } },
        overdue: {
          description: 'A runner that is seen to be alive keeps the backlog: laptops sleep.',
          on: {
            ownerProbed: {
              guard: 'runnerCannotBeProbed',
              target: '#handraise-backlog.backingOff',
              actions: 'countFailure',
            },
          },
        },
      },
    },

    backingOff: {
      description: 'The tries go on while a human is asked, so a fault that passes needs nobody.',
      after: { backOff: 'due' },
      on: {
        retry: { guard: 'endsQuestion', target: 'due', actions: 'forgetQuestion' },
        drop: { guard: 'endsQuestion', target: 'due', actions: 'dropOldest' },
      },
    },
  },
});
