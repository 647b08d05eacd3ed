import { attendToTask, claim, dispatch, merge, plan } from './board.js';
import { attendToPrompt, request } from './calls.js';
import { speak, steer } from './conch.js';
import { consume } from './consumers.js';
import { meddleWithJob, startJob } from './jobs.js';
import { meddleWithTree, plant, post } from './trees.js';

/** Each takes an agent and its dice, and ends by itself once the store works and a human attends. */
export const acts = {
  request,
  attendToPrompt,
  speak,
  steer,
  startJob,
  meddleWithJob,
  plan,
  dispatch,
  claim,
  attendToTask,
  merge,
  plant,
  meddleWithTree,
  post,
  consume,
};

/** The acts of each kind of work, each as often as it should come. */
export const themes = {
  calls: ['request', 'request', 'request', 'attendToPrompt', 'attendToPrompt', 'attendToPrompt'],
  conch: ['speak', 'speak', 'speak', 'speak', 'steer', 'request'],
  jobs: ['startJob', 'startJob', 'startJob', 'startJob', 'meddleWithJob', 'meddleWithJob'],
  board: ['plan', 'dispatch', 'dispatch', 'claim', 'claim', 'attendToTask', 'attendToTask', 'merge'],
  trees: ['plant', 'plant', 'meddleWithTree', 'post', 'attendToPrompt', 'attendToPrompt'],
  consumers: ['consume', 'consume', 'request', 'request', 'request', 'attendToPrompt'],
};
