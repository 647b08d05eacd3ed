// Each file runs its tests as it loads.
await import('./agent.test.js');
await import('./machine.test.js');
