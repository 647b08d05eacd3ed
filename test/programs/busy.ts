// Keeps a core busy until its stdin closes or it is killed.
function spin() {
  for (const until = performance.now() + 50; performance.now() < until;);
  setImmediate(spin);
}

process.stdin.on('end', () => process.exit()).resume();
console.log(JSON.stringify({ ready: true }));
spin();
