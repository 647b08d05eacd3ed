export type { HumanScript, ScriptedAnswer, ScriptedHuman } from './scripted-human.js';
export {
  testEdges,
  type ChartEvent,
  type ChartStep,
  type EdgeCoverage,
  type EdgeTest,
  type PathSoFar,
  type SystemUnderTest,
} from './edges/test-edges.js';
export { openTestRuntime, type TestRuntime, type TestRuntimeOptions } from './test-runtime.js';
export { virtualClock, type VirtualClock } from './virtual-clock.js';
