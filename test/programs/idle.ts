// Stays alive, doing nothing, until its stdin closes or it is killed.
console.log(JSON.stringify({ ready: true }));
process.stdin.resume();
